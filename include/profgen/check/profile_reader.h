/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the outline of a profile that we write for LLVM or GCC. */
#ifndef PROFGEN_PROFILE_READER_H
#define PROFGEN_PROFILE_READER_H

#include <profgen/base/cursor.h>
#include <profgen/check/outline.h>

/* Inlined calls that nest deeper are refused, since we recurse. */
#define MAX_INLINE_DEPTH 2000

/* It tells the format by the contents. */
__must_check struct error *profile_read(struct outline *outline, struct cursor in);

#endif
