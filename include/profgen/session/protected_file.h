/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files that no profile may replace, whether or not this run reads them: we never write their like,
 * so to name one as an output is a slip, and it may be the only copy.
 */
#ifndef PROFGEN_PROTECTED_FILE_H
#define PROFGEN_PROTECTED_FILE_H

#include <profgen/base/output.h>

enum protected_kind {
	PROTECTED_NONE,
	PROTECTED_ELF,
	PROTECTED_RECORDING,
	PROTECTED_PART, /* of a recording that is a folder; perf would read a new one too */
};

/* What is in the place of @output now. */
enum protected_kind protected_file_kind(const struct output *output);

/* Such as "an ELF file". */
const char *protected_file_name(enum protected_kind kind);

/* Refuses the output of a profile, if its place is taken by any of these. */
__must_check struct error *protected_file_check(const struct output *output);

#endif
