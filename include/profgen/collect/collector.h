/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The work done for each sample: decide by its event what is wanted, translate its addresses, and
 * count. Nothing here symbolizes, and nothing allocates but for a key that is new.
 */
#ifndef PROFGEN_COLLECTOR_H
#define PROFGEN_COLLECTOR_H

#include <profgen/collect/address_cache.h>
#include <profgen/collect/branch_counter.h>
#include <profgen/collect/context_walker.h>
#include <profgen/collect/sample_batch.h>
#include <profgen/collect/selector.h>
#include <profgen/collect/stack_walker.h>
#include <profgen/counts/mask.h>
#include <profgen/symbols/catalog.h>

/* One of perf's event selectors. */
struct evsel {
	struct evsel_key {
		const char *name;
		const struct perf_event_attr *attr;
	} key;
	struct event *event;
	unsigned int needs;
	VECTOR(struct selector) selectors;
	struct address_cache addresses;
	struct branch_counter branches;
	struct context_cache contexts;
};

/* Called when an event first appears, to set its evsel's `needs` and add its selectors. */
typedef struct error *evsel_planner(void *owner, struct evsel *evsel);

/* Has @evsel count a selection of its event too. @filter and @field must outlive the counts. */
__must_check struct error *evsel_select(struct evsel *evsel, const char *filter, const char *field,
					const struct tracing_data *tracing);

struct collector {
	struct counts *counts;
	struct catalog *catalog;
	evsel_planner *plan;
	void *owner;

	/* The rest is private. */
	TABLE(struct evsel) evsels;
	struct evsel *evsel; /* of the sample in hand */
	struct translator translator;
	struct stack_walker walker;
	struct sample_batch samples;
	const char *command;			  /* the last one, pooled */
	VECTOR(struct perf_branch_entry) retired; /* if some entries took the wrong path */
	struct branch_stack stack;
	struct context_walker contexts;
};

/* @counts and @catalog must outlive the collector. */
void collector_init(struct collector *collector, struct counts *counts, struct catalog *catalog,
		    evsel_planner *plan, void *owner);
void collector_deinit(struct collector *collector);

/*
 * Call for every sample, with just its event. @wanted tells whether to go on to collector_add().
 * @parts has the PERF_SAMPLE_ bits of the stacks that the sample holds: those that perf adds from a
 * trace, with --itrace=L or G, do not show in @attr.
 */
__must_check struct error *collector_see(struct collector *collector, const char *event,
					 const struct perf_event_attr *attr, u64 parts,
					 bool *wanted);

/* Counts the sample that collector_see() was last told of. */
__must_check struct error *collector_add(struct collector *collector, const struct sample *sample);

/* Completes the counts, after the last sample. */
void collector_finish(struct collector *collector);

#endif
