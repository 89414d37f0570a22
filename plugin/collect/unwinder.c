// SPDX-License-Identifier: GPL-2.0-only
#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include <profgen/base/path.h>
#include <profgen/binary/aarch64.h>
#include <profgen/binary/instruction.h>
#include <profgen/collect/unwinder.h>

#include "frame_machine.h"

/* The largest copy has no room for more return addresses, so only a loop gets further. */
#define MAX_FRAMES (UINT16_MAX / sizeof(u64))

void unwinder_deinit(struct unwinder *unwinder)
{
	table_deinit(&unwinder->rules);
	vector_deinit(&unwinder->cfi.regs);
	vector_deinit(&unwinder->cfi.operations);
	binary_destroy(take(unwinder->vdso));
}

static struct elf_file *open_own_vdso(const struct build_id *build_id)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it */
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	int fd = header ? memfd_create("vdso", MFD_CLOEXEC) : -1;
	struct elf_file *file = NULL;
	char path[32];

	if (fd < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	if (write(fd, header, header->e_shoff + (size_t)header->e_shnum * header->e_shentsize) > 0)
		file = elf_file_try(path, build_id);
	close(fd);
	return file;
}

/* The vdso has no file. As in perf, ours stands in unless the recording names another build. */
static struct binary *find_vdso(struct unwinder *unwinder, const struct build_id *id)
{
	struct elf_file *file = unwinder->vdso ? NULL : open_own_vdso(id);

	if (file)
		error_destroy(
			binary_create(file, NULL, unwinder->catalog->debug_dirs, &unwinder->vdso));
	if (unwinder->vdso && id->size &&
	    !build_id_equal(id, &unwinder->vdso->image.executable->build_id))
		return NULL;
	return unwinder->vdso;
}

static void compile_rule(struct unwinder *unwinder, const struct counts *counts,
			 const struct frame_machine *machine, struct cached_rule *cached)
{
	u32 number = place_object(cached->key.place);
	const struct object *object = &counts->objects.items[number];

	cached->fault = CHAIN_NO_RULE;
	if (object->kind != OBJECT_FILE && object->kind != OBJECT_VDSO)
		return;

	struct binary *binary = catalog_find(unwinder->catalog, counts, number);

	if (!binary && object->kind == OBJECT_VDSO)
		binary = find_vdso(unwinder, &object->key.build_id);
	if (!binary || !frame_machine_runs(machine, binary->image.executable)) {
		cached->fault = binary ? CHAIN_FOREIGN : CHAIN_NO_BINARY;
		return;
	}

	u64 address = image_address(&binary->image, place_offset(cached->key.place));

	cached->image = &binary->image;
	if (address == NO_ADDRESS)
		return;
	call_frames_rule(&binary->call_frames, &binary->image, address, &unwinder->cfi,
			 &cached->rule);

	const struct symbol *symbol = image_symbol(&binary->image, address);

	cached->runs_python = symbol && has_prefix(symbol->name, "_PyEval_EvalFrameDefault");
}

static const struct cached_rule *find_rule(struct unwinder *unwinder, const struct counts *counts,
					   const struct frame_machine *machine, place_t place)
{
	struct cached_rule wanted = { .key.place = place };
	size_t known = unwinder->rules.count;
	struct cached_rule *cached = table_get(&unwinder->rules, &wanted.key);

	if (unwinder->rules.count > known)
		compile_rule(unwinder, counts, machine, cached);
	return cached;
}

/* Moves to the caller if there is one. @faults has a bit for each enum chain_fault. */
static bool step(const struct unwinder *unwinder, struct frame_machine *machine,
		 const struct cached_rule *cached, bool calls_python, u32 *faults)
{
	if (cached->rule.kind == RULE_OUTERMOST)
		return false;
	if (calls_python && !cached->image && cached->fault == CHAIN_NO_RULE) {
		bool left = frame_machine_leave_trampoline(machine);

		*faults |= !left << CHAIN_CUT;
		return left;
	}
	if (cached->rule.kind == RULE_UNKNOWN) {
		/* Even a good frame pointer may be that of a frame further out. */
		*faults |= 1U << cached->fault;
		return cached->fault != CHAIN_FOREIGN &&
		       frame_machine_follow_frame_pointer(machine);
	}
	if (frame_machine_step(machine, &unwinder->cfi, &cached->rule))
		return machine->pc;
	*faults |= 1U << (machine->ran_off ? CHAIN_CUT : CHAIN_NO_RULE);
	return false;
}

