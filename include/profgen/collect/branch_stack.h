/* SPDX-License-Identifier: GPL-2.0-only */
/* The branch stack of the sample in hand, as places. A zeroed one is ready. */
#ifndef PROFGEN_BRANCH_STACK_H
#define PROFGEN_BRANCH_STACK_H

#include <profgen/collect/translator.h>

struct branch_entry {
	place_t source, target;
	u16 depth; /* see struct branch_key */
	bool missed;
	u8 kernel_ends; /* 0 to 2, by address, as the kernel need not be mapped */
	u32 row;	/* scratch for the branch counter */
};

struct branch_stack {
	VECTOR(struct branch_entry) entries; /* newest first */
	VECTOR(u32) objects;		     /* that they lead into */
};

void branch_stack_deinit(struct branch_stack *stack);

/* Empties @stack, and makes room for the entries of @sample. */
void branch_stack_begin(struct branch_stack *stack, const struct sample *sample);

/* Appends the entries of the translator's sample that @stack still lacks. */
void branch_stack_translate(struct branch_stack *stack, struct translator *translator);

/* Adds @object to `objects`, unless it is there. */
void branch_stack_list_object(struct branch_stack *stack, u32 object);

static inline u8 kernel_ends(const struct perf_branch_entry *entry)
{
	return (entry->from >> 63) + (entry->to >> 63);
}

/* Whether the code can have run straight from @target to @next, the source of the next branch. */
static inline bool is_plain_run(place_t target, place_t next)
{
	return next - target < RUN_REPEATED && place_object(next) == place_object(target);
}

/*
 * What follows a record in the file is a sample to come, which perf has not touched. A call for
 * each entry spreads the wait for it over the work.
 */
static inline void prefetch_after(const struct perf_branch_entry *entry)
{
	__builtin_prefetch((const char *)entry + 2048);
}

#endif
