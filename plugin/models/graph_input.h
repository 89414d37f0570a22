/* SPDX-License-Identifier: GPL-2.0-only */
/* Fills a job's weighted graph from whatever kind of recording it has. */
#ifndef PROFGEN_GRAPH_INPUT_H
#define PROFGEN_GRAPH_INPUT_H

#include <profgen/flow/weighted_graph.h>
#include <profgen/jobs/job.h>

/* The enum need bits for @event, for a model that reads only the graph. */
unsigned int graph_input_needs(const struct request *request, const struct event *event);

/* Follows job_find_binary(). Refuses a graph without counts. */
__must_check struct error *graph_input_fill(struct weighted_graph *graph, struct job *job);

#endif
