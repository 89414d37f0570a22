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
	struct branch_key key;
	u64 counts; /* the mispredictions are in the upper half, so that one addition serves */
};

void branch_counter_deinit(struct branch_counter *counter)
{
	free(counter->rows);
	free(counter->weights);
	*counter = (struct branch_counter){ .event = counter->event };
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

	if (!count)
		return;

	struct branch_count *row = table_get(&event->branches, &cached->key);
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

/* Starts afresh if the table has outgrown the cache, periods now vary, or a row might overflow. */
static void make_room(struct branch_counter *counter, size_t entries)
{
	struct event *event = counter->event;
	size_t size = counter->size ?: MIN_ROWS;

	if (size < MAX_ROWS && size < event->branches.count * SPARSENESS)
		size *= 2;
	if (unlikely(size != counter->size || event->periods_vary != !!counter->weights ||
		     counter->entries >= ENTRIES_BETWEEN_FLUSHES)) {
		branch_counter_flush(counter);
		counter->size = size;
		counter->rows = cache_rows_alloc(size, sizeof(*counter->rows));
		if (event->periods_vary)
			counter->weights = cache_rows_alloc(size, sizeof(*counter->weights));
	}
	counter->entries += entries;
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

static __always_inline bool holds(const struct cached_branch *row, const struct branch_key *key)
{
	return !memcmp(&row->key, key, sizeof(*key));
}

/* For a @key that is not in @row, its first choice. Of two keys, the commoner gets that row. */
static __attribute__((cold, noinline)) struct cached_branch *
find_row(struct branch_counter *counter, struct cached_branch *row, const struct branch_key *key)
{
	size_t index = row - counter->rows;
	struct cached_branch *other = &counter->rows[index ^ 1];

	if (!holds(other, key)) {
		if (count_of(row) <= count_of(other))
			other = row;
		write_back(counter, other - counter->rows);
		other->key = *key;
	}
	if (count_of(other) <= count_of(row))
		return other;
	swap_pair(counter, index);
	return row;
}

/* With fewer multiplications than table_hash(). */
static __always_inline u32 hash_of(const struct branch_key *key)
{
	u64 words[3];

	memcpy(words, key, sizeof(words));
	words[2] = words[2] << 24 | words[2] >> 40;
	return (words[0] * 0xc2b2ae3d27d4eb4f + words[1] + words[2]) * 0x9e3779b97f4a7c15 >> 40;
}

void branch_counter_add(struct branch_counter *counter, struct branch_stack *stack, u64 period)
{
	make_room(counter, stack->entries.count);

	/* A copy, which can stay in registers. */
	const struct branch_counter cache = *counter;
	struct branch_entry *first = stack->entries.items, *end = first + stack->entries.count;

	/* In a pass of its own, so that all the rows are fetched at once. */
	for (struct branch_entry *entry = first; entry < end; entry++) {
		entry->row = hash_of(&entry->key) & (cache.size - 1);
		__builtin_prefetch(&cache.rows[entry->row], 1);
	}
	for (const struct branch_entry *entry = first; entry < end; entry++) {
		struct cached_branch *row = &cache.rows[entry->row];

		if (unlikely(!holds(row, &entry->key)))
			row = find_row(counter, row, &entry->key);
		row->counts += 1 + ((u64)entry->missed << 32);
		if (cache.weights) {
			struct branch_weight *weight = &cache.weights[row - cache.rows];

			accumulate(&weight->all, period);
			accumulate(&weight->mispredicted, period * entry->missed);
		}
	}
	vector_for_each(object, &stack->objects)
		event_share(cache.event, *object)->branch_stacks++;
}
