/* SPDX-License-Identifier: GPL-2.0-only */
/* Counts by address, turned into counts by the lines of the DWARF. */
#ifndef PROFGEN_LINE_CORRELATION_H
#define PROFGEN_LINE_CORRELATION_H

#include <profgen/source/clone_set.h>
#include <profgen/source/correlation.h>

/* Fills a flat profile. */
__must_check struct error *lines_correlate(const struct correlation *correlation,
					   const struct raw_profile *raw,
					   struct source_profile *profile);

#define RECENT_SCOPES 256

struct recent_scope {
	const struct scope *scope;
	struct instance *instance;
};

/* Where the counts go: a flat profile, or else one context. */
struct line_counter {
	const struct correlation *correlation;
	struct source_profile *profile;
	struct clone_set clones;
	VECTOR(const struct instance *) imported; /* inlined from another unit */

	/* Only for a context. Finds or adds the instance of a function that it calls. */
	struct instance *(*callee)(void *context, struct location call_site, const char *name);
	void *context;
	struct instance *instance;  /* its own; NULL for the code of no known function */
	struct instance **by_range; /* of a flat profile, for each slot of the index */
	struct recent_scope recent[RECENT_SCOPES]; /* saves searching for the instance */
};

__must_check struct error *line_counter_add(struct line_counter *to, const struct raw_profile *raw,
					    enum zero_fill fill);

#endif
