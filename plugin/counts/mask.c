// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/counts/counts_order.h>
#include <profgen/counts/mask.h>

struct sample_key mask_key(const struct counts *counts, struct sample_key key, unsigned int needs)
{
	if (!(needs & NEED_NAMES))
		key.command = NULL;
	if (!(needs & NEED_THREADS))
		key.thread = 0;
	if (!(needs & NEED_CALLERS))
		key.caller = 0;
	if (!(needs & (NEED_PATH | NEED_LAST_BRANCH)))
		key.path = 0;
	while (!(needs & NEED_PATH) && key.path && counts_path(counts, key.path)->newer)
		key.path = counts_path(counts, key.path)->newer;
	return key;
}

const sample_table *mask_samples(const struct counts *counts, const sample_table *samples,
				 unsigned int needs, sample_table *spare)
{
	bool changes = false;

	table_for_each(row, samples) {
		struct sample_key key = mask_key(counts, row->key, needs);

		changes |= memcmp(&key, &row->key, sizeof(key)) != 0;
	}
	if (!changes)
		return samples;
	table_for_each(row, samples) {
		struct sample_key key = mask_key(counts, row->key, needs);

		sample_table_add(spare, &key, row->samples, row->period);
	}
	table_sort(spare, sample_order);
	return spare;
}

static void reach_name(struct reachable *reachable, const struct counts *counts, place_t place)
{
	const struct host_name *name = counts_name(counts, place);

	if (name)
		reachable->names[name - counts->names.items] = true;
}

static void reach_frames(struct reachable *reachable, const struct counts *counts, u32 number)
{
	while (number && !reachable->frames[number]) {
		const struct frame_key *frame = counts_frame(counts, number);

		reachable->frames[number] = true;
		reach_name(reachable, counts, frame_site(frame));
		number = frame->caller;
	}
}

void reachable_init(struct reachable *reachable, const struct counts *counts, struct mask mask)
{
	reachable->frames = memory_calloc(counts->frames.count + 1, sizeof(bool));
	reachable->paths = memory_calloc(counts->paths.count + 1, sizeof(bool));
	reachable->names = memory_calloc(counts->names.count + 1, sizeof(bool));
	vector_for_each(event, &counts->events) {
		unsigned int needs = mask.needs(mask.owner, *event);

		/* A selection's keys are among these. */
		table_for_each(row, &(*event)->samples) {
			struct sample_key key = mask_key(counts, row->key, needs);

			reach_frames(reachable, counts, key.caller);
			for (u32 at = key.path; at && !reachable->paths[at];
			     at = counts_path(counts, at)->newer)
				reachable->paths[at] = true;
			if (needs & NEED_NAMES)
				reach_name(reachable, counts, key.ip);
		}
		if (needs & NEED_CONTEXTS)
			table_for_each(row, &(*event)->contexts)
				reach_frames(reachable, counts, row->key.caller);
	}
}

void reachable_deinit(struct reachable *reachable)
{
	free(reachable->frames);
	free(reachable->paths);
	free(reachable->names);
}
