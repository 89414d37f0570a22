/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the recorded events a profile is made from. Events are never mixed unasked. */
#ifndef PROFGEN_EVENT_CHOICE_H
#define PROFGEN_EVENT_CHOICE_H

#include <profgen/counts/counts.h>

/* Whether an event, met while the others are still unknown, may turn out to be chosen. */
bool event_is_candidate(const string_vector *names, const char *event);

/* What a profile takes of a recording that has both time and branches. */
enum event_use {
	USE_ALL,
	USE_TIME,
	USE_BRANCHES,
	USE_MISSES, /* as USE_TIME, but SPE has them among its branches */
};

/* Chooses the events that @names ask for. With no names: those of @use, and one unless @several. */
__must_check struct error *event_choose(const struct counts *counts, const string_vector *names,
					enum event_use use, bool several, event_vector *chosen);

#endif
