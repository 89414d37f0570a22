/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Runs the program's own instructions from another address. A translated block is those
 * instructions up to a branch that is always taken. Only branches and operands relative to the
 * program counter are rewritten, and every taken branch leaves the block for the handler.
 * copy_x86.c and copy_aarch64.c each implement this.
 */
#ifndef PROFGEN_COPY_MACHINE_H
#define PROFGEN_COPY_MACHINE_H

#include "copy_system.h"

/* Limits of one block: what it takes of the program, and of the cache. */
#define BLOCK_SOURCE_BYTES 128
#define BLOCK_CODE_BYTES 8192
#define SMALLEST_PAGE 4096

enum exit_kind {
	EXIT_ONWARD, /* no branch: the block was cut, or is the first */
	EXIT_CONDITIONAL,
	EXIT_JUMP,
	EXIT_CALL,
	EXIT_RETURN,
	EXIT_END, /* plus an enum burst_ending */
};

/* The registers are as they are after the branch. */
struct block_exit {
	u32 kind;
	u64 from, to;
	u64 next; /* the instruction after `from` */
	u64 stack_pointer, frame_pointer;
};

/* Returns the translation of `to`. */
typedef const void *exit_handler(const struct block_exit *exit);

__noreturn void machine_run(const struct thread_state *thread, exit_handler *handler);

/* Translates the block at @address to *@code, moves that on, and returns how much it has read. */
size_t machine_translate(u64 address, u8 **code);

/* Calls @function on an empty stack, from wherever we are. */
__noreturn void machine_restart(void (*function)(void));

/* Without any signature in its top bits. */
u64 machine_code_address(u64 pointer);

#endif
