/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory for the rows of a cache, which are read all over it. */
#ifndef PROFGEN_CACHE_ROWS_H
#define PROFGEN_CACHE_ROWS_H

#include <profgen/base/compiler.h>

/* Zeroed, and for free(). Both numbers are powers of two. */
void *cache_rows_alloc(size_t count, size_t size);

#endif
