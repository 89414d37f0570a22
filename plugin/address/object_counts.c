// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/address/object_counts.h>
#include <profgen/counts/periods.h>

void counts_by_object_deinit(struct counts_by_object *split)
{
	vector_for_each(own, &split->all) {
		vector_deinit(&own->branches);
		vector_deinit(&own->contexts);
		vector_deinit(&own->hits);
		vector_deinit(&own->frames);
		vector_deinit(&own->branch_weights);
		vector_deinit(&own->context_weights);
	}
	vector_deinit(&split->all);
}

static void reserve_objects(struct counts_by_object *split, const struct counts *counts)
{
	while (split->all.count < (split->only ? 1 : counts->objects.count))
		vector_push(&split->all, (struct object_counts){});
}

/* NULL if nobody wants it. */
static struct object_counts *counts_at(const struct counts_by_object *split, place_t place)
{
	if (split->only)
		return profiled_holds(split->only, place) ? split->all.items : NULL;
	return place ? &split->all.items[place_object(place)] : NULL;
}

static void add_branch(struct object_counts *own, const struct event *event,
		       const struct branch_count *row, bool by_period)
{
	if (!own)
		return;
	vector_push(&own->branches, row);
	if (by_period)
		vector_push(&own->branch_weights, periods_of_branch(event, row));
}

static void add_event(struct counts_by_object *split, const struct event *event, bool by_period)
{
	table_for_each(row, &event->branches) {
		struct object_counts *from = counts_at(split, row->key.source);
		struct object_counts *to = counts_at(split, row->key.target);

		add_branch(from, event, row, by_period);
		if (to != from)
			add_branch(to, event, row, by_period);
	}
	table_for_each(row, &event->contexts) {
		struct object_counts *own = counts_at(split, row->key.source ?: row->key.target);

		if (!own)
			continue;
		vector_push(&own->contexts, row);
		if (by_period)
			vector_push(&own->context_weights, periods_of_context(event, row));
	}
}

/* A stack's period counts for each of its entries, so the sum can be more than a word holds. */
static void measure_branches(struct object_counts *own)
{
	u64 entries = 0, weight = UINT64_MAX;
	int shift = -1;

	vector_for_each(row, &own->branches)
		accumulate(&entries, (*row)->count);
	while (weight > INT64_MAX) {
		shift++;
		weight = 0;
		vector_for_each(row, &own->branch_weights)
			accumulate(&weight, row->all >> shift);
	}
	vector_for_each(row, &own->branch_weights)
		*row = (struct branch_weight){ row->all >> shift, row->mispredicted >> shift };
	vector_for_each(row, &own->context_weights)
		*row >>= shift;
	own->sample_weight = weight ? (double)weight / (double)entries : 0;
}

void counts_by_object_add_branches(struct counts_by_object *split, const struct counts *counts,
				   const event_vector *events)
{
	reserve_objects(split, counts);
	vector_for_each(event, events)
		add_event(split, *event, split->by_period);
	vector_for_each(own, &split->all)
		measure_branches(own);
}

static void add_frames(struct counts_by_object *split, const struct frame_tree *tree,
		       const hit_vector *hits)
{
	u64 *beneath __free = memory_calloc(frame_tree_size(tree) + 1, sizeof(*beneath));

	vector_for_each(hit, hits)
		accumulate(&beneath[hit->caller], split->by_period ? hit->period : hit->samples);
	for (u32 number = frame_tree_size(tree); number; number--) {
		const struct frame_key *frame = frame_tree_at(tree, number);
		struct object_counts *own = counts_at(split, frame->place);

		accumulate(&beneath[frame->caller], beneath[number]);
		if (own && beneath[number] && frame->caller)
			vector_push(&own->frames, (struct frame_weight){ number, beneath[number] });
	}
}

void counts_by_object_add_hits(struct counts_by_object *split, const struct frame_tree *tree,
			       const hit_vector *hits, size_t timed)
{
	u64 all = 0;

	reserve_objects(split, tree->counts);
	vector_for_each(hit, hits) {
		struct object_counts *own = counts_at(split, hit->ip);

		all += hit->samples;
		if (!own)
			continue;
		vector_push(&own->hits, *hit);
		own->timed_hits += hit < hits->items + timed;
	}
	vector_for_each(own, &split->all) {
		u64 samples = 0, periods = 0;

		vector_for_each(hit, &own->hits) {
			samples += hit->samples;
			accumulate(&periods, hit->period);
		}
		own->tree = tree;
		own->hits_elsewhere = all - samples;
		if (split->by_period && periods)
			own->sample_weight = (double)periods / (double)samples;
	}
	add_frames(split, tree, hits);
}
