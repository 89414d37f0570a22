/* SPDX-License-Identifier: GPL-2.0-only */
/* As much of a machine instruction as profiles need: its length, effect on control and cost. */
#ifndef PROFGEN_INSTRUCTION_H
#define PROFGEN_INSTRUCTION_H

#include <profgen/base/compiler.h>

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

/* What an instruction's time mostly depends on. */
enum instruction_work {
	WORK_SIMPLE,
	WORK_LOAD,
	WORK_STORE,
	WORK_SLOW,	/* division, square root, atomic exchange, fence */
	WORK_UNBOUNDED, /* a repeated string operation, a system call, a pause */
};

/* The part that an instruction may play in an x86 jump through a table. */
enum table_role {
	TABLE_NONE,
	TABLE_ADDRESS,	    /* puts the address at `reach` in `table_register` */
	TABLE_LOAD_OFFSET,  /* indexes 32-bit offsets from the address in `table_register` */
	TABLE_LOAD_POINTER, /* indexes the pointers at `reach` */
};

#define TABLE_REGISTERS 32

struct instruction {
	u64 address;
	s32 reach; /* from the address to a direct branch's target, or to a table */
	u8 size;
	u8 kind;
	u8 work;
	u8 table_role : 3, table_register : 5;
};

_Static_assert(sizeof(struct instruction) == 16, "large binaries have millions");

/* Given the address, fills in the rest. On bytes that are no instruction, sets how many to skip. */
typedef bool instruction_decoder(const u8 *bytes, size_t size, struct instruction *insn);

instruction_decoder x86_64_decode, i386_decode, aarch64_decode;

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

static inline bool instruction_ends_block(const struct instruction *insn)
{
	return insn->kind != INSN_PLAIN && insn->kind != INSN_NOP && insn->kind != INSN_PREFIX;
}

static inline bool instruction_is_branch(const struct instruction *insn)
{
	return instruction_ends_block(insn) && insn->kind != INSN_TRAP;
}

static inline bool instruction_is_direct_jump(const struct instruction *insn)
{
	return insn->kind == INSN_JUMP || insn->kind == INSN_CONDITIONAL;
}

#endif
