/* SPDX-License-Identifier: GPL-2.0-only */
/* What an event's samples say about the instruction that caused them. */
#ifndef PROFGEN_EVENT_KIND_H
#define PROFGEN_EVENT_KIND_H

#include <profgen/counts/counts.h>

enum event_kind {
	KIND_UNKNOWN, /* inexact, in a way that we have no model of */
	KIND_BRANCH_MISS,
	KIND_TIME,
	KIND_EXACT,
};

/* Judged by attribute and by name. */
enum event_kind event_kind_of(const struct event *event);

/* Whether it is one of the kernel's clocks, and so counts nanoseconds. */
bool event_is_timer(const struct event *event);

/* Whether it counts all the instructions that retire. */
bool event_counts_instructions(const struct event *event);

/* The same for branches, and for those that are taken. */
bool event_counts_branches(const struct event *event);
bool event_counts_taken_branches(const struct event *event);

/* Whether perf made it from Arm's SPE; and whether it is then the event with all the branches. */
bool event_is_from_spe(const struct event *event);
bool event_is_spe_branches(const struct event *event);

/* Whether each stack is one branch, taken or not, and at most the target before it. */
bool event_has_single_branches(const struct event *event);

/* Whether the processor counts it, so that asking for precision could help. */
bool event_is_hardware(const struct event *event);

/* The period of its sample is the nanoseconds that a thread waited. The name is perf's. */
#define WAIT_EVENT_NAME "offcpu-time"
bool event_is_waiting(const struct event *event);

/* Whether the two are a timer and waits, whose times add up to that of the wall clock. */
bool events_make_wall_clock(const struct event *one, const struct event *other);

#endif
