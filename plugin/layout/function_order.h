/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Orders the functions that ran. Each joins the group of its commonest caller, unless the group
 * would become too large or too diluted. The groups with the most runs for each byte come first.
 * That is call-chain clustering, from Ottoni and Maher, "Optimizing Function Placement".
 */
#ifndef PROFGEN_FUNCTION_ORDER_H
#define PROFGEN_FUNCTION_ORDER_H

#include <profgen/flow/weighted_graph.h>

/* Appends the functions' addresses to @order, including callees that have no blocks in @graph. */
void function_order_find(u64_vector *order, const struct weighted_graph *graph);

#endif
