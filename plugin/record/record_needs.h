/* SPDX-License-Identifier: GPL-2.0-only */
/* What the outputs of `record` need of the events and of the program, judged before the run. */
#ifndef PROFGEN_RECORD_NEEDS_H
#define PROFGEN_RECORD_NEEDS_H

#include "event_probe.h"
#include "record_options.h"

struct event_needs record_needs(const struct record_options *options);

/* Fails if an output can never be made from the events of @plan. */
__must_check struct error *record_check_events(const struct record_options *options,
					       const struct event_plan *plan);

/* The same for what is recorded. @command is the held process of the command, or 0. */
__must_check struct error *record_check_programs(const struct record_options *options,
						 pid_t command);

/* Adds --perf-event to the words of each output that could not choose by itself. */
void record_name_events(struct record_options *options, const struct event_plan *plan);

/* If the program of @command or --pid has no frame pointers, notes that in @plan, and mends what it
 * can. */
void record_choose_chains(const struct record_options *options, struct event_plan *plan,
			  pid_t command);

#endif
