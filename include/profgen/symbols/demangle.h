/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ and Rust names as people read them: without parameters or hashes, as perf shows them. */
#ifndef PROFGEN_DEMANGLE_H
#define PROFGEN_DEMANGLE_H

#include <profgen/base/string_pool.h>

/* The readable form of @name, or @name itself, kept in @strings. NULL when memory runs out. */
const char *demangle(struct string_pool *strings, const char *name);

#endif
