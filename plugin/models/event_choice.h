/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the recorded events a profile is made from. Events are never mixed unasked. */
#ifndef PROFGEN_EVENT_CHOICE_H
#define PROFGEN_EVENT_CHOICE_H

#include <profgen/counts/counts.h>

/* Whether an event, met while the others are still unknown, may turn out to be chosen. */
bool event_is_candidate(const string_vector *names, const char *event);

/* Chooses the events that @names ask for. With no names: all if @several, else the only one. */
__must_check struct error *event_choose(const struct counts *counts, const string_vector *names,
					bool several, event_vector *chosen);

/*
 * perf makes many events of one SPE recording. This gives the one for an execution profile, or for
 * one of @misses; or NULL if the counts have any other kind of event.
 */
struct event *event_choose_from_spe(const struct counts *counts, bool misses);

#endif
