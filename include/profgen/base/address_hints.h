/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Tells about where an address falls in a long vector that is sorted by address, as a hint for
 * vector_bisect_near(). A bisection of the whole would miss the cache at most of its steps.
 * A zeroed one always says 0.
 */
#ifndef PROFGEN_ADDRESS_HINTS_H
#define PROFGEN_ADDRESS_HINTS_H

#include <profgen/base/vector.h>

struct address_hints {
	u64 base;
	unsigned int shift;
	VECTOR(u32) below; /* for each 2^shift bytes from the base: how many items come before */
};

void address_hints_fill(struct address_hints *hints, const void *items, size_t count,
			size_t item_size, u64 (*address_of)(const void *item));

#define address_hints_init(hints, v, address_of) \
	address_hints_fill(hints, (v)->items, (v)->count, sizeof(*(v)->items), address_of)

static inline void address_hints_deinit(struct address_hints *hints)
{
	vector_deinit(&hints->below);
}

static inline size_t address_hint(const struct address_hints *hints, u64 address)
{
	u64 part = (address - hints->base) >> hints->shift;

	return part < hints->below.count ? hints->below.items[part] : 0;
}

#endif
