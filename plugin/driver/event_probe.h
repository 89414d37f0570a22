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
	const char *name; /* as --perf-event takes it, however perf comes to spell it */
	const char *spec; /* as perf record takes it, for user code only */
	const char *reason;
	const char *period; /* NULL for a miss event, whose spec holds it */
	enum sample_detail detail;
};

/* The events are static. */
struct event_plan {
	const struct probed_event *execution;
	const struct probed_event *misses; /* NULL: not wanted, or there is none */
	const struct record_settings *settings;
	bool with_kernel;
	/* As perf record is given them. */
	char execution_spec[80], miss_spec[80], rate[24];
	bool by_frequency;
	bool dummy; /* a dummy event comes first, to report the mappings on every CPU */
};

/*
 * Fails, with the reason, if perf can record nothing at all, and warns of CPUs that the plan leaves
 * out. With @by_name, it takes only events that the plugin will know by their `name`.
 */
__must_check struct error *event_probe(struct event_plan *plan,
				       const struct record_settings *settings, bool with_kernel,
				       bool by_name);

bool event_plan_has_chains(const struct event_plan *plan);

/* Adds the `perf record` command for @plan and @output, without what to record. */
__must_check bool event_plan_command(const struct event_plan *plan, const char *output,
				     string_vector *arguments);

#endif
