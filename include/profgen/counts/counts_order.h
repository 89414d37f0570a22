/* SPDX-License-Identifier: GPL-2.0-only */
/* The one order of counts, whatever the order in which their samples came or were merged. */
#ifndef PROFGEN_COUNTS_ORDER_H
#define PROFGEN_COUNTS_ORDER_H

#include <profgen/counts/counts.h>

/*
 * Renumbers the objects, frames and paths by their contents, and sorts every table. All numbers and
 * places held elsewhere are then stale. From here on the counts are only read.
 */
void counts_sort(struct counts *counts);

/* For table_sort(), of a sample_table. */
int sample_order(const void *left, const void *right);

#endif
