/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A copy's private pages, at the program's addresses. Each is fetched when it is first touched.
 * That is slow, so those that are touched often are kept, and refreshed together for each burst.
 */
#ifndef PROFGEN_COPY_PAGES_H
#define PROFGEN_COPY_PAGES_H

#include "copy_system.h"

void pages_init(struct copy_shared *shared, size_t page_size);

/* Unmaps all but the copy's own memory. */
void pages_forget(void);

/* Whether so many stable pages have gathered that it is time for that. */
bool pages_are_crowded(void);

/* Before a burst: takes the kept pages' new contents. */
void pages_refresh(void);

/* Fetches the page of @address, unless it is here. ENDING_FULL means that it now is. */
enum burst_ending pages_fetch(u64 address);

bool pages_are_stable(u64 address, size_t size);

/* After a burst: tells the tracer which to keep; and, once it has the burst, unmaps the rest. */
void pages_choose_kept(void);
void pages_drop_rest(void);

#endif
