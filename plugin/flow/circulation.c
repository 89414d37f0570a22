// SPDX-License-Identifier: GPL-2.0-only
/*
 * Minimises the sum of cost * flow - samples * log(flow). At the optimum the nodes have potentials
 * such that flow * price = samples on every arc, where the price is the cost plus the rise in
 * potential. Those are the equations of a primal-dual interior-point method, and each of its Newton
 * steps is one solution of a Laplacian.
 */
#include <math.h>

#include "circulation.h"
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

bool circulation_solve(arc_vector *arcs, u32 nodes, size_t job_size)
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
