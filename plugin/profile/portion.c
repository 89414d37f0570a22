// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/periods.h>
#include <profgen/portion.h>

void portions_deinit(struct portions *portions)
{
	vector_for_each(portion, &portions->all) {
		vector_deinit(&portion->branches);
		vector_deinit(&portion->contexts);
		vector_deinit(&portion->hits);
		vector_deinit(&portion->passages);
		vector_deinit(&portion->branch_weights);
		vector_deinit(&portion->context_weights);
	}
	vector_deinit(&portions->all);
	account_deinit(&portions->account);
}

static bool add_portions(struct portions *portions, const struct counts *counts)
{
	while (portions->all.count < (portions->only ? 1 : counts->objects.count))
		if (!vector_push(&portions->all, (struct portion){}))
			return false;
	return true;
}

/* NULL if nobody wants it. */
static struct portion *portion_at(const struct portions *portions, place_t place)
{
	if (portions->only)
		return subject_holds(portions->only, place) ? portions->all.items : NULL;
	return place ? &portions->all.items[place_object(place)] : NULL;
}

/* The periods of several events are added as they are, like their columns in a view. */
static bool choose_periods(struct portions *portions, const event_vector *events, bool of_branches)
{
	bool vary = false;

	vector_for_each(event, events)
		if (!portions->ignore_periods && !(*event)->periods_ignored)
			vary |= of_branches ? periods_are_spelt_out(*event) :
					      periods_of_samples_vary(*event);
	if (vary)
		account_note(&portions->account, "the periods vary, so each sample weighs its own");
	return vary;
}

static bool deal_branch(struct portion *portion, const struct event *event,
			const struct branch_count *row, bool by_period)
{
	return !portion || (vector_push(&portion->branches, row) &&
			    (!by_period ||
			     vector_push(&portion->branch_weights, periods_of_branch(event, row))));
}

static bool deal_event(struct portions *portions, const struct event *event, bool by_period)
{
	table_for_each(row, &event->branches) {
		struct portion *from = portion_at(portions, row->key.source);
		struct portion *to = portion_at(portions, row->key.target);

		if (!deal_branch(from, event, row, by_period) ||
		    (to != from && !deal_branch(to, event, row, by_period)))
			return false;
	}
	table_for_each(row, &event->contexts) {
		struct portion *portion = portion_at(portions, row->key.source ?: row->key.target);

		if (portion && (!vector_push(&portion->contexts, row) ||
				(by_period && !vector_push(&portion->context_weights,
							   periods_of_context(event, row)))))
			return false;
	}
	return true;
}

/* A stack's period counts for each of its entries, so the sum can be more than a word holds. */
static void measure_branches(struct portion *portion)
{
	u64 entries = 0, weight = UINT64_MAX;
	int shift = -1;

	vector_for_each(row, &portion->branches)
		accumulate(&entries, (*row)->count);
	while (weight > INT64_MAX) {
		shift++;
		weight = 0;
		vector_for_each(row, &portion->branch_weights)
			accumulate(&weight, row->all >> shift);
	}
	vector_for_each(row, &portion->branch_weights)
		*row = (struct branch_weight){ row->all >> shift, row->mispredicted >> shift };
	vector_for_each(row, &portion->context_weights)
		*row >>= shift;
	portion->sample_weight = weight ? (double)weight / (double)entries : 0;
}

bool portions_deal_branches(struct portions *portions, const struct counts *counts,
			    const event_vector *events)
{
	bool by_period = choose_periods(portions, events, true);

	if (!add_portions(portions, counts))
		return false;
	vector_for_each(event, events)
		if (!deal_event(portions, *event, by_period))
			return false;
	vector_for_each(portion, &portions->all)
		measure_branches(portion);
	return true;
}

static bool deal_passages(struct portions *portions, const struct counts *counts,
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
		struct portion *portion = portion_at(portions, frame->place);

		accumulate(&beneath[frame->caller], beneath[number]);
		if (portion && beneath[number] && frame->caller &&
		    !vector_push(&portion->passages, (struct passage){ number, beneath[number] }))
			return false;
	}
	return true;
}

static bool deal_hits(struct portions *portions, const hit_vector *hits, size_t timed,
		      bool by_period)
{
	u64 all = 0;

	vector_for_each(hit, hits) {
		struct portion *portion = portion_at(portions, hit->ip);

		all += hit->samples;
		if (!portion)
			continue;
		if (!vector_push(&portion->hits, *hit))
			return false;
		portion->timed_hits += hit < hits->items + timed;
	}
	vector_for_each(portion, &portions->all) {
		u64 samples = 0, periods = 0;

		vector_for_each(hit, &portion->hits) {
			samples += hit->samples;
			accumulate(&periods, hit->period);
		}
		portion->hits_elsewhere = all - samples;
		if (by_period && periods)
			portion->sample_weight = (double)periods / (double)samples;
	}
	return true;
}

struct error *portions_deal_hits(struct portions *portions, struct counts *counts,
				 const event_vector *events, struct catalog *catalog,
				 const struct skid_settings *skid)
{
	bool by_period = choose_periods(portions, events, false);
	hit_vector hits __vector = {};
	size_t timed_hits = 0;
	struct error *err;

	for (int timed = true; timed >= false; timed--) {
		timed_hits = hits.count;
		vector_for_each(event, events)
			if ((skid_plan_for(skid, *event).kind == KIND_TIME) == timed &&
			    (err = skid_correct(counts, *event, &(*event)->samples, catalog, skid,
						&hits, &portions->account)))
				return err;
	}
	return add_portions(portions, counts) &&
			       deal_hits(portions, &hits, timed_hits, by_period) &&
			       deal_passages(portions, counts, &hits, by_period) ?
		       NULL :
		       &error_no_memory;
}
