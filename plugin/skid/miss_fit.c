// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/skid/miss_fit.h>

#define PATH_ROUNDS 16
#define GRAPH_ROUNDS 30
/* How many samples it takes for an edge's own record to weigh as much as the guess. */
#define PRIOR_SAMPLES 50
/* The misses that no guess foresees are taken at first to be this many a pass, and then fewer. */
#define FIRST_BASE 0.02
#define USUAL_BASE 0.001
#define USUAL_BASE_OF_GUESS 0.15
/* Samples show only the passes near a miss, so a count of them is always short. */
#define UNSEEN_PASSES 1.2
/* How many branches the flow out of a miss is followed for. */
#define SWEEPS 12
/* Without paths, the samples to assume for an edge that has none. */
#define UNSEEN_SAMPLES 0.05
/* Stands for the routes that no path showed. */
#define LEAST_ROUTE 1e-3
/* Keeps every delay possible. */
#define FLOOR 1e-9

/* What is learnt of one edge. A pass that is not flagged misses with `scale` * guess + `base`. */
struct rate {
	double scale, base;
	double guess, guesses; /* the mean over its candidates, and how many those are */
	struct observed {
		double samples, by_base, flagged_samples;
		/*
		 * Two counts of its passes, in units of samples. Sampling picks misses fairly, and
		 * so also the runs from one miss to the next: these are seen from their ends, on
		 * the paths, or followed from their starts, in the graph. Either may be cut short.
		 */
		double before, guessed_before, after;
	} observed;
};

struct learner {
	struct miss_fit *fit;
	bool on_paths;
	struct rate *rates;
	double *misses, *weights; /* of the candidates of the sample in hand */
	double *flows;		  /* two for each node */
	double skid_below[MAX_SKID + 1];
	/* For the next histograms. The first holds differences, as a stop adds to a whole range. */
	double skid_steps[MAX_SKID + 1], run_on[ROUTE_BINS + 1];
};

void miss_fit_deinit(struct miss_fit *fit)
{
	branch_graph_deinit(&fit->graph);
	vector_deinit(&fit->samples);
	vector_deinit(&fit->candidates);
	vector_deinit(&fit->stops);
}

void miss_fit_open(struct miss_fit *fit, const struct sample_count *row)
{
	vector_push(&fit->samples,
		    (struct miss_sample){ row, fit->candidates.count, 0, fit->stops.count, 0 });
}

void miss_fit_add_candidate(struct miss_fit *fit, struct candidate candidate)
{
	vector_last(&fit->samples)->count++;
	vector_push(&fit->candidates, candidate);
}

void miss_fit_add_stop(struct miss_fit *fit, struct stop stop)
{
	vector_last(&fit->samples)->stop_count++;
	vector_push(&fit->stops, stop);
}

static int clamp_skid(int distance)
{
	return max(0, min(distance, MAX_SKID));
}

static double miss_chance(const struct learner *learner, const struct rate *rate, double guess)
{
	double chance = rate->scale * guess + rate->base;

	return learner->on_paths ? min(chance, 1.0) : chance;
}

/* The chance of @stop and of the IP after it. Adds @scale times its parts to @run_on, if any. */
static double stop_chance(const struct miss_fit *fit, const struct stop *stop, double *run_on,
			  double scale)
{
	bool at_ip = stop->route == AT_IP;
	double sum = 0;

	for (int i = at_ip ? ROUTE_BINS : 0; i < ROUTE_BINS + at_ip; i++) {
		double part = stop->chance * fit->run_on[i];

		if (!at_ip)
			part *= (fit->graph.routes.items[stop->route].chance[i] + LEAST_ROUTE) /
				ROUTE_BIN_WIDTH;
		if (run_on)
			run_on[i] += scale * part;
		sum += part;
	}
	return sum;
}

