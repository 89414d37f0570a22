/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of an event's name, as perf spells it: [PMU/]BASE[/TERMS/][:MODIFIERS]. */
#ifndef PROFGEN_EVENT_NAME_H
#define PROFGEN_EVENT_NAME_H

#include <profgen/base/compiler.h>

/* The pointers lead into the name that was split. */
struct event_name {
	const char *core;   /* the PMU of one kind of core, such as cpu_atom or armv8_cortex_a53 */
	size_t core_length; /* 0 if none is named */
	const char *base;
	size_t base_length;
	u64 modifiers;		/* a bit for each letter but 'p' */
	unsigned int precision; /* how many 'p' */
};

struct event_name event_name_split(const char *name);

/* Whether a user who types @typed can mean @recorded, leaving out case, modifiers or the core. */
bool event_name_fits(const char *typed, const char *recorded);

/* Whether two names are of one event, on two kinds of core. */
bool event_name_halves(const char *a, const char *b);

#endif
