// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/check/profile_reader.h>
#include <profgen/perfdata/recording.h>
#include <profgen/source/profile_magic.h>

#include "profile_formats.h"

/* Unless it is @whole, @file may end anywhere. */
static struct error *read_any(struct outline *outline, struct cursor file, bool whole)
{
	struct cursor llvm = file, gcc = file;

	if (cursor_uleb(&llvm) == EXTBINARY_MAGIC)
		return whole ? llvm_extbinary_read(outline, file, llvm) : NULL;
	if (cursor_integer(&gcc, sizeof(u32)) == AFDO_MAGIC)
		return whole ? gcc_afdo_read(outline, gcc) : NULL;
	if (cursor_left(&file) >= STREAM_HEADER_SIZE && recording_form_of(file.at))
		return error_failure(
			"it is a recording, and no sample profile; make one of it with perf profgen -i FILE -o NAME.prof, and check that");
	if (file.at && memchr(file.at, '\0', cursor_left(&file)))
		return error_failure(
			"it is no sample profile for LLVM or GCC; give what --format=extbinary, text (in UTF-8) or gcc wrote");
	while (!whole && cursor_left(&file) && file.end[-1] != '\n' && file.end[-1] != '\r')
		file.end--;
	return llvm_text_read(outline, file);
}

struct error *profile_read(struct outline *outline, struct cursor in)
{
	return read_any(outline, in, true);
}

struct error *profile_check_start(struct cursor start)
{
	struct outline outline __cleanup(outline_deinit) = {};

	return read_any(&outline, start, false);
}
