// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include "copy_pages.h"

#define MOST_DATA_PAGES 1024
#define MOST_STABLE_PAGES 8192
#define STABLE_SLOTS (2UL * MOST_STABLE_PAGES)
#define HISTORY_SLOTS 4096

/*
 * We cannot see whether a kept page is still used, so each has a lease, in bursts. To fetch a page
 * costs about as much as to refresh it REFRESHES_PER_FETCH times.
 */
#define REFRESHES_PER_FETCH 12
#define FIRST_LEASE 1
#define LONG_LEASE 64

struct data_page {
	u64 address, last_burst;
};

static struct {
	struct copy_shared *shared;
	size_t size;
	u64 burst;
	struct data_page data[MOST_DATA_PAGES]; /* the kept ones first */
	size_t data_count, kept_count, stable_count;
	u64 stable[STABLE_SLOTS];		 /* open addressing; 0 is free */
	struct data_page history[HISTORY_SLOTS]; /* of the dropped ones */
} pages;

void pages_init(struct copy_shared *shared, size_t page_size)
{
	pages.shared = shared;
	pages.size = page_size;
}

static size_t hash_of(u64 page)
{
	return page * 0x9e3779b97f4a7c15 >> 40;
}

static u64 *stable_slot(u64 page)
{
	size_t at = hash_of(page);

	while (pages.stable[at % STABLE_SLOTS] && pages.stable[at % STABLE_SLOTS] != page)
		at++;
	return &pages.stable[at % STABLE_SLOTS];
}

bool pages_are_stable(u64 address, size_t size)
{
	return *stable_slot(address & -pages.size) &&
	       *stable_slot((address + size - 1) & -pages.size);
}

bool pages_are_crowded(void)
{
	return pages.stable_count == MOST_STABLE_PAGES;
}

void pages_forget(void)
{
	u64 start = (u64)&__ehdr_start, end = start + COPY_SIZE;

	system_call(munmap, 0, (long)start);
	/* The kernel refuses a range that passes the end of the address space, which varies. */
	for (u64 top = 1ULL << 56; top > end; top /= 2)
		if (!system_call(munmap, (long)end, (long)(top - end)) ||
		    !system_call(munmap, (long)end, (long)(top - pages.size - end)))
			break;
	for (size_t i = 0; pages.stable_count && i < STABLE_SLOTS; i++)
		pages.stable[i] = 0;
	pages.data_count = pages.kept_count = pages.stable_count = 0;
}

void pages_drop_rest(void)
{
	while (pages.data_count > pages.kept_count) {
		u64 page = pages.data[--pages.data_count].address;

		pages.history[hash_of(page) % HISTORY_SLOTS] =
			(struct data_page){ page, pages.burst };
		system_call(munmap, (long)page, (long)pages.size);
	}
}

void pages_refresh(void)
{
	pages.burst++;
	pages.kept_count = min(pages.kept_count, (size_t)pages.shared->refreshed);
	pages_drop_rest();
	for (size_t i = 0; i < pages.kept_count; i++)
		bytes_copy(memory_at(pages.data[i].address), pages.shared->pages + i * pages.size,
			   pages.size);
}

static u64 lease_of(u64 page)
{
	const struct data_page *dropped = &pages.history[hash_of(page) % HISTORY_SLOTS];

	return dropped->address == page && pages.burst - dropped->last_burst < REFRESHES_PER_FETCH ?
		       LONG_LEASE + hash_of(page) % LONG_LEASE :
		       FIRST_LEASE;
}

static bool is_here(u64 page)
{
	for (size_t i = 0; i < pages.data_count; i++)
		if (pages.data[i].address == page)
			return true;
	return *stable_slot(page);
}

enum burst_ending pages_fetch(u64 address)
{
	u64 page = address & -pages.size;

	if (page <= COPY_DONE)
		return ENDING_FAULT;
	if (is_here(page))
		return ENDING_FULL;
	if (pages.data_count == MOST_DATA_PAGES || pages_are_crowded())
		return ENDING_PAGES;
	channel_send(page);

	enum page_answer answer = channel_receive();

	if (answer == PAGE_TOO_LATE)
		return ENDING_DEADLINE;
	if (answer == PAGE_ABSENT ||
	    system_call(mmap, (long)page, (long)pages.size, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE,
			-1) != (long)page)
		return ENDING_FAULT;
	bytes_copy(memory_at(page), pages.shared->pages, pages.size);
	if (answer == PAGE_STABLE) {
		*stable_slot(page) = page;
		pages.stable_count++;
	} else {
		pages.data[pages.data_count++] = (struct data_page){
			page, pages.burst + (answer == PAGE_CLOCK ? 0 : lease_of(page))
		};
	}
	return ENDING_FULL;
}

void pages_choose_kept(void)
{
	size_t most = min((size_t)MOST_KEPT_PAGES, KEPT_BYTES / pages.size);

	pages.kept_count = 0;
	for (size_t i = 0; i < pages.data_count && pages.kept_count < most; i++) {
		struct data_page page = pages.data[i];

		if (page.last_burst <= pages.burst)
			continue;
		pages.data[i] = pages.data[pages.kept_count];
		pages.data[pages.kept_count] = page;
		pages.shared->kept[pages.kept_count++] = page.address;
	}
	pages.shared->kept_count = pages.kept_count;
}
