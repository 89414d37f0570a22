// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include "frame_machine.h"

#define PREFETCHED_STACK ((u64)4096)
#define CACHE_LINE 64
#define MAX_OPERANDS 16

struct frame_abi {
	u16 elf_machine;
	u8 sp, fp, count; /* in DWARF's numbering */
	u8 perf_pc, perf_numbers[FRAME_REGISTERS];
	u64 address_mask; /* takes the signature off a return address */
};

/* perf's numbers are those of each architecture's asm/perf_regs.h. */
static const struct frame_abi x86_64 = {
	.elf_machine = EM_X86_64,
	.sp = 7,
	.fp = 6,
	.count = 17,
	.perf_pc = 8,
	.perf_numbers = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
	.address_mask = UINT64_MAX,
};

static const struct frame_abi aarch64 = {
	.elf_machine = EM_AARCH64,
	.sp = 31,
	.fp = 29,
	.count = 32,
	.perf_pc = 32,
	.perf_numbers = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
			  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
	.address_mask = (1ULL << 48) - 1,
};

/*
 * A plugin is not told the architecture. But x86-64 refuses registers 12 to 15, and has 24 to 31
 * only with APX, where it also has its own instruction pointer, which is number 8.
 */
static const struct frame_abi *abi_of(u64 mask)
{
	bool could_be_apx = !(mask & 0xf000) && mask >> x86_64.perf_pc & 1;

	return mask & 0xff000000 && !could_be_apx ? &aarch64 : &x86_64;
}

u64 frame_machine_init_link(struct frame_machine *machine, const struct user_state *user)
{
	*machine = (struct frame_machine){ .abi = &aarch64 };
	return user->registers[__builtin_popcountll(user->register_mask &
						    (LINK_REGISTER_BIT - 1))] &
	       aarch64.address_mask;
}

bool frame_machine_init(struct frame_machine *machine, const struct user_state *user)
{
	const struct frame_abi *abi = abi_of(user->register_mask);
	const u64 *next = user->registers;
	u64 values[64];

	if (!(user->register_mask >> abi->perf_pc & 1))
		return false;
	/* Nothing has touched the copy yet, and each step would wait for the one before. */
	for (u64 at = 0; at < min(user->stack_size, PREFETCHED_STACK); at += CACHE_LINE)
		__builtin_prefetch(user->stack + at);
	for (u64 left = user->register_mask; left; left &= left - 1)
		values[__builtin_ctzll(left)] = *next++;
	*machine = (struct frame_machine){
		.abi = abi,
		/* NOLINTNEXTLINE(clang-analyzer-core.*): the mask has this bit */
		.pc = values[abi->perf_pc],
		.stack = user->stack,
		.stack_size = user->stack_size,
	};
	for (size_t i = 0; i < abi->count; i++) {
		if (!(user->register_mask >> abi->perf_numbers[i] & 1))
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-core.*): the mask has this bit */
		machine->registers[i] = values[abi->perf_numbers[i]];
		machine->known |= 1U << i;
	}
	machine->stack_start = machine->registers[abi->sp];
	return machine->known >> abi->sp & 1;
}

bool frame_machine_runs(const struct frame_machine *machine, const struct elf_file *file)
{
	return file->header.e_machine == machine->abi->elf_machine &&
	       file->header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       file->header.e_ident[EI_DATA] == ELFDATA2LSB && BYTE_ORDER == LITTLE_ENDIAN;
}

static bool get_register(const struct frame_machine *machine, u64 number, u64 offset, u64 *value)
{
	if (number >= FRAME_REGISTERS || !(machine->known >> number & 1))
		return false;
	*value = machine->registers[number] + offset;
	return true;
}

static bool load(struct frame_machine *machine, u64 address, u64 *value)
{
	u64 offset = address - machine->stack_start;

	if (offset >= machine->stack_size || machine->stack_size - offset < sizeof(*value)) {
		machine->ran_off |= address >= machine->stack_start;
		return false;
	}
	memcpy(value, machine->stack + offset, sizeof(*value));
	return true;
}

static bool combine(u8 atom, u64 *left, u64 right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_shr:
		*left = right < 64 ? *left >> right : 0;
		return true;
	case DW_OP_ge:
		*left = (s64)*left >= (s64)right;
		return true;
	default:
		return false;
	}
}

