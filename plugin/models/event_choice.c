// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/counts/event_kind.h>
#include <profgen/counts/event_name.h>

#include "event_choice.h"

bool event_is_candidate(const string_vector *names, const char *event)
{
	vector_for_each(name, names)
		if (event_name_fits(*name, event))
			return true;
	return !names->count;
}

static const char *list_events(struct buffer *list, const event_vector *events)
{
	vector_for_each(event, events)
		buffer_printf(list, "\n%s  (%" PRIu64 " sample%s)", (*event)->name, (*event)->seen,
			      plural((*event)->seen));
	return buffer_text(list);
}

static bool are_one_event(const event_vector *events)
{
	for (size_t i = 1; i < events->count; i++)
		if (!event_name_halves(events->items[0]->name, events->items[i]->name))
			return false;
	return true;
}

static bool add_once(event_vector *chosen, struct event *event)
{
	size_t at = vector_bisect(chosen, known, strcmp((*known)->name, event->name) < 0);

	return (at < chosen->count && chosen->items[at] == event) ||
	       vector_insert(chosen, at, event);
}

/* A NULL @name fits every event. */
static struct error *choose_one(const struct counts *counts, const char *name, bool several,
				event_vector *chosen)
{
	event_vector fitting __vector = {};
	struct buffer list __buffer = {};

	vector_for_each(event, &counts->events) {
		if (name && !strcmp(name, (*event)->name))
			return add_once(chosen, *event) ? NULL : &error_no_memory;
		if ((!name || event_name_fits(name, (*event)->name)) &&
		    !vector_push(&fitting, *event))
			return &error_no_memory;
	}
	if (!fitting.count)
		return error_failure(
			"no recorded event matches '%s'; give --perf-event one of these:%s", name,
			list_events(&list, &counts->events));
	if (!are_one_event(&fitting) && name)
		return error_failure(
			"several events match '%s'; give --perf-event the whole name of one:%s",
			name, list_events(&list, &fitting));
	if (!are_one_event(&fitting) && !several)
		return error_failure(
			"the recording has several events, and this profile holds one; choose it with --perf-event:%s",
			list_events(&list, &fitting));
	vector_for_each(event, &fitting)
		if (!add_once(chosen, *event))
			return &error_no_memory;
	return NULL;
}

struct error *event_choose(const struct counts *counts, const string_vector *names, bool several,
			   event_vector *chosen)
{
	struct error *err = NULL;

	if (!counts->events.count)
		return error_failure(
			"the recording has no samples; record for longer, or with a shorter period");
	for (size_t i = 0; !err && i < names->count; i++)
		err = choose_one(counts, names->items[i], false, chosen);
	return names->count ? err : choose_one(counts, NULL, several, chosen);
}

struct event *event_choose_from_spe(const struct counts *counts, bool misses)
{
	/* Before 6.13, perf makes no `branch`. */
	const char *second_best = misses ? "branch-miss" : "instructions";
	struct event *chosen = NULL;
	bool has_spe = false;

	vector_for_each(event, &counts->events) {
		if (!event_is_from_spe(*event) && strcmp((*event)->name, "instructions") != 0)
			return NULL;
		has_spe |= event_is_from_spe(*event);
		if (event_is_spe_branches(*event) ||
		    (!chosen && !strcmp((*event)->name, second_best)))
			chosen = *event;
	}
	return has_spe ? chosen : NULL;
}
