// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/mman.h>

#include <profgen/base/memory.h>

#include "cache_rows.h"

#define CACHE_LINE 64
#define HUGE_PAGE (2 << 20)

/* With small pages, most look-ups in a large cache would also miss the TLB. */
void *cache_rows_alloc(size_t count, size_t size)
{
	size_t bytes = count * size;
	bool huge = bytes >= HUGE_PAGE;
	void *rows = memory_require(aligned_alloc(huge ? HUGE_PAGE : CACHE_LINE, bytes));

	if (huge)
		madvise(rows, bytes, MADV_HUGEPAGE);
	return memset(rows, 0, bytes);
}
