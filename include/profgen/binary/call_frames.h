/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The call-frame information of an image, from .eh_frame and else .debug_frame, compiled to rules
 * that need no more of libdw. A zeroed one is ready. Registers have their DWARF numbers.
 */
#ifndef PROFGEN_CALL_FRAMES_H
#define PROFGEN_CALL_FRAMES_H

#include <elfutils/libdw.h>

#include <profgen/binary/image.h>

#define FRAME_REGISTERS 32

/* How to get a value of the caller. The CFA is the stack pointer before the call. */
struct register_rule {
	enum {
		CFI_REGISTER,	    /* register `base` plus `offset` */
		CFI_OFFSET,	    /* in memory at the CFA plus `offset` */
		CFI_VAL_EXPRESSION, /* what `length` operations from number `first` compute */
		CFI_EXPRESSION,	    /* in memory at the address that they compute */
	} kind : 8;
	u8 target, base;
	s32 offset;
	u32 first, length;
};

struct frame_rule {
	enum {
		RULE_UNKNOWN,
		RULE_CALLED,
		RULE_SIGNAL, /* a handler returns here, and the "caller" was interrupted */
		RULE_OUTERMOST,
	} kind : 8;
	u8 return_register;
	u8 count;  /* of registers that the frame changed */
	u32 first; /* the number of the CFA's rule; those of the registers follow */
};

/* What rules refer to. */
struct cfi_rules {
	VECTOR(struct register_rule) regs;
	VECTOR(Dwarf_Op) operations;
};

struct call_frames {
	bool tried_eh_frame, tried_debug_frame;
	Dwarf_CFI *eh_frame;
	Elf *debug_elf; /* our own handle, as we hide its other sections */
	Dwarf *debug_frame;
};

void call_frames_deinit(struct call_frames *frames);

/* Compiles the rule for the instruction that holds @address. */
void call_frames_rule(struct call_frames *frames, const struct image *image, u64 address,
		      struct cfi_rules *cfi, struct frame_rule *rule);

/*
 * The bytes of stack that the function has taken at @address, with its return address. 0 if a
 * frame pointer leads to the frame, if there is no rule, or if the code is not x86-64.
 */
s32 call_frames_depth(struct call_frames *frames, const struct image *image, u64 address);

#endif
