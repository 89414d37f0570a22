/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample, as the layers that know nothing of perf's plugin interface see it. */
#ifndef PROFGEN_SAMPLE_H
#define PROFGEN_SAMPLE_H

#include <linux/perf_event.h>

#include <profgen/base/compiler.h>

/* Where an address of the sample's process leads. The pointers last for one callback. */
struct mapping {
	const char *path; /* NULL: unmapped */
	const u8 *build_id;
	u32 build_id_size;
	bool in_kernel;
	bool unplaced; /* see kernel_map_place() */
	u64 offset;
	const char *symbol; /* NULL if perf knows none */
	u32 symbol_offset;
};

/* The marker, since Linux 6.19, of a user chain that was taken on the way out of the kernel. */
#define CONTEXT_USER_DEFERRED ((u64)-640)

static inline bool context_is_user(u64 marker)
{
	return marker == (u64)PERF_CONTEXT_USER || marker == CONTEXT_USER_DEFERRED;
}

enum user_state_kind {
	USER_STATE_NONE, /* there is nothing to unwind */
	USER_STATE_UNREADABLE,
	USER_STATE_32_BIT,
	USER_STATE_64_BIT,
	USER_STATE_LINK_REGISTER, /* what -g adds to the kernel's chain on AArch64; no stack */
};

/* In asm/perf_regs.h of AArch64. */
#define LINK_REGISTER_BIT (1ULL << 30)

/* What --call-graph copies. Only the last two kinds have the other members. */
struct user_state {
	enum user_state_kind kind;
	u64 register_mask;
	const u64 *registers; /* one for each bit of the mask */
	const u8 *stack;      /* from the stack pointer up */
	u64 stack_size;
};

/* An earlier address space, which differs from a sample's only from `start` up to `end`. */
struct earlier_space {
	u64 address_space, start, end;
};

struct sample {
	u64 ip, period;
	u32 thread;
	const struct perf_branch_entry *branches; /* newest first */
	size_t branch_count;
	const u64 *chain; /* innermost first, with the kernel's context markers */
	size_t chain_length;
	struct user_state user;
	bool exact, in_kernel;
	const void *payload; /* of a tracepoint */
	size_t payload_size;
	/* Samples with the same nonzero number have the same mappings. The low half is a PID. */
	u64 address_space;
	struct earlier_space earlier;

	/* Valid only while the sample is, and only in its thread. */
	void (*resolve)(void *context, u64 address, struct mapping *mapping);
	const char *(*resolve_ip)(void *context, struct mapping *mapping); /* gives the command */
	void *context;
};

#endif
