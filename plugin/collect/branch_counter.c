// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/branch_counter.h>
#include <profgen/counts/periods.h>

#include "cache_rows.h"

#define MIN_ROWS 256
#define MAX_ROWS (1 << 18)
/* Rows for each key, until there are MAX_ROWS. Few keys then lose the row of their choice. */
#define SPARSENESS 4
/* Far fewer than would overflow a row. */
#define ENTRIES_BETWEEN_FLUSHES (1U << 30)

/* A key lies in the row that it hashes to, or else in the other row of that pair. */
struct cached_branch {
	place_t source, target;
	u64 detail; /* the rest of the key, from detail_of() */
	u64 counts; /* the mispredictions are in the upper half, so that one addition serves */
};

void branch_counter_deinit(struct branch_counter *counter)
{
	free(counter->rows);
	free(counter->weights);
	*counter = (struct branch_counter){ .event = counter->event };
}

static inline u64 detail_of(u32 run, u16 depth, u16 interruption)
{
	return run | (u64)depth << 32 | (u64)interruption << 48;
}

static struct branch_key key_of(const struct cached_branch *row)
{
	return (struct branch_key){ row->source, row->target, (u32)row->detail,
				    (u16)(row->detail >> 32), (u16)(row->detail >> 48) };
}

static u32 count_of(const struct cached_branch *row)
{
	return (u32)row->counts;
}

/* Moves the counts of a row to the event's table. */
static void write_back(struct branch_counter *counter, size_t index)
{
	struct cached_branch *cached = &counter->rows[index];
	struct event *event = counter->event;
	u64 count = count_of(cached), mispredictions = cached->counts >> 32;
	struct branch_key key = key_of(cached);

	if (!count)
		return;

	struct branch_count *row = table_get(&event->branches, &key);
	struct branch_weight weight = { saturating_multiply(count, event->period),
					saturating_multiply(mispredictions, event->period) };

	if (counter->weights) {
		weight = counter->weights[index];
		counter->weights[index] = (struct branch_weight){};
	}
	cached->counts = 0;
	periods_add_to_branch(event, row, weight);
	row->count += count;
	row->mispredictions += mispredictions;
}

void branch_counter_flush(struct branch_counter *counter)
{
	for (size_t i = 0; i < counter->size; i++)
		write_back(counter, i);
	branch_counter_deinit(counter);
}

static void renew(struct branch_counter *counter, size_t size)
{
	struct event *event = counter->event;

	branch_counter_flush(counter);
	counter->rows = cache_rows_alloc(size, sizeof(*counter->rows));
	counter->weights =
		event->periods_vary ? cache_rows_alloc(size, sizeof(*counter->weights)) : NULL;
	counter->size = size;
}

void branch_counter_begin(struct branch_counter *counter, const struct sample *sample)
{
	struct event *event = counter->event;
	size_t size = counter->size ?: MIN_ROWS;

	if (size < MAX_ROWS && size < event->branches.count * SPARSENESS)
		size *= 2;
	if (unlikely(size != counter->size || event->periods_vary != !!counter->weights ||
		     counter->entries >= ENTRIES_BETWEEN_FLUSHES))
		renew(counter, size);
	counter->period = sample->period;
	counter->entries += sample->branch_count;
}

static void swap_pair(struct branch_counter *counter, size_t index)
{
	struct cached_branch row = counter->rows[index];

	counter->rows[index] = counter->rows[index ^ 1];
	counter->rows[index ^ 1] = row;
	if (!counter->weights)
		return;

	struct branch_weight weight = counter->weights[index];

	counter->weights[index] = counter->weights[index ^ 1];
	counter->weights[index ^ 1] = weight;
}

static __always_inline bool holds(const struct cached_branch *row, place_t source, place_t target,
				  u64 detail)
{
	return likely(row->source == source) && likely(row->target == target) &&
	       likely(row->detail == detail);
}

/* For a key that is not in @row, its first choice. Of two keys, the commoner gets that row. */
static __attribute__((cold, noinline)) struct cached_branch *
find_row(struct branch_counter *counter, struct cached_branch *row, place_t source, place_t target,
	 u64 detail)
{
	size_t index = row - counter->rows;
	struct cached_branch *other = &counter->rows[index ^ 1];

	if (!holds(other, source, target, detail)) {
		if (count_of(row) <= count_of(other))
			other = row;
		write_back(counter, other - counter->rows);
		*other = (struct cached_branch){ source, target, detail, .counts = 0 };
	}
	if (count_of(other) <= count_of(row))
		return other;
	swap_pair(counter, index);
	return row;
}

static __always_inline u32 first_choice(const struct branch_counter *cache, place_t source,
					place_t target, u64 detail)
{
	u64 hash = (source * 0xc2b2ae3d27d4eb4f + target + (detail << 24 | detail >> 40)) *
		   0x9e3779b97f4a7c15;

	return hash >> 40 & (cache->size - 1);
}

