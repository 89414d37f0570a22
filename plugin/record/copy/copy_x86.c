// SPDX-License-Identifier: GPL-2.0-only
#ifdef __x86_64__
#include <asm/prctl.h>

#include "copy_machine.h"
#include "x86_encoding.h"

#define RBX 3
#define RSI 6
#define RDI 7
#define ARITHMETIC_AND_DIRECTION_FLAGS 0xcd5

/* It follows the code that leaves a block. */
struct x86_exit {
	u64 from;
	s32 distance; /* of a direct target from the next instruction; or what a return pops */
	u8 length, kind;
	bool is_indirect;
} __attribute__((packed));

/* The translated code and the assembly below keep the program's values here. */
static __attribute__((used)) u64 saved_rax, saved_rsp, saved_scratch, indirect_target, next_code;
static __attribute__((used, aligned(16))) u8 own_stack[0x10000];
static exit_handler *handler;

__hidden void dispatch(void);
__hidden __noreturn void enter(const struct user_regs_struct *regs, const void *vectors,
			       const struct x86_exit *first);

/* clang-format off */
__asm__(".text\n"
	/* %rax is a struct x86_exit. The C code saves the other registers that it uses. */
	"dispatch:\n"
	"	mov %rsp, saved_rsp(%rip)\n"
	"	lea own_stack+0x10000(%rip), %rsp\n"
	"	pushf\n"
	"	cld\n"
	"	.irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11, r11\n"
	"	push %\\r\n"
	"	.endr\n"
	"	mov %rax, %rdi\n"
	"	mov %rbp, %rsi\n"
	"	call leave_block\n"
	"	mov %rax, next_code(%rip)\n"
	"	.irp r, r11, r11, r10, r9, r8, rdi, rsi, rdx, rcx\n"
	"	pop %\\r\n"
	"	.endr\n"
	"	popf\n"
	"	mov saved_rax(%rip), %rax\n"
	"	mov saved_rsp(%rip), %rsp\n"
	"	jmp *next_code(%rip)\n"

	/* It pops a struct user_regs_struct. The mask has x87, SSE, AVX and AVX-512. */
	"enter:\n"
	"	mov %rdx, next_code(%rip)\n"
	"	mov $0xe7, %eax\n"
	"	xor %edx, %edx\n"
	"	xrstor (%rsi)\n"
	"	mov %rdi, %rsp\n"
	"	.irp r, r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi\n"
	"	pop %\\r\n"
	"	.endr\n"
	"	mov %rax, saved_rax(%rip)\n"
	"	lea 24(%rsp), %rsp\n"
	"	popf\n"
	"	pop %rsp\n"
	"	mov next_code(%rip), %rax\n"
	"	jmp dispatch\n"

	".globl machine_restart\n"
	"machine_restart:\n"
	"	lea own_stack+0x10000(%rip), %rsp\n"
	"	call *%rdi\n");
/* clang-format on */

static __attribute__((used)) const void *leave_block(const struct x86_exit *stored, u64 rbp)
{
	u64 next = stored->from + stored->length;
	struct block_exit exit = { stored->kind, stored->from,
				   stored->is_indirect ? indirect_target : next + stored->distance,
				   next, .frame_pointer = rbp };

	if (exit.kind == EXIT_CALL) {
		saved_rsp -= sizeof(u64);
		bytes_copy(memory_at(saved_rsp), &next, sizeof(u64));
	} else if (exit.kind == EXIT_RETURN) {
		bytes_copy(&exit.to, memory_at(saved_rsp), sizeof(u64));
		saved_rsp += sizeof(u64) + (u16)stored->distance;
	}
	exit.stack_pointer = saved_rsp;
	return handler(&exit);
}

