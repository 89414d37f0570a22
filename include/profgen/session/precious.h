/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Files that no profile may replace, whether or not this run reads them: we never write their like,
 * so to name one as an output is a slip, and it may be the only copy.
 */
#ifndef PROFGEN_PRECIOUS_H
#define PROFGEN_PRECIOUS_H

#include <profgen/base/output.h>

enum precious {
	PRECIOUS_NOT,
	PRECIOUS_ELF,
	PRECIOUS_RECORDING,
	PRECIOUS_PART, /* of a recording that is a folder; perf would read a new one too */
};

/* What is in the place of @output now. */
enum precious precious_kind(const struct output *output);

/* Such as "an ELF file". */
const char *precious_name(enum precious kind);

/* Refuses the output of a profile, if its place is taken by any of these. */
__must_check struct error *precious_protect(const struct output *output);

#endif
