/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The costs of stacks, added up by a key that the caller makes for each frame. Under recursion a
 * stack has one key several times, and still counts once for it.
 */
#ifndef PROFGEN_ROLLUP_H
#define PROFGEN_ROLLUP_H

#include <profgen/view/call_graph.h>

struct rollup_row {
	/* A roll-up leaves zero the members that it does not go by. Strings are pooled. */
	struct rollup_key {
		union {
			const char *command, *name;
		};
		const char *file;
		union {
			u64 line, address, thread;
		};
		u32 host; /* the routine that `routine` is inlined into, or that itself */
		u32 routine;
	} key;
	u64 self, self_samples;	  /* of the stacks whose sampled frame has the key */
	u64 total, total_samples; /* of those in which any frame has it */
	const struct stack *last_stack;
	u32 site; /* one that has the key */
};

typedef TABLE(struct rollup_row) rollup_table;

/* Whether @stack is new to the owner of @last, to which stacks come one after another. */
static inline bool counts_once(const struct stack **last, const struct stack *stack)
{
	bool is_new = *last != stack;

	*last = stack;
	return is_new;
}

/* Adds the frame @at of @stack. The frames of a stack must come together, the innermost first. */
static __always_inline void rollup_add(rollup_table *rows, struct rollup_key key,
				       const struct stack *stack, struct frame_cursor at)
{
	struct rollup_row *row = table_get(rows, &key);

	if (!counts_once(&row->last_stack, stack))
		return;
	row->site = at.site;
	accumulate(&row->total, stack->weight);
	accumulate(&row->total_samples, stack->samples);
	if (at.site == stack->key.site && at.caller == stack->key.caller) {
		accumulate(&row->self, stack->weight);
		accumulate(&row->self_samples, stack->samples);
	}
}

#endif
