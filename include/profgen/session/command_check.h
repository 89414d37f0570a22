/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the names in --comms that choose no sample, which perf passes over in silence. */
#ifndef PROFGEN_COMMAND_CHECK_H
#define PROFGEN_COMMAND_CHECK_H

#include <profgen/options/options.h>

struct wanted_command {
	char kept[COMM_LENGTH + 1]; /* what its spellings have in common */
	const char *typed;	    /* in the options, and not terminated */
	int typed_length;
};

struct command_check {
	VECTOR(struct wanted_command) unseen;
	bool any_seen;
};

/* @check starts zeroed, and @options must outlive it. */
void command_check_init(struct command_check *check, const struct options *options);
void command_check_deinit(struct command_check *check);

/* Call with the command of each sample, for as long as `unseen` has items. */
void command_check_see(struct command_check *check, const char *command);

void command_check_warn(const struct command_check *check);

#endif
