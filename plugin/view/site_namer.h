/* SPDX-License-Identifier: GPL-2.0-only */
/* Names the addresses of a call graph, each distinct one once. */
#ifndef PROFGEN_SITE_NAMER_H
#define PROFGEN_SITE_NAMER_H

#include <profgen/binary/plt.h>
#include <profgen/symbols/lambda_name.h>
#include <profgen/view/call_graph.h>

struct named_place {
	struct named_place_key {
		place_t place;
		u64 is_return;
	} key;
	u32 site;
};

/* A routine by its name as the binary holds it, which spares each site a search for that text. */
struct seen_routine {
	struct routine_key key;
	u32 number; /* its index in the graph plus 1, or 0 */
};

/* Where the names of one object are looked up. */
struct object_lookup {
	bool tried_debug_info;
	struct binary *binary;
	struct debug_info *debug_info;
	struct plt plt;
	struct frame_starts frame_starts;
};

/* Set the first four members, and zero the rest. */
struct site_namer {
	struct call_graph *graph;
	struct catalog *catalog;
	struct account *account;
	const struct call_graph_settings *settings;

	TABLE(struct named_place) places;
	TABLE(struct seen_routine) routines;
	lambda_table lambdas;
	struct object_lookup *lookups; /* by object */
};

void site_namer_deinit(struct site_namer *namer);

/* Gives the innermost site of @place, adding sites and routines to the graph if it is new. */
u32 site_namer_name(struct site_namer *namer, place_t place, bool is_return);

#endif
