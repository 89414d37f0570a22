// SPDX-License-Identifier: GPL-2.0-only
/* The copy's decoder against Zydis, on random bytes. */
#include <Zydis/Zydis.h>

#include <profgen/base/path.h>

/* NOLINTNEXTLINE(bugprone-suspicious-include): its object is built for the copy alone */
#include "../../plugin/record/copy/x86_encoding.c"
#include "check.h"

#define TRIES 2000000

static void fill(u8 *bytes, size_t size)
{
	static const char *const starts[] = { "",     "\x0f",	  "\x0f\x38", "\x0f\x3a", "\x66",
					      "\x48", "\x66\x0f", "\xf3\x0f", "\xc5",	  "\xc4",
					      "\x62", "\x67",	  "\x66\x48", "\x48\x66" };
	const char *start = starts[random() % ARRAY_SIZE(starts)];

	for (size_t i = 0; i < size; i++)
		bytes[i] = *start ? *start++ : random();
}

/* Only a kernel runs these, or only a processor that is no longer made. */
static bool may_be_unknown(const ZydisDecodedInstruction *insn)
{
	return insn->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED ||
	       insn->encoding == ZYDIS_INSTRUCTION_ENCODING_XOP ||
	       insn->encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW ||
	       insn->meta.isa_ext == ZYDIS_ISA_EXT_SSE4A ||
	       insn->meta.isa_ext == ZYDIS_ISA_EXT_PADLOCK;
}

static bool is_for_xeon_phi(const ZydisDecodedInstruction *insn)
{
	return has_prefix(ZydisISAExtGetString(insn->meta.isa_ext), "KNC");
}

int main(void)
{
	size_t compared = 0, relative = 0;
	ZydisDecodedInstruction insn;
	struct x86_encoding ours;
	ZydisDecoder decoder;
	u8 bytes[32];

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (int i = 0; i < TRIES; i++) {
		fill(bytes, sizeof(bytes));
		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, sizeof(bytes),
							      &insn)) ||
		    is_for_xeon_phi(&insn))
			continue;
		if (!x86_encoding_read(bytes, &ours)) {
			CHECK(may_be_unknown(&insn));
			continue;
		}
		CHECK(ours.length == insn.length);
		CHECK(x86_is_rip_relative(bytes, &ours) ==
		      (insn.attributes & ZYDIS_ATTRIB_IS_RELATIVE && insn.raw.disp.size));
		compared++;
		relative += x86_is_rip_relative(bytes, &ours);
	}
	CHECK(compared > TRIES / 4 && relative > TRIES / 400);
	return 0;
}
