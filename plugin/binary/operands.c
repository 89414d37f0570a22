// SPDX-License-Identifier: GPL-2.0-only
#include <Zydis/Zydis.h>

#include <profgen/binary/aarch64.h>
#include <profgen/binary/operands.h>

#define FLAGS (1ULL << 31)
#define FIRST_VECTOR 32

static u64 x86_register(ZydisRegister part)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);

	if (ZydisRegisterGetClass(part) == ZYDIS_REGCLASS_FLAGS)
		return FLAGS;
	if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
		return whole == ZYDIS_REGISTER_RSP ? 0 : 1ULL << (whole - ZYDIS_REGISTER_RAX);
	if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
		return 1ULL << (FIRST_VECTOR + whole - ZYDIS_REGISTER_ZMM0);
	return 0;
}

static void add_x86_operand(struct operands *found, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		found->reads |= x86_register(operand->mem.base) | x86_register(operand->mem.index);
	if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
		return;
	if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE))
		found->reads |= x86_register(operand->reg.value);
	if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
		found->writes |= x86_register(operand->reg.value);
}

static struct operands x86_operands(bool wide, const u8 *bytes, size_t size)
{
	ZydisDecodedOperand list[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;
	struct operands found = {};

	ZydisDecoderInit(&decoder,
			 wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
			 wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, list)))
		return found;
	for (int i = 0; i < decoded.operand_count; i++)
		add_x86_operand(&found, &list[i]);
	/* The processor knows that this gives zero, whatever the register held. */
	if (decoded.mnemonic == ZYDIS_MNEMONIC_XOR && list[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
	    list[1].type == ZYDIS_OPERAND_TYPE_REGISTER && list[0].reg.value == list[1].reg.value)
		found.reads = 0;
	found.copies = decoded.mnemonic == ZYDIS_MNEMONIC_MOV;
	found.multiplies =
		decoded.mnemonic == ZYDIS_MNEMONIC_MUL || decoded.mnemonic == ZYDIS_MNEMONIC_IMUL;
	return found;
}

/* Register 31 is zero or the stack pointer. */
static u64 aarch64_register(u32 word, unsigned int at)
{
	return 1ULL << aarch64_field(word, at, 5) & ~FLAGS;
}

/* Only the integer instructions, which keep their registers in the same three fields. */
static struct operands aarch64_operands(const struct instruction *insn, u32 word)
{
	u64 d = aarch64_register(word, 0), n = aarch64_register(word, 5);
	u64 m = aarch64_register(word, 16);

	if (insn->work == WORK_LOAD)
		return (struct operands){ n | ((word & 0x3b200c00) == 0x38200800 ? m : 0),
					  word & 1 << 26 ? 0 : d, .copies = true };
	if ((word & 0x1f000000) == 0x10000000 || (word & 0x1f800000) == 0x12800000)
		return (struct operands){ 0, d, .copies = true }; /* adr, adrp, movz and its kin */
	if ((word & 0x1c000000) == 0x10000000)
		return (struct operands){ .reads = n, .writes = d }; /* with an immediate */
	if ((word & 0x0e000000) == 0x0a000000)
		return (struct operands){ n | m, d, (word & 0x7fe0ffe0) == 0x2a0003e0,
					  (word & 0x1f000000) == 0x1b000000 };
	return (struct operands){};
}

struct operands operands_of(const struct code *code, const struct instruction *insn)
{
	const struct code_section *section = image_section(code->image, insn->address);
	const u8 *bytes = section->bytes + (insn->address - section->address);

	if (code->decode == aarch64_decode)
		return aarch64_operands(insn, aarch64_word(bytes));
	if (!code_is_decodable(code))
		return (struct operands){};
	return x86_operands(code->decode == x86_64_decode, bytes, insn->size);
}
