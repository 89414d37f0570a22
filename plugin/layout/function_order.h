/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Puts each function that ran after its commonest caller, and the densest such groups first. That
 * is call-chain clustering, from Ottoni and Maher, "Optimizing Function Placement".
 */
#ifndef PROFGEN_FUNCTION_ORDER_H
#define PROFGEN_FUNCTION_ORDER_H

#include <profgen/flow/weighted_graph.h>

/* Appends their addresses to @order. A callee that the graph lacks is among them. */
void function_order_find(u64_vector *order, const struct weighted_graph *graph);

#endif
