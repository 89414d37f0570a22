/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers of one frame of a copied stack, and the step from there to its caller. */
#ifndef PROFGEN_FRAME_MACHINE_H
#define PROFGEN_FRAME_MACHINE_H

#include <profgen/binary/call_frames.h>
#include <profgen/collect/sample.h>

struct frame_machine {
	const struct frame_abi *abi;
	u64 pc, registers[FRAME_REGISTERS];
	u32 known; /* a bit for each register */
	const u8 *stack;
	u64 stack_start, stack_size;
	bool ran_off; /* something was wanted from beyond the copy */
};

/* False unless the registers are of x86-64 or AArch64, and include the PC and stack pointer. */
bool frame_machine_init(struct frame_machine *machine, const struct user_state *user);

/* For USER_STATE_LINK_REGISTER. Returns the address in it; the machine cannot step. */
u64 frame_machine_init_link(struct frame_machine *machine, const struct user_state *user);

/* Whether the rules of this file are about the machine's registers and byte order. */
bool frame_machine_runs(const struct frame_machine *machine, const struct elf_file *file);

/* Each moves to the caller. After a failure, only `ran_off` has a meaning. */
bool frame_machine_step(struct frame_machine *machine, const struct cfi_rules *cfi,
			const struct frame_rule *rule);
bool frame_machine_follow_frame_pointer(struct frame_machine *machine);

/* For the code that `python -X perf` generates to call the interpreter. It has no rules. */
bool frame_machine_leave_trampoline(struct frame_machine *machine);

#endif
