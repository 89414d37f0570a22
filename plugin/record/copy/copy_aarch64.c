// SPDX-License-Identifier: GPL-2.0-only
#ifdef __aarch64__
#include "copy_machine.h"

/*
 * No register is free, and nothing can be stored without one. So TPIDR_EL0 serves to set x16 aside,
 * and the program reads its thread pointer from memory instead.
 */
#define SET_X16_ASIDE 0xd51bd050
#define TAKE_X16_BACK 0xd53bd050
#define READ_THREAD_POINTER 0xd53bd040
#define WRITE_THREAD_POINTER 0xd51bd040

#define FRAME 29
#define LINK 30
#define ZERO 31
#define DIRECT 32

/* It follows the code that leaves a block. */
struct aarch64_exit {
	u64 from;
	s32 distance; /* of a direct target */
	u16 kind;
	u16 target; /* a register, or DIRECT */
} __attribute__((packed, aligned(4)));

/* One ADRP finds it, and the assembly below knows its layout. */
static __attribute__((used, aligned(4096))) struct {
	struct user_regs_struct regs;
	u64 thread_pointer;
} saved;
static __attribute__((used, aligned(16))) u8 own_stack[0x10000];
static exit_handler *handler;

__hidden void dispatch(void);
__hidden __noreturn void enter(const struct aarch64_exit *first);
__hidden void load_vectors(const struct user_fpsimd_struct *vectors);
__hidden void load_scalable(const void *vectors, const void *predicates);

/* clang-format off */
__asm__(".text\n"
	".arch armv8-a+sve\n"
	".macro each_pair op\n"
	"	\\op x2, x3, [x16, #16]; \\op x4, x5, [x16, #32]; \\op x6, x7, [x16, #48]\n"
	"	\\op x8, x9, [x16, #64]; \\op x10, x11, [x16, #80]; \\op x12, x13, [x16, #96]\n"
	"	\\op x14, x15, [x16, #112]; \\op x17, x18, [x16, #136]; \\op x19, x20, [x16, #152]\n"
	"	\\op x21, x22, [x16, #168]; \\op x23, x24, [x16, #184]; \\op x25, x26, [x16, #200]\n"
	"	\\op x27, x28, [x16, #216]; \\op x29, x30, [x16, #232]\n"
	".endm\n"
	".macro use_own_stack\n"
	"	adrp x1, own_stack+0x10000\n"
	"	add sp, x1, :lo12:own_stack+0x10000\n"
	".endm\n"

	/* x0 is a struct aarch64_exit, and x16 is `saved`, which has x0 and x1 already. */
	"dispatch:\n"
	"	each_pair stp\n"
	"	mrs x1, tpidr_el0\n"
	"	str x1, [x16, #128]\n"
	"	mov x1, sp\n"
	"	str x1, [x16, #248]\n"
	"	mrs x1, nzcv\n"
	"	str x1, [x16, #264]\n"
	"enter:\n"
	"	use_own_stack\n"
	"	bl leave_block\n"
	"	adrp x16, saved\n"
	"	str x0, [x16, #256]\n"
	"	ldr x1, [x16, #264]\n"
	"	msr nzcv, x1\n"
	"	ldr x1, [x16, #248]\n"
	"	mov sp, x1\n"
	"	ldr x1, [x16, #128]\n"
	"	msr tpidr_el0, x1\n"
	"	each_pair ldp\n"
	"	ldp x0, x1, [x16]\n"
	"	ldr x16, [x16, #256]\n"
	"	br x16\n"

	"load_vectors:\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	ldr q\\n, [x0], #16\n"
	"	.endr\n"
	"	ldp w1, w2, [x0]\n"
	"	msr fpsr, x1\n"
	"	msr fpcr, x2\n"
	"	ret\n"

	"load_scalable:\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
	"	ldr z\\n, [x0, #\\n, mul vl]\n"
	"	.endr\n"
	"	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"
	"	ldr p\\n, [x1, #\\n, mul vl]\n"
	"	.endr\n"
	"	ret\n"

	".globl machine_restart\n"
	"machine_restart:\n"
	"	use_own_stack\n"
	"	blr x0\n");
