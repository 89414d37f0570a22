/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether straight runs can have happened in a binary's code. Most of another build's cannot. */
#ifndef PROFGEN_RANGE_FIT_H
#define PROFGEN_RANGE_FIT_H

#include <profgen/symbols/loaded_binary.h>

enum range_fit {
	RANGE_SOUND,
	RANGE_BACKWARD,
	RANGE_MISALIGNED,
	RANGE_CROSSES_BRANCH,
	RANGE_FITS
};

/* For a range from the instruction at @first to the address @last, which is not before it. */
enum range_fit range_fit_judge(struct code *code, u64 first, u64 last);

/* Warns if @bad is more of @all than sound hardware explains. @advice ends the question. */
void range_fit_warn(const struct binary *binary, u64 bad, u64 all, const char *advice);

#endif
