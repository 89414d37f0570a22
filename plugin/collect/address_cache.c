// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/address_cache.h>
#include <profgen/counts/periods.h>

#include "cache_rows.h"

#define MAX_ENTRIES 64 /* of a stack; no processor records more */
#define ROWS (1 << 16) /* as many as the index can name */
#define INDEX_BITS 18
#define INDEX_SIZE (1 << INDEX_BITS)
#define MAX_SAMPLES (UINT32_MAX / MAX_ENTRIES) /* more might overflow a row */
#define MIN_SAMPLES 256
/* A space loses its slot once other spaces have been refused it this many times in a row. */
#define MAX_REFUSALS 1024

/* A row's detail has these bits. Above them is the run from its target to the next branch. */
#define DETAIL_MISSED 1
#define DETAIL_NEWEST 2
#define DETAIL_RUN_SHIFT 2

/* An entry of a stack, less its space's bias. Row 0 serves no space. */
struct address_row {
	u64 from, to;
	u32 detail;
	u32 count;
	u32 spaces; /* a bit for each in which these addresses are those of the row's branch */
	u32 object; /* the target's, as object_bit() gives it */
};

void address_cache_deinit(struct address_cache *cache)
{
	free(take(cache->index));
	free(take(cache->rows));
	free(take(cache->branches));
	free(take(cache->periods));
	cache->used = cache->samples = cache->object_count = 0;
}

static void write_back(struct address_cache *cache, size_t index)
{
	struct event *event = cache->event;
	struct branch_count *branch = table_get(&event->branches, &cache->branches[index]);
	u64 count = cache->rows[index].count, missed = cache->rows[index].detail & DETAIL_MISSED;
	u64 periods =
		cache->periods ? cache->periods[index] : saturating_multiply(count, event->period);

	periods_add_to_branch(event, branch, (struct branch_weight){ periods, periods * missed });
	branch->count += count;
	branch->mispredictions += count * missed;
}

void address_cache_flush(struct address_cache *cache)
{
	for (size_t i = 0; i < cache->used; i++)
		if (cache->rows[i].count)
			write_back(cache, i);
	for (size_t i = 0; i < cache->object_count; i++) {
		const struct entered_object *entered = &cache->objects[i];

		if (entered->stacks)
			event_share(cache->event, entered->object)->branch_stacks +=
				entered->stacks;
	}
	address_cache_deinit(cache);
}

static void renew(struct address_cache *cache)
{
	address_cache_flush(cache);
	cache->index = cache_rows_alloc(INDEX_SIZE, sizeof(*cache->index));
	cache->rows = cache_rows_alloc(ROWS, sizeof(*cache->rows));
	cache->branches = memory_reallocarray(NULL, ROWS, sizeof(*cache->branches));
	if (cache->event->periods_vary)
		cache->periods = cache_rows_alloc(ROWS, sizeof(*cache->periods));
	cache->used = 1; /* 0 in the index means no row */
}

/* Makes room for one sample. False if the cache was full: all spaces must then be admitted anew. */
static bool make_room(struct address_cache *cache)
{
	if (unlikely(cache->used > ROWS - MAX_ENTRIES)) {
		address_cache_flush(cache);
		memset(cache->spaces, 0, sizeof(cache->spaces));
		return false;
	}
	if (unlikely(!cache->used || cache->event->periods_vary != !!cache->periods ||
		     ++cache->samples >= MAX_SAMPLES))
		renew(cache);
	return true;
}

/* A majority vote: if most of a space's samples have one bias, the space ends up with that. */
static void vote_for_bias(struct cached_space *space, u64 bias)
{
	if (!space->bias_lead)
		space->bias = bias;
	space->bias_lead += space->bias == bias ? 1 : -1;
}

/*
 * Whether the address space of @sample may use the cache. It must hold @slot, and must have had a
 * sample for each known branch: it will have to translate each row again, which would not pay in a
 * short-lived process.
 */
static bool admit(struct address_cache *cache, size_t slot, const struct sample *sample, place_t ip)
{
	struct cached_space *space = &cache->spaces[slot];

	if (space->address_space != sample->address_space) {
		if (space->samples && ++space->refusals < MAX_REFUSALS)
			return false;
		for (size_t i = 0; space->admitted && i < cache->used; i++)
			cache->rows[i].spaces &= ~(1U << slot);
		*space = (struct cached_space){ .address_space = sample->address_space };
	}
	space->refusals = 0;
	if (space->admitted)
		return true;
	vote_for_bias(space, sample->ip - ip);
	space->admitted = ++space->samples >= MIN_SAMPLES + cache->event->branches.count;
	return space->admitted;
}

