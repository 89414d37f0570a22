// SPDX-License-Identifier: GPL-2.0-only
#include "x86_encoding.h"

/*
 * What follows each opcode:
 *
 *	.  nothing		b  1 byte		w  2 bytes	e  3 bytes	d  4 bytes
 *	z  2 or 4 bytes		v  2, 4 or 8 bytes	o  an address
 *	m  ModRM		B  ModRM and b		Z  ModRM and z
 *	t  B for TEST, else m	T  Z for TEST, else m
 *	p  it is a prefix	x  it is invalid, or starts a longer opcode
 */
/* clang-format off */
static const char one_byte_forms[] =
	"mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzpxmmmmbzpx" "mmmmbzpxmmmmbzpx"
	"pppppppppppppppp" "................" "xxxmppppzZbB...." "bbbbbbbbbbbbbbbb"
	"BZxBmmmmmmmmmmmm" "..........x....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
	"BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "p.pp..tT......mm";
static const char two_byte_forms[] =
	"mmmmx.....x.xm.x" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "......x.xxxxxxxx"
	"mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.xmxxmmmm"
	"dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmxx...mBmmm" "mmmmmmmmmmBmmmmm"
	"mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
/* clang-format on */

static size_t read_prefixes(const u8 *bytes, struct x86_encoding *encoding)
{
	size_t at = 0;

	for (; at < X86_LONGEST - 1 && one_byte_forms[bytes[at]] == 'p'; at++) {
		u8 prefix = bytes[at];

		/* REX counts only just before the opcode. */
		encoding->has_rex = (prefix & 0xf0) == 0x40;
		encoding->extension_at = at;
		encoding->short_operand |= prefix == 0x66;
		encoding->short_address |= prefix == 0x67;
		encoding->repeats |= prefix == 0xf3;
		if (prefix == 0x64 || prefix == 0x65)
			encoding->segment = prefix;
	}
	return at;
}

/* Returns where the opcode's last byte is. */
static size_t read_map(const u8 *bytes, size_t at, struct x86_encoding *encoding)
{
	u8 first = bytes[at];

	if (first == 0x0f) {
		encoding->map = bytes[at + 1] == 0x38 ? 2 : bytes[at + 1] == 0x3a ? 3 : 1;
		return at + 1 + (encoding->map > 1);
	}
	encoding->has_vex = first == 0xc5 || first == 0xc4 || first == 0x62;
	if (!encoding->has_vex)
		return at;
	encoding->has_rex = false;
	encoding->extension_at = first == 0xc5 ? 0 : at + 1;
	encoding->map = first == 0xc5 ? 1 : bytes[at + 1] & (first == 0x62 ? 0x0f : 0x1f);
	encoding->vvvv = ~bytes[at + (first == 0xc5 ? 1 : 2)] >> 3 & 7;
	return at + (first == 0xc5 ? 2 : first == 0xc4 ? 3 : 4);
}

static int form_of(const struct x86_encoding *encoding)
{
	char form = two_byte_forms[encoding->opcode];

	switch (encoding->map) {
	case 0:
		return encoding->has_vex ? 'x' : one_byte_forms[encoding->opcode];
	case 1:
		return encoding->has_vex && form != 'B' && encoding->opcode != 0x77 ? 'm' : form;
	case 3:
		return 'B';
	case 2:
	case 5:
	case 6:
		return 'm';
	default:
		return 'x';
	}
}

/* With its SIB byte and displacement. */
static size_t modrm_size(const u8 *modrm)
{
	unsigned int mode = *modrm >> 6, has_sib = mode != 3 && (*modrm & 7) == 4;
	unsigned int base = modrm[has_sib] & 7;

	return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || (!mode && base == 5) ? 4 : 0);
}

static size_t immediate_size(int form, const u8 *bytes, const struct x86_encoding *encoding)
{
	bool is_wide = encoding->has_rex && bytes[encoding->extension_at] & 8;
	size_t full = encoding->short_operand && !is_wide ? 2 : 4;
	bool is_test = !(bytes[encoding->modrm_at] & 0x30);

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return full;
	case 'v':
		return is_wide ? 8 : full;
	case 'o':
		return encoding->short_address ? 4 : 8;
	case 't':
		return is_test;
	case 'T':
		return is_test * full;
	default:
		return 0;
	}
}

bool x86_encoding_read(const u8 *bytes, struct x86_encoding *encoding)
{
	*encoding = (struct x86_encoding){};

	size_t at = read_map(bytes, read_prefixes(bytes, encoding), encoding);

	encoding->opcode = bytes[at++];

	int form = form_of(encoding);

	if (form == 'x' || form == 'p')
		return false;
	if (form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T') {
		bool is_xop = !encoding->map && encoding->opcode == 0x8f && bytes[at] & 0x38;

		if (is_xop)
			return false;
		encoding->modrm_at = at;
		at += modrm_size(bytes + at);
	}
	encoding->immediate_at = at;
	encoding->length = at + immediate_size(form, bytes, encoding);
	return encoding->length <= X86_LONGEST;
}
