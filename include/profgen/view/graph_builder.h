/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes a call graph from samples. */
#ifndef PROFGEN_GRAPH_BUILDER_H
#define PROFGEN_GRAPH_BUILDER_H

#include <profgen/view/call_graph.h>

/*
 * Fills a graph that has only its `counts` and the names and units of its `columns`. @hits has a
 * vector for each column.
 */
void call_graph_build(struct call_graph *graph, const hit_vector *hits, struct catalog *catalog,
		      const struct call_graph_settings *settings, struct account *account);

/* Names @places in a graph that has only its `counts`, and lists the innermost site of each. */
void call_graph_name_places(struct call_graph *graph, const u64_vector *places,
			    struct catalog *catalog, struct account *account, u64_vector *sites);

#endif
