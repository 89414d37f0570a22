/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeps one copy of each string, so that equal strings of one pool have equal pointers and can be
 * table keys. The copies last as long as the pool. A zeroed pool is empty.
 */
#ifndef PROFGEN_STRING_POOL_H
#define PROFGEN_STRING_POOL_H

#include <profgen/base/arena.h>
#include <profgen/base/table.h>

struct pooled_string {
	struct {
		u64 hash, collision;
	} key;
	const char *text;
};

struct string_pool {
	TABLE(struct pooled_string) strings;
	struct arena arena;
};

/* @text holds no NUL and need not end in one; the copy does. */
__returns_nonnull const char *string_pool_add_bytes(struct string_pool *pool, const char *text,
						    size_t length);

static inline const char *string_pool_add(struct string_pool *pool, const char *text)
{
	return string_pool_add_bytes(pool, text, strlen(text));
}

void string_pool_deinit(struct string_pool *pool);

#endif
