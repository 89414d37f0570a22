// SPDX-License-Identifier: GPL-2.0-only
#include <Zydis/Zydis.h>

#include <profgen/instruction.h>

#define LOCK_PREFIX 0xf0

static enum instruction_kind kind_of(const ZydisDecodedInstruction *decoded)
{
	bool direct = decoded->raw.imm[0].is_relative;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_CALL:
		return direct ? INSN_CALL : INSN_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return direct ? INSN_JUMP : INSN_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
		return INSN_RETURN;
	case ZYDIS_MNEMONIC_NOP:
		return INSN_NOP;
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return INSN_TRAP;
	default:
		return direct ? INSN_CONDITIONAL : INSN_PLAIN;
	}
}

static bool decode(ZydisMachineMode mode, ZydisStackWidth width, const u8 *bytes, size_t size,
		   struct instruction *insn)
{
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	insn->size = 1;
	if (bytes[0] == LOCK_PREFIX) {
		insn->kind = INSN_PREFIX;
		return true;
	}
	ZydisDecoderInit(&decoder, mode, width);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, &decoded)))
		return false;
	insn->size = decoded.length;
	insn->kind = kind_of(&decoded);
	if (decoded.raw.imm[0].is_relative)
		insn->reach = (s32)(decoded.length + decoded.raw.imm[0].value.s);
	return true;
}

bool x86_64_decode(const u8 *bytes, size_t size, struct instruction *insn)
{
	return decode(ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64, bytes, size, insn);
}

bool i386_decode(const u8 *bytes, size_t size, struct instruction *insn)
{
	return decode(ZYDIS_MACHINE_MODE_LONG_COMPAT_32, ZYDIS_STACK_WIDTH_32, bytes, size, insn);
}
