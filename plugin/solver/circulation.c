// SPDX-License-Identifier: GPL-2.0-only
/*
 * Minimises the sum of cost * flow - samples * log(flow). At the optimum the nodes have potentials
 * such that flow * price = samples on every arc, where the price is the cost plus the rise in
 * potential. Those are the equations of a primal-dual interior-point method, and each of its Newton
 * steps is one solution of a Laplacian.
 */
#include <math.h>

#include <profgen/solver/circulation.h>

#include "laplacian.h"

#define MAX_STEPS 200
#define TOLERANCE 1e-4
/* How much of the way to zero a flow or price may go in one step. */
#define MAX_FALL 0.9
/* At first each arc counts as having at least `loan` samples. A long step shrinks that by this. */
#define LOAN_DECAY 0.2

struct arc_state {
	double price, flow_change, price_change;
	u32 link;
};

struct solver {
	arc_vector *arcs;
	struct arc_state *states;
	double *potentials; /* their changes in this step */
	u32 nodes;
	double loan; /* keeps the steps long, by keeping every flow well away from 0 */
	struct laplacian laplacian;
};

static double target(const struct solver *solver, const struct arc *arc)
{
	return max(arc->samples, solver->loan);
}

static void find_direction(struct solver *solver)
{
	double *potentials = solver->potentials;
	struct arc_state *state = solver->states;

	memset(potentials, 0, solver->nodes * sizeof(*potentials));
	vector_for_each(arc, solver->arcs) {
		double wanted = target(solver, arc) / state->price;

		solver->laplacian.links.items[state->link].conductance += arc->flow / state->price;
		potentials[arc->to] += wanted;
		potentials[arc->from] -= wanted;
		state++;
	}
	laplacian_solve(&solver->laplacian, potentials);
	state = solver->states;
	vector_for_each(arc, solver->arcs) {
		state->price_change = potentials[arc->to] - potentials[arc->from];
		state->flow_change =
			(target(solver, arc) - arc->flow * state->price_change) / state->price -
			arc->flow;
		state++;
	}
}

/* Returns the largest relative change that a full step would make. */
static double take_step(struct solver *solver)
{
	double flow_fall = MAX_FALL, price_fall = MAX_FALL, change = 0;
	struct arc_state *state = solver->states;

	vector_for_each(arc, solver->arcs) {
		double flow = state->flow_change / arc->flow,
		       price = state->price_change / state->price;

		flow_fall = max(flow_fall, -flow);
		price_fall = max(price_fall, -price);
		change = isfinite(flow + price) ? max(change, fabs(flow)) : INFINITY;
		change = fabs(price) > change ? fabs(price) : change;
		state++;
	}
	state = solver->states;
	vector_for_each(arc, solver->arcs) {
		arc->flow += state->flow_change * MAX_FALL / flow_fall;
		state->price += state->price_change * MAX_FALL / price_fall;
		state++;
	}
	if (max(flow_fall, price_fall) < 2)
		solver->loan *= LOAN_DECAY;
	return change;
}

/* @job_size is the number of arcs before they were joined, which sets the time allowed. */
static bool solve_joined(arc_vector *arcs, u32 nodes, size_t job_size)
{
	struct arc_state *states __free = memory_calloc(arcs->count, sizeof(*states));
	double *potentials __free = memory_calloc(nodes, sizeof(*potentials));
	struct solver solver = { arcs, states, potentials, .nodes = nodes };
	struct arc_state *state = states;
	double fewest = INFINITY;
	bool solved = false;

	vector_for_each(arc, arcs) {
		solver.loan = max(solver.loan, arc->samples);
		fewest = min(fewest, arc->samples);
	}
	vector_for_each(arc, arcs) {
		state->link = laplacian_link(&solver.laplacian, arc->from, arc->to);
		state->price = arc->cost;
		arc->flow = solver.loan / arc->cost;
		state++;
	}
	laplacian_plan(&solver.laplacian, nodes, job_size);
	for (int step = 0; step < MAX_STEPS && !solved && !solver.laplacian.tangled; step++) {
		bool repaid = solver.loan <= fewest;

		find_direction(&solver);
		solved = take_step(&solver) < TOLERANCE && repaid;
	}
	laplacian_deinit(&solver.laplacian);
	return solved;
}

/* How the arcs pass through one node. */
struct passage {
	u32 ways_in, ways_out;
	struct arc *out; /* one of those */
	bool junction;	 /* a series ends at this node */
	u32 number;	 /* among the junctions */
};

/* Returns how many there are. Node 0 is one, or a network that is a ring would have none. */
static u32 find_junctions(struct passage *passages, arc_vector *arcs, u32 nodes)
{
	u32 junctions = 0;

	vector_for_each(arc, arcs) {
		passages[arc->to].ways_in++;
		passages[arc->from].ways_out++;
		passages[arc->from].out = arc;
	}
	for (u32 i = 0; i < nodes; i++) {
		passages[i].junction = !i || passages[i].ways_in != 1 || passages[i].ways_out != 1;
		passages[i].number = junctions;
		junctions += passages[i].junction;
	}
	return junctions;
}

static struct arc *next_in_series(const struct passage *passages, const struct arc *arc)
{
	return passages[arc->to].junction ? NULL : passages[arc->to].out;
}

static struct arc join(const struct passage *passages, const struct arc *first)
{
	struct arc joined = { .from = passages[first->from].number };

	for (const struct arc *arc = first; arc; arc = next_in_series(passages, arc)) {
		joined.to = passages[arc->to].number;
		joined.samples += arc->samples;
		joined.cost += arc->cost;
	}
	return joined;
}

static void set_flow(const struct passage *passages, struct arc *first, double flow)
{
	for (struct arc *arc = first; arc; arc = next_in_series(passages, arc))
		arc->flow = flow;
}

/*
 * Arcs in series carry one flow, so they act as one arc with all their samples and all their cost.
 * Joining them leaves a far smaller network with the same solution.
 */
bool circulation_solve(arc_vector *arcs, u32 nodes)
{
	struct passage *passages __free = memory_calloc(nodes, sizeof(*passages));
	u32 *firsts __free = memory_calloc(arcs->count, sizeof(*firsts)); /* of the joined ones */
	arc_vector joined __vector = {};
	u32 junctions = find_junctions(passages, arcs, nodes);

	vector_for_each(first, arcs) {
		if (!passages[first->from].junction)
			continue;

		struct arc series = join(passages, first);

		/* A series that ends where it began is a loop, and is solved alone. */
		if (series.from == series.to) {
			set_flow(passages, first, series.samples / series.cost);
		} else {
			vector_push(&joined, series);
			firsts[joined.count - 1] = first - arcs->items;
		}
	}
	if (joined.count && !solve_joined(&joined, junctions, arcs->count))
		return false;
	for (size_t i = 0; i < joined.count; i++)
		set_flow(passages, &arcs->items[firsts[i]], joined.items[i].flow);
	return true;
}
