// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/binary/aarch64.h>
#include <profgen/binary/instruction.h>

struct encoding {
	u32 mask, value;
	u8 kind, work;
	u8 reach_at, reach_bits; /* the field with a direct branch's distance, in instructions */
};

/* The first match counts. A word that matches nothing is a simple instruction. */
/* clang-format off */
static const struct encoding encodings[] = {
	{ 0xfc000000, 0x14000000, INSN_JUMP, WORK_SIMPLE, 0, 26 },
	{ 0xfc000000, 0x94000000, INSN_CALL, WORK_SIMPLE, 0, 26 },
	{ 0xff000000, 0x54000000, INSN_CONDITIONAL, WORK_SIMPLE, 5, 19 }, /* b.cond, bc.cond */
	{ 0x7e000000, 0x34000000, INSN_CONDITIONAL, WORK_SIMPLE, 5, 19 }, /* cbz, cbnz */
	{ 0x7e000000, 0x36000000, INSN_CONDITIONAL, WORK_SIMPLE, 5, 14 }, /* tbz, tbnz */
	{ 0x7e000000, 0x74000000, INSN_CONDITIONAL, WORK_SIMPLE, 5, 9 },  /* cbeq and its kin */
	/* These masks leave out the bits that ask for pointer authentication. */
	{ 0xfefff000, 0xd61f0000, .kind = INSN_INDIRECT_JUMP },
	{ 0xfefff000, 0xd63f0000, .kind = INSN_INDIRECT_CALL },
	{ 0xfffff000, 0xd65f0000, .kind = INSN_RETURN },
	{ 0xfffff000, 0xd69f0000, .kind = INSN_RETURN }, /* eret */
	{ 0xffc0001f, 0x5500001f, .kind = INSN_RETURN }, /* retaasppc, retabsppc */
	{ 0xffffffff, 0xd503201f, .kind = INSN_NOP },
	{ 0xffff0000, 0x00000000, .kind = INSN_TRAP }, /* udf */
	{ 0xffe0001f, 0xd4200000, .kind = INSN_TRAP }, /* brk */
	{ 0xffe0001f, 0xd4400000, .kind = INSN_TRAP }, /* hlt */

	{ 0xffe0001c, 0xd4000000, .work = WORK_UNBOUNDED }, /* svc, hvc, smc */
	{ 0xffffff9f, 0xd503201f, .work = WORK_UNBOUNDED }, /* yield, wfe, wfi */
	{ 0x3b200c00, 0x19000400, .work = WORK_UNBOUNDED }, /* cpy, set */
	{ 0x7fe0f800, 0x1ac00800, .work = WORK_SLOW },	    /* udiv, sdiv */
	{ 0xff20fc00, 0x1e201800, .work = WORK_SLOW },	    /* fdiv */
	{ 0xbfa0fc00, 0x2e20fc00, .work = WORK_SLOW },	    /* fdiv of vectors */
	{ 0xff3ffc00, 0x1e21c000, .work = WORK_SLOW },	    /* fsqrt */
	{ 0xbfbffc00, 0x2ea1f800, .work = WORK_SLOW },	    /* fsqrt of vectors */
	{ 0xfffff09f, 0xd503309f, .work = WORK_SLOW },	    /* dsb, dmb, isb, sb */
	{ 0x3fe00000, 0x08800000, .work = WORK_STORE },     /* stlr */
	{ 0x3fe00000, 0x08c00000, .work = WORK_LOAD },      /* ldar */
	{ 0x3ffffc00, 0x38bfc000, .work = WORK_LOAD },      /* ldapr */
	{ 0x3f000000, 0x08000000, .work = WORK_SLOW },	    /* exclusives, cas */
	{ 0x3f200c00, 0x38200000, .work = WORK_SLOW },	    /* swp, ldadd and its kin */
	{ 0xffe00c00, 0xd9600000, .work = WORK_LOAD },      /* ldg */
	{ 0xff200000, 0xd9200000, .work = WORK_STORE },     /* stg and its kin */
	{ 0xff200400, 0xf8200400, .work = WORK_LOAD },      /* ldraa, ldrab */
	{ 0x3a400000, 0x28000000, .work = WORK_STORE },     /* stp */
	{ 0x3ac00000, 0x38000000, .work = WORK_STORE },     /* str */
	{ 0x3ec00000, 0x3c800000, .work = WORK_STORE },     /* str of 128 bits */
	{ 0xbe400000, 0x0c000000, .work = WORK_STORE },     /* st1 to st4 */
	{ 0x0a000000, 0x08000000, .work = WORK_LOAD },      /* all other loads */
	{ 0xfe000000, 0xe4000000, .work = WORK_STORE },     /* the stores of SVE */
	{ 0x9e000000, 0x84000000, .work = WORK_LOAD },      /* and its loads */
	{ 0xfe200000, 0xe0200000, .work = WORK_STORE },     /* the same for SME */
	{ 0xfe000000, 0xe0000000, .work = WORK_LOAD },
};
/* clang-format on */

bool aarch64_decode(const u8 *bytes, size_t size, struct instruction *insn)
{
	insn->size = AARCH64_WORD - insn->address % AARCH64_WORD;
	if (insn->size != AARCH64_WORD || size < AARCH64_WORD)
		return false;

	u32 word = aarch64_word(bytes);

	array_for_each(encoding, encodings) {
		if ((word & encoding->mask) != encoding->value)
			continue;
		insn->kind = encoding->kind;
		insn->work = encoding->work;
		if (encoding->reach_bits)
			insn->reach = AARCH64_WORD * aarch64_signed(word, encoding->reach_at,
								    encoding->reach_bits);
		break;
	}
	return true;
}
