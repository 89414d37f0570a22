// SPDX-License-Identifier: GPL-2.0-only
/* Parts: a mask of registers and their values, a copy of the stack, and the program's .eh_frame. */
#include <profgen/collect/unwinder.h>

#include "program.h"

#define LOAD_ADDRESS 0x10000
#define AARCH64_ONLY 0xff000000 /* bits of the mask */

/* libdw sizes a table by any register number that it reads. Let that fail; ours still may not. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the sanitizer's name */
__attribute__((visibility("default"))) const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "allocator_may_return_null=1:max_allocation_size_mb=32";
}

static void resolve(void *context, u64 address, struct mapping *mapping)
{
	const struct elf_file *file = context;

	*mapping = (struct mapping){};
	if (address - LOAD_ADDRESS < (u64)file->status.st_size)
		*mapping = (struct mapping){ .path = "/program",
					     .build_id = file->build_id.bytes,
					     .build_id_size = file->build_id.size,
					     .offset = address - LOAD_ADDRESS };
}

static const char *resolve_ip(void *context __unused, struct mapping *mapping)
{
	*mapping = (struct mapping){};
	return "program";
}

static void unwind(const struct sample *sample)
{
	struct counts counts __cleanup(counts_deinit);
	struct translator translator __cleanup(translator_deinit) = { .counts = &counts };
	struct unwinder unwinder __cleanup(unwinder_deinit) = { .catalog = program_catalog() };
	frame_vector frames __vector = {};
	struct event event = {};

	counts_init(&counts);
	translator_begin(&translator, sample);
	unwinder_unwind(&unwinder, &translator, &event, &frames);
	vector_for_each(frame, &frames)
		require(frame->place && place_object(frame->place) < counts.objects.count);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct parts in __parts = parts_split(data, size);
	struct binary *binary = program();
	u64 mask = cursor_integer(&in.part[0], sizeof(u64)), registers[64];

	array_for_each(value, registers)
		*value = cursor_integer(&in.part[0], sizeof(u64));
	binary->image.executable->header.e_machine = mask & AARCH64_ONLY ? EM_AARCH64 : EM_X86_64;
	program_replace(".eh_frame", in.part[2]);
	/* In the kernel, the IP need not be the one in the registers. */
	unwind(&(struct sample){
		.user = { USER_STATE_64_BIT, mask, registers, in.part[1].at,
			  cursor_left(&in.part[1]) },
		.in_kernel = true,
		.address_space = 1,
		.earlier.address_space = 1,
		.resolve = resolve,
		.resolve_ip = resolve_ip,
		.context = binary->image.executable,
	});
	call_frames_deinit(&binary->call_frames);
	binary->call_frames = (struct call_frames){};
	return 0;
}
