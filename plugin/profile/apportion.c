// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/apportion.h>

void apportioner_deinit(struct apportioner *apportioner)
{
	vector_deinit(&apportioner->portions);
	table_deinit(&apportioner->debts);
}

bool apportioner_offer(struct apportioner *apportioner, place_t place, u32 caller, double weight)
{
	struct debt wanted = { .key.place = place };
	struct debt *debt = table_get(&apportioner->debts, &wanted.key);

	return debt && vector_push(&apportioner->portions,
				   (struct portion){ place, caller, weight,
						     debt - apportioner->debts.items, 0 });
}

static void divide(struct apportioner *apportioner, u64 samples)
{
	struct debt *debts = apportioner->debts.items;
	u64 left = samples;
	double whole = 0;

	vector_for_each(portion, &apportioner->portions)
		whole += portion->weight;
	vector_for_each(portion, &apportioner->portions) {
		double due = portion->weight / whole * (double)samples;

		portion->samples = due < (double)left ? (u64)due : left;
		left -= portion->samples;
		debts[portion->debt].samples += due - (double)portion->samples;
	}
	while (left) {
		struct portion *creditor = apportioner->portions.items;
		/* More than one at a time only for counts too large for a double to hold. */
		u64 amount = left / apportioner->portions.count ?: 1;

		vector_for_each(portion, &apportioner->portions)
			if (debts[portion->debt].samples > debts[creditor->debt].samples)
				creditor = portion;
		creditor->samples += amount;
		debts[creditor->debt].samples -= (double)amount;
		left -= amount;
	}
}

bool apportioner_settle(struct apportioner *apportioner, const struct sample_count *row)
{
	u64 samples = row->samples, period = row->period;

	if (!apportioner->portions.count) {
		accumulate(&apportioner->stayed, samples);
		return vector_push(apportioner->hits,
				   (struct hit){ row->key.ip, row->key.command, row->key.caller,
						 samples, period });
	}
	accumulate(&apportioner->moved, samples);
	divide(apportioner, samples);
	vector_for_each(portion, &apportioner->portions) {
		if (!portion->samples)
			continue;

		u64 share =
			portion->samples >= samples ? period : period / samples * portion->samples;

		if (!vector_push(apportioner->hits,
				 (struct hit){ portion->place, row->key.command, portion->caller,
					       portion->samples, share }))
			return false;
		samples -= portion->samples;
		period -= share;
	}
	apportioner->portions.count = 0;
	return true;
}