/* Sets `misses` and `weights`, and returns the sum of the latter. */
static double weigh(struct learner *learner, const struct miss_sample *sample, double *chances,
		    double *sums)
{
	const struct miss_fit *fit = learner->fit;
	const struct candidate *all = miss_candidates(fit, sample).items;
	const double *below = learner->skid_below;
	double whole = 0;

	for (u32 i = 0; i < sample->count; i++) {
		learner->weights[i] = 0;
		learner->misses[i] =
			all[i].flagged ?
				1 :
				miss_chance(learner, &learner->rates[all[i].edge], all[i].chance);
	}
	for (u32 k = 0; k < sample->stop_count; k++) {
		const struct stop stop = fit->stops.items[sample->first_stop + k];
		double chance = stop_chance(fit, &stop, NULL, 0), sum = 0;

		for (u32 i = 0; i < sample->count && all[i].distance + stop.first < MAX_SKID; i++) {
			double weight = learner->misses[i] *
					(below[clamp_skid(all[i].distance + stop.end)] -
					 below[clamp_skid(all[i].distance + stop.first)]);

			learner->weights[i] += weight * chance;
			sum += weight;
		}
		chances[k] = chance;
		sums[k] = sum;
		whole += sum * chance;
	}
	return whole;
}

static void observe_sample(struct learner *learner, const struct miss_sample *sample)
{
	const struct miss_fit *fit = learner->fit;
	const struct candidate *all = miss_candidates(fit, sample).items;
	double chances[MAX_STOPS], sums[MAX_STOPS];
	double whole = weigh(learner, sample, chances, sums);

	if (whole <= 0)
		return;

	double scale = (double)sample->row->samples / whole;
	double in_run = 0; /* the samples whose miss is newer, with no other miss in between */

	for (u32 k = 0; k < sample->stop_count; k++) {
		const struct stop stop = fit->stops.items[sample->first_stop + k];

		stop_chance(fit, &stop, learner->run_on, scale * sums[k]);
		for (u32 i = 0; i < sample->count && all[i].distance + stop.first < MAX_SKID; i++) {
			double step = learner->misses[i] * chances[k] * scale;

			learner->skid_steps[clamp_skid(all[i].distance + stop.first)] += step;
			learner->skid_steps[clamp_skid(all[i].distance + stop.end)] -= step;
		}
	}
	for (u32 i = 0; i < sample->count; i++) {
		struct rate *rate = &learner->rates[all[i].edge];
		double share = learner->weights[i] * scale;

		if (all[i].flagged) {
			rate->observed.flagged_samples += share;
		} else {
			rate->observed.samples += share;
			if (learner->on_paths) {
				rate->observed.by_base +=
					share * rate->base /
					(rate->scale * all[i].chance + rate->base);
				rate->observed.before += in_run;
				rate->observed.guessed_before += in_run * all[i].chance;
			}
		}
		in_run = in_run * (1 - learner->misses[i]) + share;
	}
}

static void follow_misses(struct learner *learner)
{
	const struct branch_graph *graph = &learner->fit->graph;
	double *now = learner->flows, *next = now + graph->nodes.count;

	memset(now, 0, graph->nodes.count * sizeof(*now));
	for (size_t i = 0; i < graph->edges.count; i++)
		now[graph->edges.items[i].to] += learner->rates[i].observed.samples +
						 learner->rates[i].observed.flagged_samples;
	for (int sweep = 0; sweep < SWEEPS; sweep++) {
		memset(next, 0, graph->nodes.count * sizeof(*next));
		table_for_each(edge, &graph->edges) {
			struct rate *rate = &learner->rates[edge - graph->edges.items];

			if (edge->passes <= edge->flagged)
				continue;

			double flow = now[edge->from] * (edge->passes - edge->flagged) /
				      graph->nodes.items[edge->from].passes;

			rate->observed.after += flow;
			next[edge->to] += flow * (1 - miss_chance(learner, rate, rate->guess));
		}
		memcpy(now, next, graph->nodes.count * sizeof(*now));
	}
}

static double usual_base(const struct rate *rate)
{
	return USUAL_BASE + USUAL_BASE_OF_GUESS * rate->guess;
}

static void update_rate(struct rate *rate)
{
	const struct observed *observed = &rate->observed;
	double passes = max(observed->before, observed->after);
	double guessed = observed->guessed_before + (passes - observed->before) * rate->guess;

	rate->scale =
		(observed->samples - observed->by_base + PRIOR_SAMPLES) / (guessed + PRIOR_SAMPLES);
	rate->base = (observed->by_base + 1) / (passes * UNSEEN_PASSES + 1 / usual_base(rate));
}

