/* SPDX-License-Identifier: GPL-2.0-only */
/* Which compiler built the sampled code, by the producers that its DWARF names. */
#ifndef PROFGEN_COMPILER_CHOICE_H
#define PROFGEN_COMPILER_CHOICE_H

#include <profgen/address/raw_profile.h>

/* The major version of GCC, if that built most of the code that ran; else 0. */
__must_check struct error *compiler_choose(const struct raw_profile *raw, struct binary *binary,
					   unsigned int *gcc_version);

/* Whether rustc built more of the code that ran than clang did. Advice names its flags then. */
bool compiler_is_rustc(const struct raw_profile *raw, struct binary *binary);

/* Whether a GCC whose format we know built any of the code. */
bool compiler_may_be_gcc(const struct function_index *index);

/* Whether the debug info has the options of every compiled unit, and none names a sampled profile.
 */
bool compiler_had_no_profile(const struct function_index *index);

#endif
