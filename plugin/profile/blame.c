// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/blame.h>

#define ROUNDS 30
/* How many blamed samples it takes for a branch's own record to weigh as much as the guess. */
#define PRIOR_SAMPLES 20
/* The misses to assume for a branch that was never seen to miss when taken. */
#define UNSEEN_MISSES 0.05
/* Keeps every weight above 0, so that a sample with one unlikely suspect still has one. */
#define FLOOR 1e-9

void blame_deinit(struct blame *blame)
{
	table_deinit(&blame->culprits);
	vector_deinit(&blame->suspects);
	vector_deinit(&blame->inquiries);
}

bool blame_open(struct blame *blame, const struct sample_count *row)
{
	return vector_push(&blame->inquiries,
			   (struct inquiry){ .row = row, .first = blame->suspects.count });
}

bool blame_suspect(struct blame *blame, struct culprit_key key, size_t distance, double chance,
		   double exposure)
{
	struct culprit *culprit = table_get(&blame->culprits, &key);

	if (!culprit)
		return false;

	culprit->exposure += exposure;
	if (distance >= MAX_SKID)
		return true;
	vector_last(&blame->inquiries)->count++;
	return vector_push(&blame->suspects, (struct suspect){ culprit - blame->culprits.items,
							       distance, (float)chance });
}

static void share_out(struct blame *blame)
{
	double skid[MAX_SKID] = {}, samples = 0;

	table_for_each(culprit, &blame->culprits)
		culprit->blamed = 0;
	vector_for_each(inquiry, &blame->inquiries) {
		const struct suspect *suspects = blame->suspects.items;
		size_t end = inquiry->first + inquiry->count;
		double sum = 0;

		for (size_t i = inquiry->first; i < end; i++)
			sum += blame_weight(blame, &suspects[i]);
		for (size_t i = inquiry->first; i < end; i++) {
			double share = blame_weight(blame, &suspects[i]) / sum *
				       (double)inquiry->row->samples;

			blame->culprits.items[suspects[i].culprit].blamed += share;
			skid[suspects[i].distance] += share;
			samples += share;
		}
	}
	for (int i = 0; i < MAX_SKID; i++)
		blame->skid[i] = skid[i] / (samples + FLOOR) + FLOOR;
}

/*
 * The paths hardly tell a fall-through that missed from one that was on the way. But a branch that
 * is hard to predict misses both ways, and its misses when taken are on record.
 */
static double guess_miss_rate(const struct blame *blame, const struct culprit *culprit)
{
	struct culprit_key key = { culprit->key.place, CHARGE_FLAGGED };
	const struct culprit *taken = table_find(&blame->culprits, &key);
	double misses = taken ? taken->exposure : 0;

	return (misses + UNSEEN_MISSES) / (misses + culprit->exposure + 2);
}

static void judge_culprits(struct blame *blame)
{
	double blamed = 1, exposure = 1;

	table_for_each(culprit, &blame->culprits) {
		if (culprit->key.charge == CHARGE_FLAGGED) {
			blamed += culprit->blamed;
			exposure += culprit->exposure;
		}
	}

	/* The samples that each certain miss on a path accounts for. */
	double yield = blamed / exposure;

	table_for_each(culprit, &blame->culprits) {
		if (culprit->key.charge == CHARGE_FLAGGED)
			culprit->proneness = 1;
		else if (culprit->exposure > 0)
			culprit->proneness = (culprit->blamed + PRIOR_SAMPLES) /
					     (culprit->exposure * yield +
					      PRIOR_SAMPLES / guess_miss_rate(blame, culprit));
		else
			culprit->proneness = culprit->blamed + UNSEEN_MISSES;
	}
}

void blame_learn(struct blame *blame)
{
	/* Where the samples cannot tell, the nearer branch is the likelier. */
	for (int i = 0; i < MAX_SKID; i++)
		blame->skid[i] = 1.0 / (10 + i);
	table_for_each(culprit, &blame->culprits)
		culprit->proneness =
			culprit->key.charge == CHARGE_FLAGGED ? 1 : guess_miss_rate(blame, culprit);
	for (int round = 0; round < ROUNDS; round++) {
		share_out(blame);
		judge_culprits(blame);
	}
}
