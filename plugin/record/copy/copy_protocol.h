/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the tracer and a copy say to each other. A copy is the program profgen-copy. It has no C
 * library, and keeps its address space empty for the pages of the process that it runs ahead.
 *
 * Its standard input is a socket, and its standard output a struct copy_shared:
 *
 *	tracer			copy
 *	struct copy_setup	COPY_DONE, once it is in its sandbox
 *	COPY_RUN		the address of a page that it lacks
 *	enum page_answer	another address; or COPY_DONE, with the burst in the shared memory
 *
 * The copy runs somebody else's code, so the tracer trusts nothing that it writes.
 */
#ifndef PROFGEN_COPY_PROTOCOL_H
#define PROFGEN_COPY_PROTOCOL_H

#include <sys/user.h>

#include <profgen/base/compiler.h>

#if defined(__x86_64__) && defined(__LP64__)
#define RUN_AHEAD_X86
#define THREAD_FRAME_POINTER(thread) ((thread)->regs.rbp)
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define RUN_AHEAD_AARCH64
#define THREAD_FRAME_POINTER(thread) ((thread)->regs.regs[29])
#endif

struct thread_state {
#ifdef RUN_AHEAD_X86
	struct user_regs_struct regs;
	u8 vectors[4096] __attribute__((aligned(64))); /* as XSAVE lays them out */
#elif defined(RUN_AHEAD_AARCH64)
	struct user_regs_struct regs;
	u64 thread_pointer;
	struct user_fpsimd_struct vectors;
	struct { /* as NT_ARM_SVE has them */
		u32 size, max_size;
		u16 length, max_length, is_live, reserved;
		u8 registers[32 * 256 + 20 * 32];
	} scalable;
#endif
};

#define COPY_SIZE (64 << 20) /* all that the copy needs for itself */
#define LARGEST_PAGE (64 << 10)
#define MOST_BRANCHES 1024
#define MOST_FRAMES 127
#define MOST_KEPT_PAGES 256
#define KEPT_BYTES (2 << 20)

#define COPY_RUN 1
#define COPY_DONE 1

struct copy_setup {
	u64 address; /* where it moves itself to */
	u32 page_size;
	u32 user, group;
};

enum page_answer {
	PAGE_DATA,   /* it may differ in the next burst */
	PAGE_STABLE, /* code from a file: it stays as it is until the tracer says `forget` */
	PAGE_CLOCK,  /* the kernel's data for the vdso, which cannot be refreshed with the others */
	PAGE_ABSENT,
	PAGE_TOO_LATE, /* the thread runs again, so its memory has moved on */
};

enum burst_ending {
	ENDING_FULL,
	ENDING_SYSTEM_CALL,
	ENDING_SPIN, /* it waits for another thread, which the copy lacks */
	ENDING_DEADLINE,
	ENDING_PAGES, /* it touches too many */
	ENDING_FAULT,
	ENDING_UNKNOWN, /* an instruction that we cannot move */
	ENDING_NO_COPY, /* the copy crashed, hung or could not start */
	ENDING_COUNT
};

struct burst {
	u32 ending;
	u32 branch_count, frame_count;
	u64 callers[MOST_FRAMES]; /* return addresses after the last branch, the innermost first */
	struct burst_branch {
		u64 from, to;
	} branches[MOST_BRANCHES]; /* the oldest first */
};

struct copy_shared {
	/* From the tracer. */
	struct thread_state thread;
	u32 most_branches;
	bool wants_callers;
	bool forget;   /* the code has changed, or is another process's */
	u32 refreshed; /* how many of the kept pages are in `pages` */

	/* From the copy. */
	struct burst burst;
	u32 kept_count;
	u64 kept[MOST_KEPT_PAGES]; /* the pages that it wants again for the next burst */

	/* The kept pages, or else the one that was asked for. */
	u8 pages[KEPT_BYTES] __attribute__((aligned(64)));
};

#endif