/* Knows the operations that PLTs, signal frames, realigned stacks and assembly routines use. */
static bool evaluate(struct frame_machine *machine, const Dwarf_Op *op, size_t count, u64 cfa,
		     u64 *value)
{
	u64 operands[MAX_OPERANDS] = {};
	size_t depth = 0;
	bool good = true;

	for (; good && count && depth < MAX_OPERANDS; op++, count--) {
		switch (op->atom) {
		case DW_OP_call_frame_cfa:
			operands[depth++] = cfa;
			break;
		case DW_OP_lit0 ... DW_OP_lit31:
			operands[depth++] = op->atom - DW_OP_lit0;
			break;
		case DW_OP_const1u ... DW_OP_consts:
			operands[depth++] = op->number;
			break;
		case DW_OP_breg0 ... DW_OP_breg31:
			good = get_register(machine, op->atom - DW_OP_breg0, op->number,
					    &operands[depth++]);
			break;
		case DW_OP_bregx:
			good = get_register(machine, op->number, op->number2, &operands[depth++]);
			break;
		case DW_OP_deref:
			good = depth && load(machine, operands[depth - 1], &operands[depth - 1]);
			break;
		case DW_OP_plus_uconst:
			good = depth && combine(DW_OP_plus, &operands[depth - 1], op->number);
			break;
		case DW_OP_drop:
			good = depth--;
			break;
		default:
			good = depth > 1 &&
			       combine(op->atom, &operands[depth - 2], operands[depth - 1]);
			depth--;
		}
	}
	if (!good || count || !depth)
		return false;
	*value = operands[depth - 1];
	return true;
}

static __always_inline bool follow(struct frame_machine *machine, const struct cfi_rules *cfi,
				   const struct register_rule *reg, u64 cfa, u64 *value)
{
	u64 address = cfa + reg->offset;

	if (reg->kind == CFI_REGISTER)
		return get_register(machine, reg->base, reg->offset, value);
	if (unlikely(reg->kind != CFI_OFFSET) &&
	    !evaluate(machine, &cfi->operations.items[reg->first], reg->length, cfa, &address))
		return false;
	if (reg->kind == CFI_VAL_EXPRESSION) {
		*value = address;
		return true;
	}
	/* GCC's epilogues do not say that a register has been popped. */
	if (address < machine->stack_start)
		return get_register(machine, reg->target, 0, value);
	return load(machine, address, value);
}

bool frame_machine_step(struct frame_machine *machine, const struct cfi_rules *cfi,
			const struct frame_rule *rule)
{
	const struct frame_abi *abi = machine->abi;
	const struct register_rule *regs = &cfi->regs.items[rule->first];
	u64 cfa, values[FRAME_REGISTERS], sp = machine->registers[abi->sp], pc = machine->pc;
	u32 known = machine->known | 1U << abi->sp;

	if (!follow(machine, cfi, regs++, 0, &cfa))
		return false;
	for (size_t i = 0; i < rule->count; i++) {
		values[i] = 0;
		known |= 1U << regs[i].target;
		if (!follow(machine, cfi, &regs[i], cfa, &values[i]))
			known &= ~(1U << regs[i].target);
	}
	machine->known = known;
	machine->registers[abi->sp] = cfa;
	for (size_t i = 0; i < rule->count; i++)
		machine->registers[regs[i].target] = values[i];
	if (!get_register(machine, rule->return_register, 0, &machine->pc))
		return false;
	machine->pc &= abi->address_mask;
	/* Only a signal handler can have run on another stack. */
	return rule->kind == RULE_SIGNAL || cfa > sp || (cfa == sp && machine->pc != pc);
}

bool frame_machine_follow_frame_pointer(struct frame_machine *machine)
{
	const struct frame_abi *abi = machine->abi;
	u64 record;

	if (!get_register(machine, abi->fp, 0, &record) || record % sizeof(u64) ||
	    record < machine->registers[abi->sp] ||
	    !load(machine, record, &machine->registers[abi->fp]) ||
	    !load(machine, record + sizeof(u64), &machine->pc))
		return false;
	machine->pc &= abi->address_mask;
	/* Exact on x86-64. On AArch64 the locals may lie above the record, so it is a bound. */
	machine->registers[abi->sp] = record + 2 * sizeof(u64);
	machine->known = 1U << abi->sp | 1U << abi->fp;
	return true;
}

/* Its frame has two words, of which the second is the return address. */
bool frame_machine_leave_trampoline(struct frame_machine *machine)
{
	const struct frame_abi *abi = machine->abi;
	u64 *sp = &machine->registers[abi->sp], fp;

	/* In some versions the first word is a saved frame pointer. */
	if (get_register(machine, abi->fp, 0, &fp) && fp == *sp &&
	    !load(machine, *sp, &machine->registers[abi->fp]))
		return false;
	if (!load(machine, *sp + sizeof(u64), &machine->pc))
		return false;
	machine->pc &= abi->address_mask;
	*sp += 2 * sizeof(u64);
	return true;
}