/* @cache is a copy of @counter that can stay in registers. */
static __always_inline void count(struct branch_counter *counter,
				  const struct branch_counter *cache, u32 choice, place_t source,
				  place_t target, u64 detail, bool missed, bool weighted)
{
	struct cached_branch *row = &cache->rows[choice];

	if (!holds(row, source, target, detail))
		row = find_row(counter, row, source, target, detail);
	row->counts += 1 + ((u64)missed << 32);
	if (weighted) {
		struct branch_weight *weight = &cache->weights[row - cache->rows];

		accumulate(&weight->all, cache->period);
		accumulate(&weight->mispredicted, cache->period * missed);
	}
}

/*
 * Most entries are of user code, and have a run that ends in the next newer one. Most also stay in
 * one map, where an addition translates them.
 */
static __always_inline void add_plain(struct branch_counter *counter, struct translator *translator,
				      struct branch_stack *stack, bool weighted)
{
	const struct branch_counter cache = *counter;
	const struct perf_branch_entry *entry = translator->sample->branches;
	const struct perf_branch_entry *end = entry + translator->sample->branch_count;
	struct branch_entry *first = stack->entries.items, *out = first;
	struct known_map map = translator_map(translator, entry->to);
	place_t next = translator_place(translator, entry->to) + RUN_UNKNOWN;

	for (; entry < end; entry++, out++) {
		place_t source = known_map_place(&map, entry->from);
		place_t target = known_map_place(&map, entry->to);

		if (unlikely(source - map.place >= map.size) ||
		    unlikely(target - map.place >= map.size)) {
			if (kernel_ends(entry))
				break;
			source = translator_place(translator, entry->from);
			target = translator_place(translator, entry->to);
			if (out > first && !is_plain_run(target, next))
				break;
			if (place_object(source) != place_object(target))
				branch_stack_list_object(stack, place_object(target));
			map = translator_map(translator, entry->from);
		}
		if (unlikely(next < target))
			break;
		prefetch_after(entry);

		u32 row = first_choice(&cache, source, target, next - target);

		__builtin_prefetch(&cache.rows[row], 1);
		*out = (struct branch_entry){ source, target, .missed = entry->mispred,
					      .row = row };
		next = source;
	}
	stack->entries.count = out - first;
	if (out == first)
		return;
	branch_stack_list_object(stack, place_object(out[-1].target));
	/* In a pass of its own, so that all the rows are fetched at once. */
	next = first->target + RUN_UNKNOWN;
	for (const struct branch_entry *at = first; at < out; next = at++->source)
		count(counter, &cache, at->row, at->source, at->target, next - at->target,
		      at->missed, weighted);
}

void branch_counter_add_plain(struct branch_counter *counter, struct translator *translator,
			      struct branch_stack *stack)
{
	/* Two copies of the loop, so that a fixed period costs it nothing. */
	if (counter->weights)
		add_plain(counter, translator, stack, true);
	else
		add_plain(counter, translator, stack, false);
}

/*
 * The run after entry @index ends at the source of the next newer one. As in llvm-profgen, entries
 * that do not touch the object, such as those of an interrupt, are passed over.
 */
static __always_inline u32 run_after(const struct branch_entry *entries, size_t index)
{
	place_t source = entries[index].source, target = entries[index].target;

	while (index--) {
		place_t next = entries[index].source;

		if (likely(is_plain_run(target, next)))
			return next - target;
		if (place_object(next) == place_object(target))
			return next == source && entries[index].target == target ? RUN_REPEATED :
										   RUN_BROKEN;
		if (place_object(entries[index].target) == place_object(target))
			break;
	}
	return RUN_UNKNOWN;
}

/* BOLT leaves out every entry that touches the kernel, and joins the neighbours. */
static u16 interruption_of(const struct branch_entry *entries, size_t index, u32 run)
{
	place_t target = entries[index].target;
	u32 whole = RUN_UNKNOWN;

	if (entries[index].kernel_ends)
		return entries[index].kernel_ends == 1 ? INTERRUPTION_CROSSES : INTERRUPTION_NONE;
	while (index && entries[index - 1].kernel_ends)
		index--;
	if (index && place_object(entries[index - 1].source) == place_object(target) &&
	    entries[index - 1].source - target <= UINT16_MAX - INTERRUPTION_RUN)
		whole = entries[index - 1].source - target;
	if (whole == run || !target)
		return INTERRUPTION_NONE;
	return whole == RUN_UNKNOWN ? INTERRUPTION_RUN_UNKNOWN : INTERRUPTION_RUN + whole;
}

static __always_inline void add(struct branch_counter *counter, const struct branch_stack *stack,
				size_t first, bool weighted)
{
	const struct branch_counter cache = *counter;
	const struct branch_entry *entries = stack->entries.items;

	for (size_t i = first, end = stack->entries.count; i < end; i++) {
		u32 run = run_after(entries, i);
		u16 interruption = INTERRUPTION_NONE;

		if (unlikely(entries[i].kernel_ends || (i && entries[i - 1].kernel_ends)))
			interruption = interruption_of(entries, i, run);

		u64 detail = detail_of(run, entries[i].depth, interruption);

		count(counter, &cache,
		      first_choice(&cache, entries[i].source, entries[i].target, detail),
		      entries[i].source, entries[i].target, detail, entries[i].missed, weighted);
	}
}

void branch_counter_add(struct branch_counter *counter, const struct branch_stack *stack,
			size_t first)
{
	if (counter->weights)
		add(counter, stack, first, true);
	else
		add(counter, stack, first, false);
}