/* clang-format on */

u64 machine_code_address(u64 pointer)
{
	register u64 link __asm__("x30") = pointer;

	__asm__("hint #7" : "+r"(link)); /* XPACLRI */
	return link;
}

static __attribute__((used)) const void *leave_block(const struct aarch64_exit *stored)
{
	struct block_exit exit = { stored->kind,     stored->from,  stored->from + stored->distance,
				   stored->from + 4, saved.regs.sp, saved.regs.regs[FRAME] };

	if (stored->target != DIRECT)
		exit.to = machine_code_address(saved.regs.regs[stored->target]);
	if (exit.kind == EXIT_CALL)
		saved.regs.regs[LINK] = exit.next;
	return handler(&exit);
}

void machine_run(const struct thread_state *thread, exit_handler *on_exit)
{
	static struct aarch64_exit first;

	handler = on_exit;
	bytes_copy(&saved.regs, &thread->regs, sizeof(saved.regs));
	saved.thread_pointer = thread->thread_pointer;
	first.from = thread->regs.pc;
	first.target = DIRECT;
	load_vectors(&thread->vectors);
	if (thread->scalable.is_live & 1)
		load_scalable(thread->scalable.registers,
			      thread->scalable.registers + 32 * thread->scalable.length);
	enter(&first);
}

/* One instruction of the program, and where its translation goes. */
struct aarch64_step {
	u64 address;
	u32 word;
	u32 *out;
};

static void put(struct aarch64_step *step, u32 word)
{
	*step->out++ = word;
}

static s64 signed_field(u32 word, unsigned int lowest, unsigned int bits)
{
	return (s64)((u64)word << (64 - lowest - bits)) >> (64 - bits);
}

static void put_constant(struct aarch64_step *step, u32 reg, u64 value)
{
	for (u32 part = 0; part < 4; part++) /* MOVZ, then MOVK */
		put(step, (part ? 0xf2800000 : 0xd2800000) | part << 21 |
				  (u32)(u16)(value >> 16 * part) << 5 | reg);
}

