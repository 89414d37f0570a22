/* SPDX-License-Identifier: GPL-2.0-only */
/* The weighted graph from samples of single branches, taken or not, as Arm's SPE gives them. */
#ifndef PROFGEN_BRANCH_FLOW_H
#define PROFGEN_BRANCH_FLOW_H

#include <profgen/flow/weighted_graph.h>

/* One sample of a branch counts ESTIMATE_SCALE. */
__must_check struct error *weighted_graph_from_branches(struct weighted_graph *graph,
							const struct profiled_binary *profiled,
							struct account *account);

#endif
