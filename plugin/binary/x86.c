// SPDX-License-Identifier: GPL-2.0-only
#include <Zydis/Zydis.h>
#include <string.h>

#include <profgen/binary/instruction.h>

#define LOCK_PREFIX 0xf0
#define MOD_REGISTER 3 /* in ModRM: the operand is not in memory */
#define NO_BASE 5      /* in ModRM or SIB, with mod 0: a displacement stands for the base */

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

static bool has_memory_operand(const ZydisDecodedInstruction *decoded)
{
	return decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM &&
	       decoded->raw.modrm.mod != MOD_REGISTER;
}

/* The moves to memory. Decoding the operands would tell of the rare others, at twice the time. */
static bool only_stores(const ZydisDecodedInstruction *decoded)
{
	static const u8 plain[] = { 0x88, 0x89, 0xc6, 0xc7 };
	static const u8 vector[] = { 0x11, 0x13, 0x17, 0x29, 0x2b, 0x7f, 0xd6, 0xe7 };

	if (decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT)
		return memchr(plain, decoded->opcode, sizeof(plain));
	return decoded->opcode_map == ZYDIS_OPCODE_MAP_0F &&
	       memchr(vector, decoded->opcode, sizeof(vector));
}

static enum instruction_work work_of(const ZydisDecodedInstruction *decoded)
{
	if (decoded->attributes &
	    (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
		return WORK_UNBOUNDED;
	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_CPUID:
	case ZYDIS_MNEMONIC_PAUSE:
		return WORK_UNBOUNDED;
	case ZYDIS_MNEMONIC_DIV:
	case ZYDIS_MNEMONIC_IDIV:
	case ZYDIS_MNEMONIC_DIVSS:
	case ZYDIS_MNEMONIC_DIVSD:
	case ZYDIS_MNEMONIC_DIVPS:
	case ZYDIS_MNEMONIC_DIVPD:
	case ZYDIS_MNEMONIC_VDIVSS:
	case ZYDIS_MNEMONIC_VDIVSD:
	case ZYDIS_MNEMONIC_VDIVPS:
	case ZYDIS_MNEMONIC_VDIVPD:
	case ZYDIS_MNEMONIC_SQRTSS:
	case ZYDIS_MNEMONIC_SQRTSD:
	case ZYDIS_MNEMONIC_SQRTPS:
	case ZYDIS_MNEMONIC_SQRTPD:
	case ZYDIS_MNEMONIC_VSQRTSS:
	case ZYDIS_MNEMONIC_VSQRTSD:
	case ZYDIS_MNEMONIC_VSQRTPS:
	case ZYDIS_MNEMONIC_VSQRTPD:
	case ZYDIS_MNEMONIC_FDIV:
	case ZYDIS_MNEMONIC_FDIVP:
	case ZYDIS_MNEMONIC_FSQRT:
	case ZYDIS_MNEMONIC_CMPXCHG:
	case ZYDIS_MNEMONIC_XADD:
	case ZYDIS_MNEMONIC_MFENCE:
	case ZYDIS_MNEMONIC_RDTSC:
	case ZYDIS_MNEMONIC_RDTSCP:
		return WORK_SLOW;
	case ZYDIS_MNEMONIC_XCHG:
		return has_memory_operand(decoded) ? WORK_SLOW : WORK_SIMPLE;
	case ZYDIS_MNEMONIC_LEA:
	case ZYDIS_MNEMONIC_NOP:
		return WORK_SIMPLE;
	default:
		if (!has_memory_operand(decoded))
			return WORK_SIMPLE;
		return only_stores(decoded) ? WORK_STORE : WORK_LOAD;
	}
}

/*
 * Position-independent code has `lea TABLE(%rip), %r` and later `movslq (%r,%i,4), %t`. Other code
 * has `jmp *TABLE(,%i,8)`, or a move from there.
 */
static void find_table_role(const ZydisDecodedInstruction *decoded, struct instruction *insn)
{
	const ZydisDecodedInstructionRaw *raw = &decoded->raw;

	if (!has_memory_operand(decoded))
		return;
	if (!(decoded->attributes & ZYDIS_ATTRIB_HAS_SIB)) {
		if (decoded->mnemonic != ZYDIS_MNEMONIC_LEA || raw->modrm.mod ||
		    raw->modrm.rm != NO_BASE)
			return;
		insn->table_role = TABLE_ADDRESS;
		insn->table_register = raw->rex.R << 3 | raw->modrm.reg;
		insn->reach = (s32)(decoded->length + raw->disp.value);
	} else if (!raw->modrm.mod && raw->sib.base == NO_BASE) {
		if (8 << raw->sib.scale != decoded->stack_width)
			return;
		insn->table_role = TABLE_LOAD_POINTER;
		insn->reach = (s32)(raw->disp.value - insn->address);
	} else if (decoded->mnemonic == ZYDIS_MNEMONIC_MOVSXD &&
		   1 << raw->sib.scale == sizeof(s32)) {
		insn->table_role = TABLE_LOAD_OFFSET;
		insn->table_register = raw->rex.B << 3 | raw->sib.base;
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
	insn->work = work_of(&decoded);
	if (decoded.raw.imm[0].is_relative)
		insn->reach = (s32)(decoded.length + decoded.raw.imm[0].value.s);
	else
		find_table_role(&decoded, insn);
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
