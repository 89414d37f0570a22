/* SPDX-License-Identifier: GPL-2.0-only */
/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#ifndef PROFGEN_ARENA_H
#define PROFGEN_ARENA_H

#include <profgen/base/vector.h>

struct arena {
	VECTOR(char *) blocks;
	char *next;
	size_t room;
};

/* Zeroed and aligned for any 64-bit type. */
__returns_nonnull void *arena_allocate(struct arena *arena, size_t size);

void arena_deinit(struct arena *arena);

#endif