void machine_run(const struct thread_state *thread, exit_handler *on_exit)
{
	static struct user_regs_struct regs;
	static struct x86_exit first;

	handler = on_exit;
	bytes_copy(&regs, &thread->regs, sizeof(regs));
	regs.eflags &= ARITHMETIC_AND_DIRECTION_FLAGS;
	first.from = regs.rip;
	system_call(arch_prctl, ARCH_SET_FS, (long)regs.fs_base);
	system_call(arch_prctl, ARCH_SET_GS, (long)regs.gs_base);
	enter(&regs, thread->vectors, &first);
}

u64 machine_code_address(u64 pointer)
{
	return pointer;
}

/* One instruction of the program, and where its translation goes. */
struct x86_step {
	u64 address;
	const u8 *bytes;
	struct x86_encoding in;
	u8 *out;
};

static void put(struct x86_step *step, u64 value, size_t size)
{
	step->out = bytes_copy(step->out, &value, size);
}

/* The 32-bit distance that ends an instruction. */
static void put_distance(struct x86_step *step, const void *to)
{
	put(step, (u64)to - (u64)(step->out + 4), 4);
}

#define STORE 0x89
#define LOAD 0x8b
#define LOAD_ADDRESS 0x8d

static void put_move(struct x86_step *step, u8 opcode, unsigned int reg, const void *memory)
{
	put(step, 0x48 | opcode << 8 | (reg << 3 | 5) << 16, 3);
	put_distance(step, memory);
}

static s32 signed_at(const u8 *bytes, size_t size)
{
	u32 value = 0;

	for (size_t i = size; i--;)
		value = value << 8 | bytes[i];
	return size == 1 ? (int8_t)value : (s32)value;
}

static u64 relative_operand(const struct x86_step *step)
{
	return step->address + step->in.length + signed_at(step->bytes + step->in.modrm_at + 1, 4);
}

/* Moves the operand of an indirect branch into %rax. */
static void put_target_load(struct x86_step *step)
{
	const struct x86_encoding *in = &step->in;

	put(step, in->segment, !!in->segment);
	if (x86_is_rip_relative(step->bytes, in)) {
		put(step, 0xa148, 2);
		put(step, relative_operand(step), 8);
		return;
	}
	put(step, 0x67, in->short_address);
	put(step, 0x48 | (in->has_rex ? step->bytes[in->extension_at] & 3 : 0), 1);
	put(step, LOAD | (step->bytes[in->modrm_at] & 0xc7) << 8, 2);
	step->out = bytes_copy(step->out, step->bytes + in->modrm_at + 1,
			       in->length - in->modrm_at - 1);
}

static void put_exit(struct x86_step *step, unsigned int kind)
{
	const struct x86_encoding *in = &step->in;
	struct x86_exit exit = { .from = step->address, .kind = kind };

	if (kind != EXIT_ONWARD && kind < EXIT_END) {
		exit.length = in->length;
		exit.is_indirect = in->modrm_at;
		exit.distance =
			signed_at(step->bytes + in->immediate_at, in->length - in->immediate_at);
	}
	put_move(step, STORE, 0, &saved_rax);
	if (exit.is_indirect) {
		put_target_load(step);
		put_move(step, STORE, 0, &indirect_target);
	}
	put_move(step, LOAD_ADDRESS, 0, step->out + 7 + 5);
	put(step, 0xe9, 1);
	put_distance(step, dispatch);
	step->out = bytes_copy(step->out, &exit, sizeof(exit));
}

/* The same test jumps over a jump over the exit. LOOP and JRCXZ have no opposites. */
static void put_conditional(struct x86_step *step)
{
	const struct x86_encoding *in = &step->in;

	put(step, 0x67, in->short_address);
	put(step, (in->map ? in->opcode - 0x10 : in->opcode) | 0x00eb0200, 4);

	u8 *exit = step->out;

	put_exit(step, EXIT_CONDITIONAL);
	exit[-1] = step->out - exit;
}

