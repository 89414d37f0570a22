/* SPDX-License-Identifier: GPL-2.0-only */
/* The branch stack of the sample in hand, as the keys that it counts for. A zeroed one is ready. */
#ifndef PROFGEN_BRANCH_STACK_H
#define PROFGEN_BRANCH_STACK_H

#include <profgen/collect/translator.h>

struct branch_entry {
	struct branch_key key;
	bool missed;
	u8 kernel_ends; /* 0 to 2, by address, as the kernel need not be mapped */
	u32 row;	/* scratch for the branch counter */
};

struct branch_stack {
	VECTOR(struct branch_entry) entries; /* newest first */
	VECTOR(u32) objects;		     /* that they lead into */
};

void branch_stack_deinit(struct branch_stack *stack);

/* Fills @stack from the translator's sample. Each key's depth is left 0. */
void branch_stack_read(struct branch_stack *stack, struct translator *translator);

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
 * Starts to load the samples that follow @entry in the recording, which perf has not read yet. With
 * a call for each entry, they arrive while this sample is counted.
 */
static inline void prefetch_after(const struct perf_branch_entry *entry)
{
	__builtin_prefetch((const char *)entry + 2048);
}

#endif
