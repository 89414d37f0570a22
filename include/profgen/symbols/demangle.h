/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ and Rust names as people read them: without parameters or hashes, as perf shows them. */
#ifndef PROFGEN_DEMANGLE_H
#define PROFGEN_DEMANGLE_H

#include <profgen/base/string_pool.h>

/* The readable form of @name, or @name itself, kept in @strings. */
const char *demangle(struct string_pool *strings, const char *name);

/*
 * GCC's DWARF may give a constructor or destructor a name with C4 or D4, which no symbol has. This
 * gives the name of its code, with C2 or D2, kept in @strings; or else @name itself.
 */
const char *demangle_base_variant(struct string_pool *strings, const char *name);

#endif
