// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/binary/call_frames.h>
#include <profgen/binary/code.h>
#include <profgen/binary/image_loader.h>

#include "frame_pointers.h"

#define MOST_JUDGED 100

/* The address of the first call of the function at @start, or NO_ADDRESS. */
static u64 first_call(const struct code *code, struct frame_starts *starts, u64 start)
{
	struct instruction insn;

	for (u64 at = start;
	     frame_start_holding(starts, at) == start && code_decode(code, at, &insn);
	     at += insn.size)
		if (instruction_is_call(&insn))
			return at;
	return NO_ADDRESS;
}

bool program_lacks_frame_pointers(const char *path)
{
	struct elf_file *file = elf_file_try(path, &(struct build_id){});
	struct image image __cleanup(image_deinit) = {};
	struct call_frames frames __cleanup(call_frames_deinit) = {};
	struct code code __cleanup(code_deinit) = {};
	struct error *err = file ? image_load(&image, file, NULL, &(string_vector){}) : NULL;
	size_t judged = 0, without = 0;

	error_destroy(err);
	if (!file || err)
		return false;
	code_init(&code, &image);

	struct frame_starts starts = image.frame_starts;

	for (size_t i = 0; i < code.spans.count; i += code.spans.count / MOST_JUDGED + 1) {
		u64 start = code.spans.items[i].start;
		/* A function that calls nothing needs no frame, and the entry point has no caller.
		 */
		u64 call = start == file->header.e_entry ? NO_ADDRESS :
							   first_call(&code, &starts, start);

		judged += call != NO_ADDRESS;
		without += call != NO_ADDRESS && call_frames_depth(&frames, &image, call);
	}
	/* Rust's library keeps them, and can outnumber the user's own functions. */
	vector_for_each(symbol, &image.symbols.symbols) {
		u64 call = strcmp(symbol->name, "main") ?
				   NO_ADDRESS :
				   first_call(&code, &starts, symbol->address);

		if (call != NO_ADDRESS && call_frames_depth(&frames, &image, call))
			return true;
	}
	return without * 2 > judged;
}
