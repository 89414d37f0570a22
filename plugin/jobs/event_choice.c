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
		if (!event_name_halves(events->items[0]->name, events->items[i]->name) &&
		    !events_make_wall_clock(events->items[0], events->items[i]))
			return false;
	return true;
}

static void add_once(event_vector *chosen, struct event *event)
{
	size_t at = vector_bisect(chosen, known, strcmp((*known)->name, event->name) < 0);

	if (at == chosen->count || chosen->items[at] != event)
		vector_insert(chosen, at, event);
}

static bool is_time(const struct event *event)
{
	return event_kind_of(event) == KIND_TIME && (!(event->traits & EVENT_BRANCH_STACK) ||
						     event->traits & EVENT_BRANCHES_ARE_CALL_STACK);
}

/* perf makes `instructions` of a trace, but a processor can count them too. */
static bool may_be_from_spe(const struct event *event)
{
	return event_is_from_spe(event) || !strcmp(event->name, "instructions");
}

static bool is_branches(const struct event *event, bool has_spe)
{
	if (has_spe && may_be_from_spe(event))
		return true;
	return event->traits & EVENT_BRANCH_STACK && !is_time(event) &&
	       event_kind_of(event) != KIND_BRANCH_MISS;
}

/* perf makes many events of one SPE recording. Before 6.13, `branch` is not among them. */
static void narrow_spe(event_vector *events, bool misses)
{
	const char *second_best = misses ? "branch-miss" : "instructions";
	const struct event *best = NULL;

	vector_for_each(event, events) {
		if (!may_be_from_spe(*event))
			return;
		if (event_is_spe_branches(*event) ||
		    (!best && !strcmp((*event)->name, second_best)))
			best = *event;
	}
	vector_filter(events, event, !best || *event == best);
}

static void narrow_to_use(event_vector *events, enum event_use use)
{
	bool has_spe = false, has_time = false, has_branches = false;

	vector_for_each(event, events) {
		has_spe |= event_is_from_spe(*event);
		has_time |= is_time(*event);
		has_branches |= is_branches(*event, event_is_from_spe(*event));
	}

	/* Waits tell a compiler nothing. */
	if ((use == USE_BRANCHES || use == USE_MISSES) && events->count > 1)
		vector_filter(events, event, !event_is_waiting(*event));

	bool by_time = use == USE_TIME || (use == USE_MISSES && !has_spe);

	if (use != USE_ALL && has_time && has_branches)
		vector_filter(events, event,
			      by_time ? !is_branches(*event, has_spe) : !is_time(*event));
	if (use != USE_ALL && !by_time && has_spe)
		narrow_spe(events, use == USE_MISSES);
}

/* A NULL @name fits every event. */
static struct error *choose_one(const struct counts *counts, const char *name, enum event_use use,
				bool several, event_vector *chosen)
{
	event_vector fitting __vector = {};
	struct buffer list __buffer = {};

	vector_for_each(event, &counts->events) {
		if (name && !strcmp(name, (*event)->name)) {
			add_once(chosen, *event);
			return NULL;
		}
		if (!name || event_name_fits(name, (*event)->name))
			vector_push(&fitting, *event);
	}
	narrow_to_use(&fitting, use);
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
		add_once(chosen, *event);
	return NULL;
}

struct error *event_choose(const struct counts *counts, const string_vector *names,
			   enum event_use use, bool several, event_vector *chosen)
{
	struct error *err = NULL;

	if (!counts->events.count)
		return error_failure(
			"the recording has no samples; record for longer, or with a shorter period");
	for (size_t i = 0; !err && i < names->count; i++)
		err = choose_one(counts, names->items[i], USE_ALL, false, chosen);
	return names->count ? err : choose_one(counts, NULL, use, several, chosen);
}