static void put_address_of_saved(struct aarch64_step *step, u32 reg)
{
	u32 pages = ((u64)&saved >> 12) - ((u64)step->out >> 12);

	put(step, 0x90000000 | (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5 | reg);
}

static u32 jump(const u32 *from, const void *to)
{
	return 0x14000000 | (((u64)to - (u64)from) >> 2 & 0x3ffffff);
}

static void put_exit(struct aarch64_step *step, u16 kind, u16 target, s64 words)
{
	struct aarch64_exit exit = { step->address, (s32)(words * 4), kind, target };

	put(step, SET_X16_ASIDE);
	put_address_of_saved(step, 16);
	put(step, 0xa9000600); /* stp x0, x1, [x16] */
	put(step, 0x10000040); /* adr x0, . + 8 */
	put(step, jump(step->out, dispatch));
	step->out = bytes_copy(step->out, &exit, sizeof(exit));
}

/* The same test jumps over a jump over the exit. Its distance has so many @bits. */
static void put_conditional(struct aarch64_step *step, unsigned int bits)
{
	put(step, (step->word & ~(((1U << bits) - 1) << 5)) | 2 << 5);

	u32 *skip = step->out++;

	put_exit(step, EXIT_CONDITIONAL, DIRECT, signed_field(step->word, 5, bits));
	*skip = jump(skip, step->out);
}

/* The copy has other keys than the program, so signatures are neither made nor checked. */
static void put_register_branch(struct aarch64_step *step)
{
	u32 operation = step->word >> 21 & 7, reg = step->word >> 5 & 31;

	if (operation == 2)
		put_exit(step, EXIT_RETURN, reg == ZERO ? LINK : reg, 0);
	else if (operation < 2 && reg != ZERO)
		put_exit(step, operation ? EXIT_CALL : EXIT_JUMP, reg, 0);
	else
		put_exit(step, EXIT_END + ENDING_UNKNOWN, DIRECT, 0);
}

static void put_relative_address(struct aarch64_step *step)
{
	u64 distance = signed_field(step->word, 5, 19) * 4 + (step->word >> 29 & 3);

	put_constant(step, step->word & 31,
		     step->word >> 31 ? (step->address & -4096) + distance * 4096 :
					step->address + distance);
}

static void put_literal_load(struct aarch64_step *step)
{
	static const u32 loads[2][3] = { { 0xb9400000, 0xf9400000, 0xb9800000 },
					 { 0xbd400000, 0xfd400000, 0x3dc00000 } };
	u32 size = step->word >> 30, is_vector = step->word >> 26 & 1, reg = step->word & 31;
	u32 base = is_vector ? 16 : reg;

	/* A prefetch, or a load that is thrown away. */
	if (size == 3 || base == ZERO)
		return;
	if (is_vector)
		put(step, SET_X16_ASIDE);
	put_constant(step, base, step->address + signed_field(step->word, 5, 19) * 4);
	put(step, loads[is_vector][size] | base << 5 | reg);
	if (is_vector)
		put(step, TAKE_X16_BACK);
}

static void put_thread_pointer(struct aarch64_step *step)
{
	u32 reg = step->word & 31, index = offsetof(typeof(saved), thread_pointer) / sizeof(u64);

	if (reg == ZERO)
		return;
	put_address_of_saved(step, reg);
	put(step, 0xf9400000 | index << 10 | reg << 5 | reg);
}

/* ENDING_FULL for an instruction that can run. */
static enum burst_ending ending_of(u32 word)
{
	if ((word & 0xffe0001f) == 0xd4000001)
		return ENDING_SYSTEM_CALL;
	if (word == 0xd503203f || word == 0xd503205f || word == 0xd503207f) /* YIELD, WFE, WFI */
		return ENDING_SPIN;
	return (word & ~31U) == WRITE_THREAD_POINTER ? ENDING_UNKNOWN : ENDING_FULL;
}

/* Hints sign and check pointers too. XPACLRI only strips one. */
static bool is_idle_hint(u32 word)
{
	return (word & 0xfffff01f) == 0xd503201f && word != 0xd50320ff;
}

static void put_onward(struct aarch64_step *step)
{
	u32 word = step->word;

	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		put_conditional(step, 19); /* B.cond, CBZ */
	else if ((word & 0x7e000000) == 0x36000000)
		put_conditional(step, 14); /* TBZ */
	else if ((word & 0x7e000000) == 0x74000000)
		put_conditional(step, 9); /* CB<cc> */
	else if ((word & 0x1f000000) == 0x10000000)
		put_relative_address(step);
	else if ((word & 0x3b000000) == 0x18000000)
		put_literal_load(step);
	else if ((word & ~31U) == READ_THREAD_POINTER)
		put_thread_pointer(step);
	else if (!is_idle_hint(word))
		put(step, word);
}

/* False if the block ends here. */
static bool put_instruction(struct aarch64_step *step)
{
	u32 word = step->word;

	if (ending_of(word) != ENDING_FULL) {
		put_exit(step, EXIT_END + ending_of(word), DIRECT, 0);
	} else if ((word & 0x7c000000) == 0x14000000) {
		put_exit(step, word >> 31 ? EXIT_CALL : EXIT_JUMP, DIRECT,
			 signed_field(word, 0, 26));
	} else if ((word & 0xfe000000) == 0xd6000000) {
		put_register_branch(step);
	} else {
		put_onward(step);
		return true;
	}
	return false;
}

size_t machine_translate(u64 address, u8 **code)
{
	u64 end = min(address + BLOCK_SOURCE_BYTES, (address | (SMALLEST_PAGE - 1)) + 1);
	struct aarch64_step step = { .address = address, .out = (u32 *)*code };
	bool goes_on = true;

	put(&step, TAKE_X16_BACK);
	for (; goes_on && step.address < end; step.address += 4) {
		bytes_copy(&step.word, memory_at(step.address), 4);
		goes_on = put_instruction(&step);
	}
	if (goes_on)
		put_exit(&step, EXIT_ONWARD, DIRECT, 0);
	__builtin___clear_cache((char *)*code, (char *)step.out);
	*code = (u8 *)step.out;
	return step.address - address;
}
#endif
