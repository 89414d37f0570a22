// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/portion.h>

void portions_deinit(struct portions *portions)
{
	vector_for_each(portion, &portions->all) {
		vector_deinit(&portion->branches);
		vector_deinit(&portion->contexts);
		vector_deinit(&portion->hits);
		vector_deinit(&portion->passages);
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

static bool deal_event(struct portions *portions, const struct event *event)
{
	table_for_each(row, &event->branches) {
		struct portion *from = portion_at(portions, row->key.source);
		struct portion *to = portion_at(portions, row->key.target);

		if ((from && !vector_push(&from->branches, row)) ||
		    (to && to != from && !vector_push(&to->branches, row)))
			return false;
	}
	table_for_each(row, &event->contexts) {
		struct portion *portion = portion_at(portions, row->key.source ?: row->key.target);

		if (portion && !vector_push(&portion->contexts, row))
			return false;
	}
	return true;
}

bool portions_deal_branches(struct portions *portions, const struct counts *counts,
			    const event_vector *events)
{
	if (!add_portions(portions, counts))
		return false;
	vector_for_each(event, events)
		if (!deal_event(portions, *event))
			return false;
	return true;
}

static bool deal_passages(struct portions *portions, const struct counts *counts,
			  const hit_vector *hits)
{
	u64 *beneath __free = calloc(counts->frames.count + 1, sizeof(*beneath));

	if (!beneath)
		return false;
	vector_for_each(hit, hits)
		accumulate(&beneath[hit->caller], hit->samples);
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

static bool deal_hits(struct portions *portions, const hit_vector *hits)
{
	u64 samples = 0;

	vector_for_each(hit, hits) {
		struct portion *portion = portion_at(portions, hit->ip);

		samples += hit->samples;
		if (portion && !vector_push(&portion->hits, *hit))
			return false;
	}
	vector_for_each(portion, &portions->all) {
		portion->hits_elsewhere = samples;
		vector_for_each(hit, &portion->hits)
			portion->hits_elsewhere -= hit->samples;
	}
	return true;
}

struct error *portions_deal_hits(struct portions *portions, struct counts *counts,
				 const event_vector *events, struct catalog *catalog,
				 const struct skid_settings *skid)
{
	hit_vector hits __vector = {};
	struct error *err;

	vector_for_each(event, events)
		if ((err = skid_correct(counts, *event, &(*event)->samples, catalog, skid, &hits,
					&portions->account)))
			return err;
	return add_portions(portions, counts) && deal_hits(portions, &hits) &&
			       deal_passages(portions, counts, &hits) ?
		       NULL :
		       &error_no_memory;
}
