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
	account_deinit(&by_object->account);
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

/* The periods of several events are added as they are, like their columns in a view. */
static bool choose_periods(struct rows_by_object *by_object, const event_vector *events,
			   bool of_branches)
{
	bool vary = false;

	vector_for_each(event, events)
		if (!by_object->ignore_periods && !(*event)->periods_ignored)
			vary |= of_branches ? periods_are_spelt_out(*event) :
					      periods_of_samples_vary(*event);
	if (vary)
		account_note(&by_object->account,
			     "the periods vary, so each sample weighs its own");
	return vary;
}

static bool add_branch(struct object_rows *rows, const struct event *event,
		       const struct branch_count *row, bool by_period)
{
	return !rows ||
	       (vector_push(&rows->branches, row) &&
		(!by_period || vector_push(&rows->branch_weights, periods_of_branch(event, row))));
}

static bool add_event(struct rows_by_object *by_object, const struct event *event, bool by_period)
{
	table_for_each(row, &event->branches) {
		struct object_rows *from = rows_at(by_object, row->key.source);
		struct object_rows *to = rows_at(by_object, row->key.target);

		if (!add_branch(from, event, row, by_period) ||
		    (to != from && !add_branch(to, event, row, by_period)))
			return false;
	}
	table_for_each(row, &event->contexts) {
		struct object_rows *rows = rows_at(by_object, row->key.source ?: row->key.target);

		if (rows && (!vector_push(&rows->contexts, row) ||
			     (by_period && !vector_push(&rows->context_weights,
							periods_of_context(event, row)))))
			return false;
	}
	return true;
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

bool rows_by_object_add_branches(struct rows_by_object *by_object, const struct counts *counts,
				 const event_vector *events)
{
	bool by_period = choose_periods(by_object, events, true);

	if (!reserve_objects(by_object, counts))
		return false;
	vector_for_each(event, events)
		if (!add_event(by_object, *event, by_period))
			return false;
	vector_for_each(rows, &by_object->all)
		measure_branches(rows);
	return true;
}

static bool add_frames(struct rows_by_object *by_object, const struct counts *counts,
		       const hit_vector *hits, bool by_period)
{
	u64 *beneath __free = calloc(counts->frames.count + 1, sizeof(*beneath));

	if (!beneath)
		return false;
	vector_for_each(hit, hits)
		accumulate(&beneath[hit->caller], by_period ? hit->period : hit->samples);
	/* A frame is numbered after its caller. */
	for (u32 number = counts->frames.count; number; number--) {
		const struct frame_key *frame = counts_frame(counts, number);
		struct object_rows *rows = rows_at(by_object, frame->place);

		accumulate(&beneath[frame->caller], beneath[number]);
		if (rows && beneath[number] && frame->caller &&
		    !vector_push(&rows->frames, (struct frame_weight){ number, beneath[number] }))
			return false;
	}
	return true;
}

static bool add_hits(struct rows_by_object *by_object, const hit_vector *hits, size_t timed,
		     bool by_period)
{
	u64 all = 0;

	vector_for_each(hit, hits) {
		struct object_rows *rows = rows_at(by_object, hit->ip);

		all += hit->samples;
		if (!rows)
			continue;
		if (!vector_push(&rows->hits, *hit))
			return false;
		rows->timed_hits += hit < hits->items + timed;
	}
	vector_for_each(rows, &by_object->all) {
		u64 samples = 0, periods = 0;

		vector_for_each(hit, &rows->hits) {
			samples += hit->samples;
			accumulate(&periods, hit->period);
		}
		rows->hits_elsewhere = all - samples;
		if (by_period && periods)
			rows->sample_weight = (double)periods / (double)samples;
	}
	return true;
}

struct error *rows_by_object_add_hits(struct rows_by_object *by_object, struct counts *counts,
				      const event_vector *events, struct catalog *catalog,
				      const struct skid_settings *skid)
{
	bool by_period = choose_periods(by_object, events, false);
	hit_vector hits __vector = {};
	size_t timed_hits = 0;
	struct error *err;

	for (int timed = true; timed >= false; timed--) {
		timed_hits = hits.count;
		vector_for_each(event, events)
			if ((skid_plan_for(skid, *event).kind == KIND_TIME) == timed &&
			    (err = skid_correct(counts, *event, &(*event)->samples, catalog, skid,
						&hits, &by_object->account)))
				return err;
	}
	return reserve_objects(by_object, counts) &&
			       add_hits(by_object, &hits, timed_hits, by_period) &&
			       add_frames(by_object, counts, &hits, by_period) ?
		       NULL :
		       &error_no_memory;
}
