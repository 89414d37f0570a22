/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the parts of an x86-64 instruction lie. A copy cannot load Zydis, which needs a C library
 * and uses the vector registers. tests/unit/x86_encoding.c holds the two against each other.
 */
#ifndef PROFGEN_X86_ENCODING_H
#define PROFGEN_X86_ENCODING_H

#include <profgen/base/compiler.h>

#define X86_LONGEST 15

/* An offset of 0 means that the instruction has no such part. */
struct x86_encoding {
	u8 length;
	u8 map, opcode; /* the map is 0 for an opcode of one byte, 1 after 0F, and so on */
	u8 modrm_at, immediate_at;
	bool has_rex, has_vex; /* EVEX counts as VEX */
	u8 extension_at;       /* the byte with the B bit, if it has REX or a long VEX */
	u8 vvvv;	       /* the low bits of VEX's extra register */
	u8 segment;	       /* the prefix for FS or GS, or 0 */
	bool short_address, short_operand, repeats;
};

/* False for what is invalid, and for XOP, 3DNow! and APX. It reads nothing past the instruction. */
bool x86_encoding_read(const u8 *bytes, struct x86_encoding *encoding);

/* Whether its memory operand counts from the next instruction. */
static inline bool x86_is_rip_relative(const u8 *bytes, const struct x86_encoding *encoding)
{
	return encoding->modrm_at && (bytes[encoding->modrm_at] & 0xc7) == 5;
}

#endif
