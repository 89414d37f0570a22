/* SPDX-License-Identifier: GPL-2.0-only */
/* Writes what the kernel would put in perf's ring buffer. Any thread may call these. */
#ifndef LBRSIM_RECORDS_H
#define LBRSIM_RECORDS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdio.h>

#include "mapping.h"

#define MAX_DEPTH 32

/* A ring. Its addresses are QEMU's, as are all that are passed here. */
struct branch_stack {
	struct perf_branch_entry entries[MAX_DEPTH];
	uint64_t pushed;
};

struct record_settings {
	uint64_t pid, first_id, start_time;
	uint64_t slide; /* of what is position-independent */
	uint64_t depth; /* of a sample's branch stack */
};

struct sample {
	uint64_t id, ip, tid, period;
	bool exact;
	const uint64_t *callers; /* outermost first; NULL for no call chain */
	unsigned caller_count;
	const struct branch_stack *stack; /* or NULL */
};

/* Starts with the COMM record. @file stays the caller's to flush and close. */
void records_start(FILE *file, const struct record_settings *given, const char *comm);

/* For the child of a fork, which is not followed. */
void records_mute(void);

void records_add_mapping(const struct mapping *mapping);
void records_add_sample(const struct sample *sample);

/* As perf makes it from Arm's SPE. The sample's stack, if any, gives the previous target. */
void records_add_single_branch(const struct sample *sample, uint64_t to, bool taken, bool missed);

#endif
