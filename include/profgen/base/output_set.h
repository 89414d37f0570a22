/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The outputs of one run, indexed by where they lead, so that none is shared and none replaces an
 * input. A zeroed set is empty. The outputs must outlive it.
 */
#ifndef PROFGEN_OUTPUT_SET_H
#define PROFGEN_OUTPUT_SET_H

#include <profgen/base/output.h>
#include <profgen/base/string_pool.h>

struct output_claim {
	struct {
		u64 device, inode;  /* of what is there now, or else */
		const char *target; /* a pooled path to publish under */
	} key;
	const struct output *output;
};

struct output_set {
	TABLE(struct output_claim) claims;
	struct string_pool targets;
};

/* Refuses an output that leads where another does. To add one again changes nothing. */
__must_check struct error *output_set_add(struct output_set *set, const struct output *output);

/* Refuses an @input that an output would replace. */
__must_check struct error *output_set_protect(const struct output_set *set,
					      const struct stat *input, const char *name);

void output_set_deinit(struct output_set *set);

#endif
