/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells a binary of the branches counted so far, so that a spare core reads their code and debug
 * info while perf still reads samples. It only saves time. A zeroed one is ready.
 */
#ifndef PROFGEN_EARLY_BRANCHES_H
#define PROFGEN_EARLY_BRANCHES_H

#include <profgen/address/profiled_binary.h>

struct sent_rows {
	const struct event *key;
	size_t count;
};

struct early_branches {
	struct profiled_binary profiled; /* a guess, by the numbers of the unsorted counts */
	size_t objects_seen;
	TABLE(struct sent_rows) sent;
};

/* Sends the new branches of @event, once there are enough. @binary is the same on each call. */
void early_branches_send(struct early_branches *early, const struct event *event,
			 const struct counts *counts, struct binary *binary);
void early_branches_deinit(struct early_branches *early);

#endif
