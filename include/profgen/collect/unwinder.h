/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Unwinds the stacks that --call-graph dwarf copies, and finds the caller that a chain of frame
 * pointers skips on AArch64. With `catalog` set, a zeroed one is ready.
 */
#ifndef PROFGEN_UNWINDER_H
#define PROFGEN_UNWINDER_H

#include <profgen/collect/translator.h>
#include <profgen/symbols/catalog.h>

typedef VECTOR(struct frame_key) frame_vector;

struct cached_rule {
	struct {
		place_t place;
	} key;
	struct frame_rule rule;
	const struct image *image; /* NULL if none fits */
	enum chain_fault fault;	   /* why the rule is unknown, if it is */
	bool runs_python;	   /* it is in the interpreter's loop */
};

struct unwinder {
	struct catalog *catalog;
	TABLE(struct cached_rule) rules;
	struct cfi_rules cfi;
	struct binary *vdso; /* that of this process, once it is needed */
};

void unwinder_deinit(struct unwinder *unwinder);

/*
 * Appends the user frames above the IP of the translator's sample, innermost first, and counts in
 * @event what kept them from being complete.
 */
void unwinder_unwind(struct unwinder *unwinder, struct translator *translator, struct event *event,
		     frame_vector *frames);

/*
 * For a sample of USER_STATE_LINK_REGISTER, whose user code stopped at @top, and whose chain goes
 * on with the return address @next, or 0. Gives the return address that it lacks between them, or
 * 0.
 */
place_t unwinder_find_skipped(struct unwinder *unwinder, struct translator *translator,
			      struct event *event, place_t top, place_t next);

#endif
