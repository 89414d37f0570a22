/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the best events that this machine can record, by having perf try them. */
#ifndef PROFGEN_EVENT_PROBE_H
#define PROFGEN_EVENT_PROBE_H

#include <profgen/options/options.h>

enum sample_detail {
	SAMPLES_CALL_CHAINS,
	SAMPLES_BRANCH_STACKS,
	SAMPLES_SPE, /* single branches, each with its miss flag */
};

struct probed_event {
	const char *name;      /* as --perf-event takes it, however perf comes to spell it */
	const char *terms;     /* that it always has, or "" */
	const char *precision; /* its modifiers, but for the u that leaves out the kernel */
	const char *reason;
	const char *period;
	enum sample_detail detail;
};

/* What the outputs ask of a recording. */
struct event_needs {
	bool branches;
	bool may_run_ahead; /* where the processor records no branches */
	bool time;	    /* with call chains; it is what stands in for branches too */
	bool every_caller;  /* even that of a function with no frame */
	bool kernel;	    /* all events must cover it */
	bool user_only;	    /* not even the time may */
	bool by_name;	    /* the plugin must know each event by its `name` */
};

/* In the order in which perf is given them. */
enum event_role {
	ROLE_BRANCHES,
	ROLE_TIME,
	ROLE_MISSES,
	ROLE_WAITS,
	ROLE_COUNT
};

struct planned_event {
	const struct probed_event *event; /* static; NULL if it is not wanted, or there is none */
	char spec[128];			  /* as perf record is given it */
};

/* It has branches, or time, or both. */
struct event_plan {
	const struct record_settings *settings;
	struct event_needs needs;
	struct planned_event roles[ROLE_COUNT];
	bool runs_ahead;	   /* beside the time event, for want of one for branches */
	bool lacks_frame_pointers; /* the program, and views of it would suffer */
	bool copies_stacks;	   /* we chose --call-graph=dwarf for views, and so a lower rate */
	bool kernel_time;	   /* the time event covers the kernel */
	char rate[24];		   /* of the first event */
	bool dummy; /* a dummy event comes first, to report the mappings on every CPU */
};

/*
 * Fails, with the reason, if perf can record nothing at all, and warns of CPUs that the plan leaves
 * out.
 */
__must_check struct error *event_probe(struct event_plan *plan,
				       const struct record_settings *settings,
				       struct event_needs needs);

/* Has the time event copy the stacks, for code that keeps no frame pointers. */
void event_plan_copy_stacks(struct event_plan *plan);

/* The event that tells best how often code runs. */
static inline const struct probed_event *event_plan_execution(const struct event_plan *plan)
{
	return plan->roles[ROLE_BRANCHES].event ?: plan->roles[ROLE_TIME].event;
}

static inline bool event_plan_has_spe(const struct event_plan *plan)
{
	return event_plan_execution(plan)->detail == SAMPLES_SPE;
}

/* The kind of call chain that an event has, as --call-graph names it, or NULL. */
const char *event_plan_chains(const struct event_plan *plan, enum event_role role);

/* Adds the `perf record` command that streams @plan, without what to record. */
void event_plan_command(const struct event_plan *plan, string_vector *arguments);

#endif
