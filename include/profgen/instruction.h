/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of a machine instruction as profiles need: its length and its effect on control. */
#ifndef PROFGEN_INSTRUCTION_H
#define PROFGEN_INSTRUCTION_H

#include <profgen/compiler.h>

enum instruction_kind {
	INSN_PLAIN,
	INSN_NOP,
	/* x86's LOCK. LLVM counts it as an instruction, and code does jump past it. */
	INSN_PREFIX,
	INSN_TRAP,
	INSN_CONDITIONAL,
	INSN_JUMP,
	INSN_INDIRECT_JUMP,
	INSN_CALL,
	INSN_INDIRECT_CALL,
	INSN_RETURN,
};

struct instruction {
	u64 address;
	s32 reach; /* from the address to a direct branch's target */
	u8 size;
	u8 kind;
};

/* Fills in all but the address. On bytes that are no instruction, sets only how many to skip. */
typedef bool instruction_decoder(const u8 *bytes, size_t size, struct instruction *insn);

instruction_decoder x86_64_decode, i386_decode;

static inline u64 instruction_end(const struct instruction *insn)
{
	return insn->address + insn->size;
}

static inline u64 instruction_target(const struct instruction *insn)
{
	return insn->address + insn->reach;
}

static inline bool instruction_is_call(const struct instruction *insn)
{
	return insn->kind == INSN_CALL || insn->kind == INSN_INDIRECT_CALL;
}

#endif
