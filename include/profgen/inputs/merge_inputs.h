/* SPDX-License-Identifier: GPL-2.0-only */
/* The files to merge and their weights, from the command line and from lists. */
#ifndef PROFGEN_MERGE_INPUTS_H
#define PROFGEN_MERGE_INPUTS_H

#include <profgen/options/options.h>

/*
 * Appends to options->files those that --weighted-input and --input-files name, and gives
 * @weights one item for each of them all. No file at all is an error.
 */
__must_check struct error *merge_inputs_gather(struct options *options, u64_vector *weights);

/* Sees that all are there, so that a slip in the last name costs no time. It warns of repeats. */
__must_check struct error *merge_inputs_check(const string_vector *files);

#endif
