/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples on their way into their tables. A large table misses the processor's caches on most
 * look-ups, and the misses of a batch overlap. A zeroed batch is empty.
 */
#ifndef PROFGEN_SAMPLE_BATCH_H
#define PROFGEN_SAMPLE_BATCH_H

#include <profgen/counts/counts.h>

struct batched_sample {
	sample_table *table;
	struct sample_key key;
	u64 period;
	size_t hash;
};

struct sample_batch {
	size_t count;
	struct batched_sample items[32];
};

/* @table must not move, and may lack the sample until the batch is flushed. */
void sample_batch_add(struct sample_batch *batch, sample_table *table, const struct sample_key *key,
		      u64 period);
void sample_batch_flush(struct sample_batch *batch);

#endif
