/* SPDX-License-Identifier: GPL-2.0-only */
/* A weighted graph, from any kind of recording, in either of the forms that BOLT reads. */
#ifndef PROFGEN_BOLT_FROM_GRAPH_H
#define PROFGEN_BOLT_FROM_GRAPH_H

#include <profgen/address/bolt_profile.h>
#include <profgen/flow/weighted_graph.h>

/* Its edges and calls as branches and runs. None is mispredicted. */
void bolt_branches_from_graph(struct bolt_profile *profile, const struct weighted_graph *graph);

/* As many samples at each instruction as it had runs. BOLT must then guess the edges. */
void bolt_samples_from_graph(struct bolt_profile *profile, const struct weighted_graph *graph);

#endif
