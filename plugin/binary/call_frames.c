// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include <profgen/binary/call_frames.h>

#define X86_SP 7
#define X86_RETURN 16
#define ARM_RETURN 30
#define ARM_SP 31

#define PLT_ENTRY_SIZE 16
#define X86_PUSH 0x68
#define X86_PUSH_SIZE 5
#define X86_PUSH_GOT_SIZE 6

/* The loader's entry code has no call-frame information, and makes its calls within this. */
#define ENTRY_CODE_SIZE 64

void call_frames_deinit(struct call_frames *frames)
{
	if (frames->eh_frame)
		dwarf_cfi_end(frames->eh_frame);
	dwarf_end(frames->debug_frame);
	elf_end(frames->debug_elf);
}

static void open_debug_frame(struct call_frames *frames, const struct elf_file *file)
{
	Elf_Scn *wanted = file ? elf_file_debug_section(file, "frame") : NULL;

	if (!wanted || frames->debug_elf)
		return;
	frames->debug_elf = memory_watch(elf_begin(file->fd, ELF_C_READ_MMAP_PRIVATE, NULL));
	if (!frames->debug_elf)
		return;
	elf_for_each_section(section, frames->debug_elf)
		if (elf_ndxscn(section.handle) != elf_ndxscn(wanted) &&
		    section.header.sh_type == SHT_PROGBITS)
			elf_section_hide(&section);
	frames->debug_frame = memory_watch(dwarf_begin_elf(frames->debug_elf, DWARF_C_READ, NULL));
	if (frames->debug_frame)
		dwarf_new_oom_handler(frames->debug_frame, memory_fail);
}

static Dwarf_Frame *frame_at(Dwarf_CFI *table, u64 address)
{
	Dwarf_Frame *frame;

	return memory_watch(!dwarf_cfi_addrframe(table, address, &frame)) ? frame : NULL;
}

/* The caller frees the result. */
static Dwarf_Frame *find_frame(struct call_frames *frames, const struct image *image, u64 address)
{
	Dwarf_Frame *frame;

	if (!frames->tried_eh_frame)
		frames->eh_frame = memory_watch(dwarf_getcfi_elf(image->executable->elf));
	frames->tried_eh_frame = true;
	if ((frame = frame_at(frames->eh_frame, address)))
		return frame;
	if (!frames->tried_debug_frame) {
		open_debug_frame(frames, image->executable);
		open_debug_frame(frames, image->debug_file);
	}
	frames->tried_debug_frame = true;
	return frame_at(dwarf_getcfi(frames->debug_frame), address);
}

static bool fits_offset(u64 number)
{
	return (s64)number == (s32)number;
}

/* Nearly all expressions have one of a few forms, which then need no interpreter. */
static void add_register_rule(struct cfi_rules *cfi, u8 target, const Dwarf_Op *ops, size_t count,
			      bool is_value)
{
	struct register_rule reg = { .target = target };

	if (count == 1 && ops->number < FRAME_REGISTERS &&
	    (ops->atom == DW_OP_regx ||
	     (ops->atom == DW_OP_bregx && is_value && fits_offset(ops->number2)))) {
		reg.kind = CFI_REGISTER;
		reg.base = ops->number;
		reg.offset = ops->atom == DW_OP_bregx ? (s32)ops->number2 : 0;
	} else if (count == 2 && !is_value && ops[0].atom == DW_OP_call_frame_cfa &&
		   ops[1].atom == DW_OP_plus_uconst && fits_offset(ops[1].number)) {
		reg.kind = CFI_OFFSET;
		reg.offset = (s32)ops[1].number;
	} else {
		reg.kind = is_value ? CFI_VAL_EXPRESSION : CFI_EXPRESSION;
		reg.first = cfi->operations.count;
		reg.length = count;
		for (size_t i = 0; i < count; i++)
			vector_push(&cfi->operations, ops[i]);
	}
	vector_push(&cfi->regs, reg);
}

