// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/address/object_rows.h>
#include <profgen/counts/periods.h>

void rows_by_object_deinit(struct rows_by_object *by_object)
{
	vector_for_each(rows, &by_object->all) {
		vector_deinit(&rows->branches);
		vector_deinit(&rows->contexts);
		vector_deinit(&rows->hits);
		vector_deinit(&rows->frames);
		vector_deinit(&rows->branch_weights);
		vector_deinit(&rows->context_weights);
	}
	vector_deinit(&by_object->all);
}

static bool reserve_objects(struct rows_by_object *by_object, const struct counts *counts)
{
	while (by_object->all.count < (by_object->only ? 1 : counts->objects.count))
		if (!vector_push(&by_object->all, (struct object_rows){}))
			return false;
	return true;
}

/* NULL if nobody wants it. */
static struct object_rows *rows_at(const struct rows_by_object *by_object, place_t place)
{
	if (by_object->only)
		return profiled_holds(by_object->only, place) ? by_object->all.items : NULL;
	return place ? &by_object->all.items[place_object(place)] : NULL;
}

static void add_branch(struct object_rows *rows, const struct event *event,
		       const struct branch_count *row, bool by_period)
{
	if (rows && vector_push(&rows->branches, row) && by_period)
		vector_push(&rows->branch_weights, periods_of_branch(event, row));
}

static void add_event(struct rows_by_object *by_object, const struct event *event, bool by_period)
{
	table_for_each(row, &event->branches) {
		struct object_rows *from = rows_at(by_object, row->key.source);
		struct object_rows *to = rows_at(by_object, row->key.target);

		add_branch(from, event, row, by_period);
		if (to != from)
			add_branch(to, event, row, by_period);
	}
	table_for_each(row, &event->contexts) {
		struct object_rows *rows = rows_at(by_object, row->key.source ?: row->key.target);

		if (rows && vector_push(&rows->contexts, row) && by_period)
			vector_push(&rows->context_weights, periods_of_context(event, row));
	}
}

/* A stack's period counts for each of its entries, so the sum can be more than a word holds. */
static void measure_branches(struct object_rows *rows)
{
	u64 entries = 0, weight = UINT64_MAX;
	int shift = -1;

	vector_for_each(row, &rows->branches)
		accumulate(&entries, (*row)->count);
	while (weight > INT64_MAX) {
		shift++;
		weight = 0;
		vector_for_each(row, &rows->branch_weights)
			accumulate(&weight, row->all >> shift);
	}
	vector_for_each(row, &rows->branch_weights)
		*row = (struct branch_weight){ row->all >> shift, row->mispredicted >> shift };
	vector_for_each(row, &rows->context_weights)
		*row >>= shift;
	rows->sample_weight = weight ? (double)weight / (double)entries : 0;
}

void rows_by_object_add_branches(struct rows_by_object *by_object, const struct counts *counts,
				 const event_vector *events)
{
	if (!reserve_objects(by_object, counts))
		return;
	vector_for_each(event, events)
		add_event(by_object, *event, by_object->by_period);
	vector_for_each(rows, &by_object->all)
		measure_branches(rows);
}

static void add_frames(struct rows_by_object *by_object, const struct frame_tree *tree,
		       const hit_vector *hits)
{
	u64 *beneath __free = memory_calloc(frame_tree_size(tree) + 1, sizeof(*beneath));

	if (!beneath)
		return;
	vector_for_each(hit, hits)
		accumulate(&beneath[hit->caller],
			   by_object->by_period ? hit->period : hit->samples);
	for (u32 number = frame_tree_size(tree); number; number--) {
		const struct frame_key *frame = frame_tree_at(tree, number);
		struct object_rows *rows = rows_at(by_object, frame->place);

		accumulate(&beneath[frame->caller], beneath[number]);
		if (rows && beneath[number] && frame->caller)
			vector_push(&rows->frames,
				    (struct frame_weight){ number, beneath[number] });
	}
}

void rows_by_object_add_hits(struct rows_by_object *by_object, const struct frame_tree *tree,
			     const hit_vector *hits, size_t timed)
{
	u64 all = 0;

	if (!reserve_objects(by_object, tree->counts))
		return;
	vector_for_each(hit, hits) {
		struct object_rows *rows = rows_at(by_object, hit->ip);

		all += hit->samples;
		if (!rows)
			continue;
		vector_push(&rows->hits, *hit);
		rows->timed_hits += hit < hits->items + timed;
	}
	vector_for_each(rows, &by_object->all) {
		u64 samples = 0, periods = 0;

		vector_for_each(hit, &rows->hits) {
			samples += hit->samples;
			accumulate(&periods, hit->period);
		}
		rows->tree = tree;
		rows->hits_elsewhere = all - samples;
		if (by_object->by_period && periods)
			rows->sample_weight = (double)periods / (double)samples;
	}
	add_frames(by_object, tree, hits);
}
