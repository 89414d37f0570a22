// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/collect/sample_batch.h>

/* Where the look-up will begin, or NULL. */
static const u32 *first_slot(const struct batched_sample *sample)
{
	const struct table_index *index = &sample->table->index;

	return index->slots ? &index->slots[sample->hash & index->mask] : NULL;
}

void sample_batch_add(struct sample_batch *batch, sample_table *table, const struct sample_key *key,
		      u64 period)
{
	struct batched_sample *sample = &batch->items[batch->count++];

	*sample = (struct batched_sample){ table, *key, period, table_hash(key, sizeof(*key)) };
	__builtin_prefetch(first_slot(sample));
	if (batch->count == ARRAY_SIZE(batch->items))
		sample_batch_flush(batch);
}

void sample_batch_flush(struct sample_batch *batch)
{
	vector_for_each(sample, batch) {
		const u32 *slot = first_slot(sample);

		if (slot && *slot) {
			__builtin_prefetch(&sample->table->items[*slot - 1].key);
			__builtin_prefetch(&sample->table->items[*slot - 1].period);
		}
	}
	vector_for_each(sample, batch)
		sample_table_add(sample->table, &sample->key, 1, sample->period);
	batch->count = 0;
}
