/* SPDX-License-Identifier: GPL-2.0-only */
/* The registers by which instructions depend on each other. They are decoded again on each call. */
#ifndef PROFGEN_OPERANDS_H
#define PROFGEN_OPERANDS_H

#include <profgen/binary/code.h>

#define OPERAND_REGISTERS 64

struct operands {
	u64 reads, writes; /* a bit for each register; the stack pointer has none */
	bool copies;	   /* it only moves a value, so no arithmetic adds to its latency */
	bool multiplies;
};

/* All zeros for an instruction that it does not know. Any thread may call it. */
struct operands operands_of(const struct code *code, const struct instruction *insn);

#endif
