/* SPDX-License-Identifier: GPL-2.0-only */
/* The order in which the pre-inliner visits functions: callers before callees. */
#ifndef PROFGEN_CALL_ORDER_H
#define PROFGEN_CALL_ORDER_H

#include <profgen/context/context_tree.h>

/*
 * Adds the index of each function of @tree to @order. Calls that ran at most @cold times do not
 * count, and within a cycle the hottest decide.
 */
void call_order(const struct context_tree *tree, u64 cold, u64_vector *order);

#endif
