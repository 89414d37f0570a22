/* SPDX-License-Identifier: GPL-2.0-only */
/* The branches of one binary that cost most. It joins an event for runs with one for misses. */
#ifndef PROFGEN_BRANCH_MODEL_H
#define PROFGEN_BRANCH_MODEL_H

#include <profgen/jobs/request.h>
#include <profgen/models/branch_costs.h>

enum miss_origin {
	MISSES_UNMEASURED,
	MISSES_BY_EVENT,
	MISSES_BY_SPE,
	MISSES_BY_FLAGS, /* of taken branches only; those of the others are inferred */
};

enum run_unit {
	RUNS_UNMEASURED,
	RUNS_RELATIVE,
	RUNS_ABSOLUTE,
};

enum advised_compiler {
	COMPILER_CLANG,
	COMPILER_GCC,
	COMPILER_RUSTC,
	COMPILERS
};

struct branch_view {
	branch_cost_table costs; /* the worst first; only for iterating */
	size_t listed;
	double misses; /* of all */
	enum miss_origin miss_origin;
	enum run_unit run_unit;
	bool has_rates; /* runs and misses have one unit */
	const char *binary, *run_event, *miss_event;
	struct call_graph names;
	u64_vector sites;     /* of each that is listed */
	unsigned int movable; /* a bit for each compiler that built one that could be a move */
	size_t width;	      /* of the terminal, or 0 */
	bool full_names;
};

extern const struct model branch_model;

#endif