static void compile(Dwarf_Frame *frame, struct cfi_rules *cfi, struct frame_rule *rule)
{
	Dwarf_Op room[3], *ops;
	size_t count;
	bool is_signal;
	int return_register = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (return_register < 0 || return_register >= FRAME_REGISTERS ||
	    !memory_watch(!dwarf_frame_cfa(frame, &ops, &count)) || !count)
		return;
	add_register_rule(cfi, 0, ops, count, true);
	rule->kind = is_signal ? RULE_SIGNAL : RULE_CALLED;
	rule->return_register = return_register;
	for (int number = 0; number < FRAME_REGISTERS; number++) {
		if (!memory_watch(!dwarf_frame_register(frame, number, room, &ops, &count))) {
			rule->kind = RULE_UNKNOWN;
			break;
		}
		if (!count && ops && number == return_register)
			rule->kind = RULE_OUTERMOST;
		/* Undefined counts as unchanged, since libdw's default for %rbx is undefined. */
		if (!count)
			continue;

		bool is_value = ops[count - 1].atom == DW_OP_stack_value;

		/* The stack pointer's default, which each step applies anyway. */
		if (is_value && count == 2 && ops->atom == DW_OP_call_frame_cfa)
			continue;
		add_register_rule(cfi, number, ops, count - is_value, is_value);
		rule->count++;
	}
}

/* What the stubs for lazy binding have pushed by the time they reach @offset. */
static s32 x86_plt_pushes(const struct code_section *section, u64 offset)
{
	if (strcmp(section->name, ".plt") != 0)
		return 0;
	if (offset < PLT_ENTRY_SIZE)
		return offset < X86_PUSH_GOT_SIZE ? 1 : 2;
	/* The push follows a jump of 6 bytes, or an endbr64 of 4. */
	return (offset % PLT_ENTRY_SIZE == 6 + X86_PUSH_SIZE ||
		offset % PLT_ENTRY_SIZE == 4 + X86_PUSH_SIZE) &&
	       section->bytes[offset - X86_PUSH_SIZE] == X86_PUSH;
}

/* lld describes no PLT, and GNU ld none on AArch64. */
static void describe_plt(const struct image *image, const struct code_section *section, u64 address,
			 struct cfi_rules *cfi, struct frame_rule *rule)
{
	struct register_rule cfa = { .kind = CFI_REGISTER, .base = ARM_SP };
	struct register_rule link = { .kind = CFI_OFFSET, .target = X86_RETURN, .offset = -8 };

	rule->kind = RULE_CALLED;
	rule->return_register = ARM_RETURN;
	if (image->executable->header.e_machine != EM_X86_64) {
		vector_push(&cfi->regs, cfa);
		return;
	}
	cfa.base = X86_SP;
	cfa.offset = 8 + 8 * x86_plt_pushes(section, address - section->address);
	rule->return_register = X86_RETURN;
	rule->count = 1;
	vector_push(&cfi->regs, cfa);
	vector_push(&cfi->regs, link);
}

static bool is_entry_code(const struct image *image, u64 address)
{
	u64 entry = image->executable->header.e_entry;
	const struct symbol *symbol = image_symbol(image, address);

	return entry && address - entry < ENTRY_CODE_SIZE &&
	       (!symbol || symbol == image_symbol(image, entry));
}

void call_frames_rule(struct call_frames *frames, const struct image *image, u64 address,
		      struct cfi_rules *cfi, struct frame_rule *rule)
{
	Dwarf_Frame *frame __free = find_frame(frames, image, address);
	const struct code_section *section = image_section(image, address);

	*rule = (struct frame_rule){ .first = cfi->regs.count };
	if (frame)
		compile(frame, cfi, rule);
	else if (code_section_is_plt(section))
		describe_plt(image, section, address, cfi, rule);
	else if (is_entry_code(image, address))
		rule->kind = RULE_OUTERMOST;
}

s32 call_frames_depth(struct call_frames *frames, const struct image *image, u64 address)
{
	struct cfi_rules cfi = {};
	struct frame_rule rule = {};

	if (image->executable->header.e_machine == EM_X86_64)
		call_frames_rule(frames, image, address, &cfi, &rule);

	const struct register_rule *cfa = rule.kind == RULE_CALLED ? cfi.regs.items : NULL;
	s32 depth = cfa && cfa->kind == CFI_REGISTER && cfa->base == X86_SP ? cfa->offset : 0;

	vector_deinit(&cfi.regs);
	vector_deinit(&cfi.operations);
	return depth;
}
