/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Optimisers append suffixes to the copies and parts of a function, as in f.isra.0.cold. Each
 * reader of a profile ignores different ones. These give the length of @name without them.
 */
#ifndef PROFGEN_NAME_SUFFIX_H
#define PROFGEN_NAME_SUFFIX_H

#include <profgen/base/compiler.h>

/* As LLVM matches names: without ".llvm.N" and ".part.N". */
size_t canonical_length(const char *name);

/* The same, and without the suffix of a part of a coroutine. LLVM splits it after the look-up. */
size_t unsplit_length(const char *name);

/* As llvm-profgen names a function that it knows only by its symbol. */
size_t whole_function_length(const char *name);

/* As GCC 16 looks a symbol up: without the suffixes that it adds after it has read the profile. */
size_t gcc_lookup_length(const char *name);

/* Up to the first suffix that may differ between two builds. */
size_t lasting_length(const char *name);

#endif