/* A register that the instruction does not use stands in for %rip. No other is ever implied. */
static void put_relative(struct x86_step *step)
{
	const struct x86_encoding *in = &step->in;
	unsigned int reg = step->bytes[in->modrm_at] >> 3 & 7;
	unsigned int used = 1 << reg | in->has_vex << in->vvvv;
	unsigned int scratch = !(used & 1 << RSI) ? RSI : !(used & 1 << RDI) ? RDI : RBX;

	put_move(step, STORE, scratch, &saved_scratch);
	put(step, 0x48 | (0xb8 + scratch) << 8, 2);
	put(step, step->address + in->length, 8);

	u8 *copy = step->out;

	step->out = bytes_copy(copy, step->bytes, in->length);
	copy[in->modrm_at] = 0x80 | reg << 3 | scratch;
	if (in->has_rex)
		copy[in->extension_at] &= ~1;
	else if (in->has_vex && in->extension_at)
		copy[in->extension_at] |= 0x20;
	put_move(step, LOAD, scratch, &saved_scratch);
}

/* EXIT_ONWARD for an instruction that only computes. */
static unsigned int kind_of(const struct x86_step *step)
{
	const struct x86_encoding *in = &step->in;
	unsigned int reg = step->bytes[in->modrm_at] >> 3 & 7;

	if (in->short_address && x86_is_rip_relative(step->bytes, in))
		return EXIT_END + ENDING_UNKNOWN;
	switch (in->has_vex ? 0 : in->map << 8 | in->opcode) {
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
	case 0x180 ... 0x18f:
		return EXIT_CONDITIONAL;
	case 0xe8:
		return EXIT_CALL;
	case 0xe9:
	case 0xeb:
		return EXIT_JUMP;
	case 0xc2:
	case 0xc3:
		return EXIT_RETURN;
	case 0xff:
		if (reg == 3 || reg == 5) /* to another segment */
			return EXIT_END + ENDING_UNKNOWN;
		return reg == 2 ? EXIT_CALL : reg == 4 ? EXIT_JUMP : EXIT_ONWARD;
	case 0xcd:
	case 0x105:
	case 0x134:
		return EXIT_END + ENDING_SYSTEM_CALL;
	case 0x90: /* PAUSE */
		return in->repeats ? EXIT_END + ENDING_SPIN : EXIT_ONWARD;
	case 0xc7: /* XBEGIN */
		return reg == 7 ? EXIT_END + ENDING_UNKNOWN : EXIT_ONWARD;
	case 0xca: /* far returns */
	case 0xcb:
	case 0xcf:
		return EXIT_END + ENDING_UNKNOWN;
	default:
		return EXIT_ONWARD;
	}
}

/* False if the block ends here. */
static bool put_instruction(struct x86_step *step)
{
	unsigned int kind = x86_encoding_read(step->bytes, &step->in) ? kind_of(step) :
									EXIT_END + ENDING_UNKNOWN;

	if (kind == EXIT_CONDITIONAL)
		put_conditional(step);
	else if (kind != EXIT_ONWARD)
		put_exit(step, kind);
	else if (x86_is_rip_relative(step->bytes, &step->in))
		put_relative(step);
	else
		step->out = bytes_copy(step->out, step->bytes, step->in.length);
	return kind <= EXIT_CONDITIONAL;
}

size_t machine_translate(u64 address, u8 **code)
{
	/* Only the first instruction is sure to run, so no other may need the next page. */
	u64 end = min(address + BLOCK_SOURCE_BYTES, (address | (SMALLEST_PAGE - 1)) + 1);
	struct x86_step step = { .address = address, .out = *code };
	bool goes_on;

	do {
		step.bytes = memory_at(step.address);
		goes_on = put_instruction(&step);
		step.address += max(step.in.length, (u8)1);
	} while (goes_on && step.address + X86_LONGEST <= end);
	if (goes_on)
		put_exit(&step, EXIT_ONWARD);
	*code = step.out;
	return step.address - address;
}
#endif
