/* SPDX-License-Identifier: GPL-2.0-only */
/* A reader for each format. Those of binary ones start after the magic number. */
#ifndef PROFGEN_PROFILE_FORMATS_H
#define PROFGEN_PROFILE_FORMATS_H

#include <profgen/base/cursor.h>
#include <profgen/base/error.h>
#include <profgen/check/outline.h>

/* Inlined calls that nest deeper are refused, since we recurse. */
#define MAX_INLINE_DEPTH 2000

/* An entry in the table of names of a binary format. */
struct listed_name {
	u64 guid;
	const char *text; /* NULL if only the GUID is stored */
};

__must_check struct error *llvm_text_read(struct outline *outline, struct cursor in);
__must_check struct error *llvm_extbinary_read(struct outline *outline, struct cursor file,
					       struct cursor in);
__must_check struct error *gcc_afdo_read(struct outline *outline, struct cursor in);

static inline struct error *profile_corrupt(void)
{
	return error_failure("it is cut short or corrupt; copy or make it again");
}

#endif
