/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads the outline of a profile that we write for LLVM or GCC. */
#ifndef PROFGEN_PROFILE_READER_H
#define PROFGEN_PROFILE_READER_H

#include <profgen/base/cursor.h>
#include <profgen/check/outline.h>

/* It tells the format by the contents. */
__must_check struct error *profile_read(struct outline *outline, struct cursor in);

/* Fails as profile_read() would, if no profile begins as @start does. */
__must_check struct error *profile_check_start(struct cursor start);

#endif
