// SPDX-License-Identifier: GPL-2.0-only
#include "apportion.h"

void apportioner_deinit(struct apportioner *apportioner)
{
	vector_deinit(&apportioner->offers);
	table_deinit(&apportioner->remainders);
}

void apportioner_offer(struct apportioner *apportioner, place_t place, u32 caller, double weight)
{
	struct remainder wanted = { .key.place = place };
	struct remainder *remainder = table_get(&apportioner->remainders, &wanted.key);

	vector_push(&apportioner->offers,
		    (struct offer){ place, caller, weight,
				    remainder - apportioner->remainders.items, 0 });
}

bool apportioner_is_split(struct apportioner *apportioner)
{
	struct remainder *remainders = apportioner->remainders.items;
	double whole = 0, most = 0;

	vector_for_each(offer, &apportioner->offers) {
		whole += offer->weight;
		remainders[offer->remainder].offered += offer->weight;
	}
	vector_for_each(offer, &apportioner->offers) {
		most = max(most, remainders[offer->remainder].offered);
		remainders[offer->remainder].offered = 0;
	}
	return most < whole / 2;
}

static void divide(struct apportioner *apportioner, u64 samples)
{
	struct remainder *remainders = apportioner->remainders.items;
	u64 left = samples;
	double whole = 0;

	vector_for_each(offer, &apportioner->offers)
		whole += offer->weight;
	vector_for_each(offer, &apportioner->offers) {
		double due = offer->weight / whole * (double)samples;

		offer->samples = due < (double)left ? (u64)due : left;
		left -= offer->samples;
		remainders[offer->remainder].samples += due - (double)offer->samples;
	}
	while (left) {
		struct offer *largest = apportioner->offers.items;
		/* More than one at a time only for counts too large for a double to hold. */
		u64 amount = left / apportioner->offers.count ?: 1;

		vector_for_each(offer, &apportioner->offers)
			if (remainders[offer->remainder].samples >
			    remainders[largest->remainder].samples)
				largest = offer;
		largest->samples += amount;
		remainders[largest->remainder].samples -= (double)amount;
		left -= amount;
	}
}

void apportioner_settle(struct apportioner *apportioner, const struct sample_count *row)
{
	u64 samples = row->samples, period = row->period;

	if (!apportioner->offers.count) {
		accumulate(&apportioner->stayed, samples);
		vector_push(apportioner->hits,
			    (struct hit){ row->key.ip, row->key.command, row->key.caller,
					  row->key.thread, samples, period });
		return;
	}
	accumulate(&apportioner->moved, samples);
	divide(apportioner, samples);
	vector_for_each(offer, &apportioner->offers) {
		if (!offer->samples)
			continue;

		u64 share = offer->samples >= samples ? period : period / samples * offer->samples;

		vector_push(apportioner->hits,
			    (struct hit){ offer->place, row->key.command, offer->caller,
					  row->key.thread, offer->samples, share });
		samples -= offer->samples;
		period -= share;
	}
	apportioner->offers.count = 0;
}
