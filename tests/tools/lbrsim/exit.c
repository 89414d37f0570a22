// SPDX-License-Identifier: GPL-2.0-only
#include "exit.h"

#include <stdbool.h>
#include <string.h>

/* The prefixes that compilers put on branches: bnd, rep, hints, notrack, sizes and REX. */
static bool is_x86_prefix(uint8_t byte)
{
	return byte == 0xf2 || byte == 0xf3 || byte == 0x2e || byte == 0x3e || byte == 0x66 ||
	       byte == 0x67 || (byte & 0xf0) == 0x40;
}

enum exit_kind x86_exit(const uint8_t *op)
{
	while (is_x86_prefix(*op))
		op++;
	/* Short jcc; loop and jrcxz; near jcc. */
	if ((*op & 0xf0) == 0x70 || (*op & 0xfc) == 0xe0 || (*op == 0x0f && (op[1] & 0xf0) == 0x80))
		return CONDITIONAL;
	if (*op == 0xff && (op[1] & 0x30) == 0x10)
		return INDIRECT_CALL;
	if (*op == 0xff && (op[1] & 0x30) == 0x20)
		return INDIRECT_JUMP;
	if (*op == 0xe8)
		return CALL;
	if (*op == 0xe9 || *op == 0xeb)
		return JUMP;
	return *op == 0xc2 || *op == 0xc3 ? RETURN : NO_BRANCH;
}

enum exit_kind aarch64_exit(const uint8_t *bytes)
{
	static const enum exit_kind by_register[] = { INDIRECT_JUMP, INDIRECT_CALL, RETURN,
						      RETURN };
	uint32_t op;

	memcpy(&op, bytes, sizeof(op));
	/* b.cond; cbz, cbnz, tbz and tbnz. */
	if ((op & 0xff000000) == 0x54000000 || (op & 0x7c000000) == 0x34000000)
		return CONDITIONAL;
	if ((op & 0x7c000000) == 0x14000000)
		return op >> 31 ? CALL : JUMP;
	return (op & 0xfe000000) == 0xd6000000 ? by_register[op >> 21 & 3] : NO_BRANCH;
}
