/* SPDX-License-Identifier: GPL-2.0-only */
/* A note in the account on some functions, with enough to find them and to judge their weight. */
#ifndef PROFGEN_FUNCTION_NOTE_H
#define PROFGEN_FUNCTION_NOTE_H

#include <profgen/flow/weighted_graph.h>
#include <profgen/jobs/job.h>

/* Says @what of the functions of @graph that start at @entries, if any, and lists the hottest. */
void function_note(struct job *job, const struct weighted_graph *graph, const u64_vector *entries,
		   const char *what);

#endif