static void normalize(double *histogram, const double *sums, size_t count)
{
	double whole = FLOOR;

	for (size_t i = 0; i < count; i++)
		whole += max(sums[i], 0.0);
	for (size_t i = 0; i < count; i++)
		histogram[i] = max(sums[i], 0.0) / whole + FLOOR;
}

static void start_round(struct learner *learner)
{
	for (size_t i = 0; i < learner->fit->graph.edges.count; i++)
		learner->rates[i].observed = (struct observed){};
	memset(learner->skid_steps, 0, sizeof(learner->skid_steps));
	memset(learner->run_on, 0, sizeof(learner->run_on));
	for (int i = 0; i < MAX_SKID; i++)
		learner->skid_below[i + 1] = learner->skid_below[i] + learner->fit->skid[i];
}

static void finish_round(struct learner *learner)
{
	struct miss_fit *fit = learner->fit;
	double sum = 0;

	for (int i = 0; i < MAX_SKID; i++) {
		sum += learner->skid_steps[i];
		fit->skid[i] *= sum;
	}
	normalize(fit->skid, fit->skid, MAX_SKID);
	normalize(fit->run_on, learner->run_on, ARRAY_SIZE(fit->run_on));
	if (learner->on_paths)
		follow_misses(learner);
	for (struct rate *rate = learner->rates; rate < learner->rates + fit->graph.edges.count;
	     rate++) {
		if (!learner->on_paths)
			rate->scale = rate->observed.samples + UNSEEN_SAMPLES;
		else if (rate->guesses > 0)
			update_rate(rate);
	}
}

static void start_learning(struct learner *learner)
{
	struct miss_fit *fit = learner->fit;

	/* Where the samples cannot tell, the shorter delay is the likelier. */
	for (int i = 0; i < MAX_SKID; i++)
		fit->skid[i] = 1.0 / (10 + i);
	for (int i = 0; i <= ROUTE_BINS; i++)
		fit->run_on[i] = 1.0 / (2 + i);
	vector_for_each(sample, &fit->samples) {
		struct candidates all = miss_candidates(fit, sample);

		vector_for_each(candidate, &all) {
			double weight = candidate->flagged ? 0 : (double)sample->row->samples;

			learner->rates[candidate->edge].guess += weight * candidate->chance;
			learner->rates[candidate->edge].guesses += weight;
		}
	}
	for (struct rate *rate = learner->rates; rate < learner->rates + fit->graph.edges.count;
	     rate++) {
		rate->scale = 1;
		if (learner->on_paths && rate->guesses > 0) {
			rate->guess /= rate->guesses;
			rate->base = FIRST_BASE + usual_base(rate);
		}
	}
}

void miss_fit_learn(struct miss_fit *fit, bool on_paths)
{
	size_t most = 0;

	vector_for_each(sample, &fit->samples)
		most = max(most, (size_t)sample->count);
	if (!most)
		return;

	struct rate *rates __free = memory_calloc(fit->graph.edges.count, sizeof(*rates));
	double *room __free = memory_calloc(2 * (most + fit->graph.nodes.count), sizeof(*room));
	double chances[MAX_STOPS], sums[MAX_STOPS];

	branch_graph_find_routes(&fit->graph);

	struct learner learner = { .fit = fit,
				   .on_paths = on_paths,
				   .rates = rates,
				   .misses = room,
				   .weights = room + most,
				   .flows = room + 2 * most };

	start_learning(&learner);
	for (int round = 0; round < (on_paths ? PATH_ROUNDS : GRAPH_ROUNDS); round++) {
		start_round(&learner);
		vector_for_each(sample, &fit->samples)
			observe_sample(&learner, sample);
		finish_round(&learner);
	}
	start_round(&learner);
	vector_for_each(sample, &fit->samples) {
		double whole = weigh(&learner, sample, chances, sums);

		for (u32 i = 0; i < sample->count; i++)
			fit->candidates.items[sample->first + i].chance =
				whole > 0 ? (float)(learner.weights[i] / whole) : 0;
	}
}