/* The bit that stands for @object in a row, or 0 if there are too many objects. */
static u32 object_bit(struct address_cache *cache, u32 object)
{
	u32 index = 0;

	while (index < cache->object_count && cache->objects[index].object != object)
		index++;
	if (index == ADDRESS_CACHE_OBJECTS)
		return 0;
	if (index == cache->object_count)
		cache->objects[cache->object_count++] = (struct entered_object){ .object = object };
	return 1U << index;
}

/* False unless @entry is of user code, and is the newest or has a plain run that a row can hold. */
static bool translate(struct translator *translator, const struct perf_branch_entry *entry,
		      u64 detail, struct branch_key *key)
{
	/* The kernel's addresses have these bits, which a detail would lose. */
	if ((entry->from | entry->to) >> (64 - DETAIL_RUN_SHIFT) || detail > UINT32_MAX)
		return false;
	*key = (struct branch_key){ translator_place(translator, entry->from),
				    translator_place(translator, entry->to), .run = RUN_UNKNOWN };
	if (detail & DETAIL_NEWEST)
		return true;

	place_t next = translator_place(translator, entry[-1].from);

	key->run = next - key->target;
	return is_plain_run(key->target, next);
}

static __always_inline bool holds(const struct address_row *row, u64 from, u64 to, u64 detail)
{
	return likely(row->from == from) && likely(row->to == to) && likely(row->detail == detail);
}

/* For an @entry that the row of `index[at]` does not serve. NULL if no row can hold it. */
static __attribute__((cold, noinline)) struct address_row *
find_row(struct address_cache *cache, struct translator *translator, size_t slot,
	 const struct perf_branch_entry *entry, u64 detail, size_t at)
{
	u64 bias = cache->spaces[slot].bias, from = entry->from - bias, to = entry->to - bias;
	struct address_row *row;
	struct branch_key key;
	size_t index;

	for (size_t next = at; (index = cache->index[next]); next = (next + 1) % INDEX_SIZE)
		if (holds(&cache->rows[index], from, to, detail) &&
		    cache->rows[index].spaces & 1U << slot)
			return &cache->rows[index];
	if (!translate(translator, entry, detail, &key))
		return NULL;
	for (; (index = cache->index[at]); at = (at + 1) % INDEX_SIZE) {
		row = &cache->rows[index];
		if (holds(row, from, to, detail) &&
		    !memcmp(&key, &cache->branches[index], sizeof(key))) {
			row->spaces |= 1U << slot;
			return row;
		}
	}

	u32 object = object_bit(cache, place_object(key.target));

	if (!object)
		return NULL;
	index = cache->index[at] = cache->used++;
	row = &cache->rows[index];
	*row = (struct address_row){ from, to, detail, .spaces = 1U << slot, .object = object };
	cache->branches[index] = key;
	return row;
}

bool address_cache_add(struct address_cache *cache, struct translator *translator, place_t ip)
{
	const struct sample *sample = translator->sample;
	size_t count = sample->branch_count;
	size_t slot = (u32)sample->address_space % ADDRESS_CACHE_SPACES;

	if (count > MAX_ENTRIES || !admit(cache, slot, sample, ip) || !make_room(cache))
		return false;

	const struct perf_branch_entry *entry = sample->branches;
	struct address_row *found[MAX_ENTRIES], *rows = cache->rows;
	u64 bias = cache->spaces[slot].bias;
	const u16 *index = cache->index;
	u64 next = ((entry->to - bias) << DETAIL_RUN_SHIFT) + DETAIL_NEWEST;
	u32 space = 1U << slot, objects = 0;

	for (size_t i = 0; i < count; i++, entry++) {
		u64 from = entry->from - bias, to = entry->to - bias;
		u64 detail = next - (to << DETAIL_RUN_SHIFT) + entry->mispred;
		u64 hash = (from + (to << 20) + (detail << 40)) * 0x9e3779b97f4a7c15;
		size_t at = hash >> (64 - INDEX_BITS);
		struct address_row *row = &rows[index[at]];

		prefetch_after(entry);
		if ((!holds(row, from, to, detail) || unlikely(!(row->spaces & space))) &&
		    !(row = find_row(cache, translator, slot, entry, detail, at)))
			return false;
		found[i] = row;
		objects |= row->object;
		next = from << DETAIL_RUN_SHIFT;
	}
	/* In a pass of its own, as a store to a row would hold up the look-ups after it. */
#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		found[i]->count++;
	for (size_t i = 0; cache->periods && i < count; i++)
		accumulate(&cache->periods[found[i] - rows], sample->period);
	for (; objects; objects &= objects - 1)
		cache->objects[__builtin_ctz(objects)].stacks++;
	return true;
}
