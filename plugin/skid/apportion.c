// SPDX-License-Identifier: GPL-2.0-only
#include "apportion.h"

void apportioner_deinit(struct apportioner *apportioner)
{
	vector_deinit(&apportioner->offers);
	table_deinit(&apportioner->debts);
}

bool apportioner_offer(struct apportioner *apportioner, place_t place, u32 caller, double weight)
{
	struct debt wanted = { .key.place = place };
	struct debt *debt = table_get(&apportioner->debts, &wanted.key);

	return debt && vector_push(&apportioner->offers,
				   (struct offer){ place, caller, weight,
						   debt - apportioner->debts.items, 0 });
}

bool apportioner_is_split(struct apportioner *apportioner)
{
	struct debt *debts = apportioner->debts.items;
	double whole = 0, most = 0;

	vector_for_each(offer, &apportioner->offers) {
		whole += offer->weight;
		debts[offer->debt].offered += offer->weight;
	}
	vector_for_each(offer, &apportioner->offers) {
		most = max(most, debts[offer->debt].offered);
		debts[offer->debt].offered = 0;
	}
	return most < whole / 2;
}

static void divide(struct apportioner *apportioner, u64 samples)
{
	struct debt *debts = apportioner->debts.items;
	u64 left = samples;
	double whole = 0;

	vector_for_each(offer, &apportioner->offers)
		whole += offer->weight;
	vector_for_each(offer, &apportioner->offers) {
		double due = offer->weight / whole * (double)samples;

		offer->samples = due < (double)left ? (u64)due : left;
		left -= offer->samples;
		debts[offer->debt].samples += due - (double)offer->samples;
	}
	while (left) {
		struct offer *creditor = apportioner->offers.items;
		/* More than one at a time only for counts too large for a double to hold. */
		u64 amount = left / apportioner->offers.count ?: 1;

		vector_for_each(offer, &apportioner->offers)
			if (debts[offer->debt].samples > debts[creditor->debt].samples)
				creditor = offer;
		creditor->samples += amount;
		debts[creditor->debt].samples -= (double)amount;
		left -= amount;
	}
}

bool apportioner_settle(struct apportioner *apportioner, const struct sample_count *row)
{
	u64 samples = row->samples, period = row->period;

	if (!apportioner->offers.count) {
		accumulate(&apportioner->stayed, samples);
		return vector_push(apportioner->hits,
				   (struct hit){ row->key.ip, row->key.command, row->key.caller,
						 samples, period });
	}
	accumulate(&apportioner->moved, samples);
	divide(apportioner, samples);
	vector_for_each(offer, &apportioner->offers) {
		if (!offer->samples)
			continue;

		u64 share = offer->samples >= samples ? period : period / samples * offer->samples;

		if (!vector_push(apportioner->hits,
				 (struct hit){ offer->place, row->key.command, offer->caller,
					       offer->samples, share }))
			return false;
		samples -= offer->samples;
		period -= share;
	}
	apportioner->offers.count = 0;
	return true;
}
