// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/check/profile_reader.h>
#include <profgen/source/profile_magic.h>

#include "profile_formats.h"

static struct error *read_any(struct outline *outline, struct cursor file)
{
	struct cursor llvm = file, gcc = file;

	if (cursor_uleb(&llvm) == EXTBINARY_MAGIC)
		return llvm_extbinary_read(outline, file, llvm);
	if (cursor_integer(&gcc, sizeof(u32)) == AFDO_MAGIC)
		return gcc_afdo_read(outline, gcc);
	if (file.at && memchr(file.at, '\0', cursor_left(&file)))
		return error_failure(
			"it is no sample profile for LLVM or GCC; give what --format=extbinary, text (in UTF-8) or gcc wrote");
	return llvm_text_read(outline, file);
}

struct error *profile_read(struct outline *outline, struct cursor in)
{
	return read_any(outline, in) ?: error_if_no_memory();
}
