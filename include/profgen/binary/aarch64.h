/* SPDX-License-Identifier: GPL-2.0-only */
/* The fields of AArch64 instructions. */
#ifndef PROFGEN_AARCH64_H
#define PROFGEN_AARCH64_H

#include <profgen/base/compiler.h>

#define AARCH64_WORD 4

/* Instructions are little-endian even where data is not. */
static inline u32 aarch64_word(const u8 *bytes)
{
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (u32)bytes[3] << 24;
}

static inline u32 aarch64_field(u32 word, unsigned int at, unsigned int bits)
{
	return word >> at & ((1U << bits) - 1);
}

static inline s32 aarch64_signed(u32 word, unsigned int at, unsigned int bits)
{
	return (s32)(word << (32 - at - bits)) >> (32 - bits);
}

/* What the adr or adrp at @address puts in its register. */
static inline u64 aarch64_adr_value(u32 word, u64 address)
{
	s64 distance = (s64)aarch64_signed(word, 5, 19) * 4 + aarch64_field(word, 29, 2);

	return word >> 31 ? (address & ~0xfffULL) + distance * 4096 : address + distance;
}

#endif
