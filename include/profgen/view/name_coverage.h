/* SPDX-License-Identifier: GPL-2.0-only */
/* How much of each object's code has names. Functions can be compared only where both sides do. */
#ifndef PROFGEN_NAME_COVERAGE_H
#define PROFGEN_NAME_COVERAGE_H

#include <profgen/view/call_graph.h>

struct covered_object {
	const char *key; /* the name of its file, which outlasts a build */
	const char *path;
	u64 samples, nameless; /* in its own code */
	bool missing;	       /* its binary was not found */
};

struct name_coverage {
	TABLE(struct covered_object) objects;
	struct string_pool names;
	u64 samples;
};

void name_coverage_init(struct name_coverage *coverage, const struct call_graph *graph,
			const struct catalog *catalog);
void name_coverage_deinit(struct name_coverage *coverage);

/* Fails if missing names would make much of a comparison false, and warns if a little. */
__must_check struct error *name_coverage_compare(const struct name_coverage *old,
						 const struct name_coverage *new);

#endif
