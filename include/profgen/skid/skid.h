/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Moves inexact samples back to the instructions that caused them. Weight is moved in whole
 * samples, and is never made or lost.
 */
#ifndef PROFGEN_SKID_H
#define PROFGEN_SKID_H

#include <profgen/address/hit.h>
#include <profgen/counts/account.h>
#include <profgen/counts/event_kind.h>
#include <profgen/skid/miss_fit.h>
#include <profgen/symbols/catalog.h>

#define SKID_AUTO (-1)

struct skid_settings {
	int distance;	      /* SKID_AUTO, or in instructions; 0 moves nothing */
	enum event_kind kind; /* KIND_UNKNOWN: judge by the event */
	bool hides_addresses; /* the output goes by functions and source lines */
};

enum skid_method {
	SKID_STAY,
	SKID_FIXED,
	SKID_TO_BRANCH
};

struct skid_plan {
	enum skid_method method;
	int distance; /* for SKID_FIXED */
	enum event_kind kind;
};

/* What will be done with the inexact samples of @event. */
struct skid_plan skid_plan_for(const struct skid_settings *settings, const struct event *event);

/* Whether it counts time or instructions. Misses and faults do not tell how often code runs. */
bool event_measures_execution(const struct skid_settings *settings, const struct event *event);

/* The enum need bits for what this takes. */
unsigned int skid_needs(const struct skid_settings *settings, const struct event *event);

/* Appends @samples, of @event, to @hits, and notes what was done. It may add to @frames. */
void skid_correct(struct frame_tree *frames, const struct event *event, const sample_table *samples,
		  struct catalog *catalog, const struct skid_settings *settings, hit_vector *hits,
		  struct account *account);

#endif
