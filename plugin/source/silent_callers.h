/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A local function that ran was called from somewhere, though its callers may be too quick to have
 * any sample. GCC 16 would take them for code that never runs, and therefore the function too.
 */
#ifndef PROFGEN_SILENT_CALLERS_H
#define PROFGEN_SILENT_CALLERS_H

#include <profgen/address/raw_profile.h>
#include <profgen/symbols/function_index.h>

/* For each such function that @raw shows no call of, adds its possible calls to @implied. */
void silent_callers_find(struct code *code, const struct function_index *index,
			 const struct raw_profile *raw, struct raw_profile *implied);

#endif