static void walk(struct unwinder *unwinder, struct translator *translator,
		 struct frame_machine *machine, frame_vector *frames, u32 *faults)
{
	bool is_return = false, calls_python = false;

	for (size_t depth = 0; depth < MAX_FRAMES; depth++) {
		struct frame_key frame = {
			.place = translator_frame(translator, machine->pc, is_return),
			.is_return = is_return,
		};
		const struct cached_rule *cached;

		/* What leads to no code is no return address. */
		if (!frame.place && depth)
			break;
		cached = find_rule(unwinder, translator->counts, machine, frame.place - is_return);
		/* No call comes before the code that a signal handler returns to. */
		is_return = cached->rule.kind != RULE_SIGNAL;
		frame.is_return &= is_return;
		/* During an exec, the registers still point into the program that is gone. */
		if ((depth || translator->sample->in_kernel) && frame.place)
			vector_push(frames, frame);
		if (!step(unwinder, machine, cached, calls_python, faults))
			return;
		calls_python = cached->runs_python;
	}
	*faults = *faults ?: 1U << CHAIN_NO_RULE;
}

void unwinder_unwind(struct unwinder *unwinder, struct translator *translator, struct event *event,
		     frame_vector *frames)
{
	const struct sample *sample = translator->sample;
	struct frame_machine machine;
	u32 faults = 0;

	if (sample->user.kind == USER_STATE_32_BIT)
		faults = 1U << CHAIN_FOREIGN;
	else if (sample->user.kind != USER_STATE_64_BIT ||
		 !frame_machine_init(&machine, &sample->user) ||
		 (!sample->in_kernel && machine.pc != sample->ip))
		faults = 1U << CHAIN_UNREADABLE;
	else
		walk(unwinder, translator, &machine, frames, &faults);
	if (faults & 1U << CHAIN_CUT)
		event->longest_cut = max(event->longest_cut, sample->user.stack_size);
	for (; faults; faults &= faults - 1)
		event->chain_faults[__builtin_ctz(faults)]++;
}

static bool keeps_link_register(const struct unwinder *unwinder, const struct frame_rule *rule)
{
	if (rule->kind != RULE_CALLED)
		return false;
	for (size_t i = 1; i <= rule->count; i++)
		if (unwinder->cfi.regs.items[rule->first + i].target == rule->return_register)
			return false;
	return true;
}

/*
 * Whether @link follows a call that led from another function into that of @cached. A stale link
 * register follows the last call that the function made itself.
 */
static bool follows_call_into(const struct cached_rule *cached, place_t link)
{
	const struct image *image = cached->image;
	struct instruction call = { .address = image_address(image, place_offset(link - 1)) + 1 -
					       AARCH64_WORD };
	const struct code_section *section = image_section(image, call.address);

	if (!section || !section->bytes ||
	    !aarch64_decode(section->bytes + (call.address - section->address),
			    section->address + section->size - call.address, &call) ||
	    !instruction_is_call(&call))
		return false;

	const struct symbol *callee =
		image_symbol(image, image_address(image, place_offset(cached->key.place)));

	if (!callee || (call.kind == INSN_CALL ? instruction_target(&call) != callee->address :
						 cached->rule.kind != RULE_UNKNOWN))
		return false;

	const struct symbol *caller = image_symbol(image, call.address);

	return caller && caller != callee;
}

/*
 * The rule says when the register holds the return address. The code must speak where there is no
 * rule, and in a prologue that has saved the register and has yet to set the frame pointer.
 */
place_t unwinder_find_skipped(struct unwinder *unwinder, struct translator *translator,
			      struct event *event, place_t top, place_t next)
{
	struct frame_machine machine;
	u64 address = frame_machine_init_link(&machine, &translator->sample->user);
	const struct cached_rule *cached = find_rule(unwinder, translator->counts, &machine, top);

	if (cached->fault == CHAIN_NO_BINARY &&
	    translator->counts->objects.items[place_object(top)].kind == OBJECT_FILE)
		event->chain_faults[CHAIN_NO_BINARY]++;
	if (!cached->image)
		return 0;

	bool kept = keeps_link_register(unwinder, &cached->rule);
	/* A stale value must not leave a name in the counts. */
	place_t link = kept ? translator_frame(translator, address, true) :
			      translator_place(translator, address);

	if (link != next &&
	    (kept || (place_object(link) == place_object(top) && follows_call_into(cached, link))))
		return link;
	return 0;
}
