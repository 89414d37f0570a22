// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "miss_guess.h"

/* How many passes with a history weigh as much as all those with the next shorter one. */
#define SHORTER_WEIGHT 4
/* A miss is just what a history fails to foretell, so the branch's overall habit counts too. */
#define OVERALL_WEIGHT 0.2
/* The passes to assume of a sort that was never seen. */
#define UNSEEN 0.05
#define LEAST_GUESS 1e-4
#define MOST_GUESS 0.95
/* Returns have a predictor of their own, which hardly ever fails. */
#define RETURN_GUESS 1e-3

static const u32 history_lengths[] = { 0, 2, 5 };

/* The passes of a conditional branch. Those that were taken either hit or are flagged. */
struct outcomes {
	double fell, hit, flagged;
};

struct history {
	struct {
		u64 hash;
	} key;
	struct outcomes outcomes;
};

typedef TABLE(struct history) history_table;

/* Lists the rows of the histories of @candidate, the shortest first. Returns how many. */
static int find_histories(history_table *table, u32 node, const struct candidate *candidate,
			  size_t older, u32 *rows)
{
	struct history wanted = { .key.hash = node };
	size_t count = 0;

	for (u32 length = 0; count < ARRAY_SIZE(history_lengths) && history_lengths[count] <= older;
	     count++) {
		while (length < history_lengths[count])
			wanted.key.hash = (wanted.key.hash + 1) * 0x9e3779b97f4a7c15 +
					  candidate[++length].edge;

		const struct history *history = table_get(table, &wanted.key);

		rows[count] = history - table->items;
	}
	return (int)count;
}

static void add_outcome(struct outcomes *outcomes, const struct branch_edge *edge,
			const struct candidate *candidate, double passes)
{
	double *sort = edge->falls_through ? &outcomes->fell :
		       candidate->flagged  ? &outcomes->flagged :
					     &outcomes->hit;

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a table with a row has items */
	*sort += passes * candidate->chance;
}

/* The outcomes after the longest history, filled in from the shorter ones where they are few. */
static struct outcomes blend(const history_table *table, const u32 *rows, int count,
			     const struct branch_edge *edge, const struct candidate *candidate)
{
	struct outcomes sum = { 1, UNSEEN, UNSEEN };

	for (int i = 0; i < count; i++) {
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a row implies items */
		struct outcomes seen = table->items[rows[i]].outcomes;
		double scale = i ? SHORTER_WEIGHT / (sum.fell + sum.hit + sum.flagged) : 1;

		sum = (struct outcomes){ sum.fell * scale + seen.fell, sum.hit * scale + seen.hit,
					 sum.flagged * scale + seen.flagged };
		/* A rare history would otherwise foretell the very pass that is being judged. */
		if (i)
			add_outcome(&sum, edge, candidate, -1);
	}
	sum.fell = max(sum.fell, UNSEEN);
	sum.hit = max(sum.hit, 0.0);
	return sum;
}

/*
 * A branch that is hard to predict misses both ways, and more on its rarer side. But it is foretold
 * to be taken no more often when it falls through than when it is taken.
 */
static double guess_by_flags(struct outcomes seen)
{
	double slack = seen.flagged / 3;
	double misses = seen.flagged * sqrt(sqrt((seen.hit + slack) / (seen.fell + slack)));

	return min(misses / (misses + seen.fell), seen.hit / (seen.hit + seen.flagged));
}

static double share_of(struct outcomes seen, const struct branch_edge *edge)
{
	double taken = seen.hit + seen.flagged;

	return (edge->falls_through ? seen.fell : taken) / (taken + seen.fell);
}

static void discount_stops(struct miss_fit *fit, const struct miss_sample *sample,
			   const struct candidate *candidate, struct outcomes seen)
{
	const struct branch_edge *edge = &fit->graph.edges.items[candidate->edge];
	double overall = (edge->passes + 0.5) / (fit->graph.nodes.items[edge->from].passes + 1);
	double chance = (1 - OVERALL_WEIGHT) * share_of(seen, edge) + OVERALL_WEIGHT * overall;

	for (u32 k = sample->first_stop; k < sample->first_stop + sample->stop_count; k++)
		if (fit->stops.items[k].first >= -candidate->distance)
			fit->stops.items[k].chance *= (float)chance;
}

static void count_outcomes(history_table *table, const struct miss_fit *fit,
			   const struct miss_sample *sample)
{
	size_t older = sample->count;
	struct candidates all = miss_candidates(fit, sample);

	vector_for_each(candidate, &all) {
		const struct branch_edge *edge = &fit->graph.edges.items[candidate->edge];
		u32 rows[ARRAY_SIZE(history_lengths)];

		older--;
		if (fit->graph.nodes.items[edge->from].kind != INSN_CONDITIONAL)
			continue;

		int count = find_histories(table, edge->from, candidate, older, rows);

		while (count--)
			add_outcome(&table->items[rows[count]].outcomes, edge, candidate,
				    (double)sample->row->samples);
	}
}

/* Moves the candidates that stay down to index @kept, which it advances. */
static void guess_sample(history_table *table, struct miss_fit *fit, struct miss_sample *sample,
			 bool has_flags, size_t *kept)
{
	size_t older = sample->count, first = *kept;
	struct candidates all = miss_candidates(fit, sample);

	vector_for_each(candidate, &all) {
		const struct branch_edge *edge = &fit->graph.edges.items[candidate->edge];
		const struct branch_node *node = &fit->graph.nodes.items[edge->from];
		double guess = RETURN_GUESS;

		older--;
		if (candidate->flagged) {
			guess = 1;
		} else if (has_flags && !edge->falls_through) {
			continue;
		} else if (node->kind == INSN_CONDITIONAL) {
			u32 rows[ARRAY_SIZE(history_lengths)];
			int count = find_histories(table, edge->from, candidate, older, rows);
			struct outcomes seen = blend(table, rows, count, edge, candidate);

			guess = has_flags ? guess_by_flags(seen) : 1 - share_of(seen, edge);
			if (!candidate->chance && candidate->distance < 0)
				discount_stops(fit, sample, candidate, seen);
		} else if (node->kind != INSN_RETURN) {
			guess = 1 - edge->passes / (node->passes + UNSEEN);
		}
		candidate->chance = (float)max(LEAST_GUESS, min(guess, MOST_GUESS));
		fit->candidates.items[(*kept)++] = *candidate;
	}
	sample->first = first;
	sample->count = *kept - first;
}

void miss_guess(struct miss_fit *fit, bool has_flags)
{
	history_table table __table = {};
	size_t kept = 0;

	vector_for_each(sample, &fit->samples)
		count_outcomes(&table, fit, sample);
	vector_for_each(sample, &fit->samples)
		guess_sample(&table, fit, sample, has_flags, &kept);
	fit->candidates.count = kept;
}
