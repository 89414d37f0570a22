// SPDX-License-Identifier: GPL-2.0-only
#include <linux/perf_event.h>

#include <profgen/counts/event_kind.h>
#include <profgen/counts/event_name.h>

/* Above these bits, a hybrid CPU's events name their PMU. */
#define HARDWARE_EVENT_MASK 0xffffffff

#define BRANCH_PREDICTOR_MISSES                                       \
	(PERF_COUNT_HW_CACHE_BPU | PERF_COUNT_HW_CACHE_OP_READ << 8 | \
	 PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

/* Arm names its PMU first: armv8_pmuv3_0/br_mis_pred/. */
static bool is_named(const char *name, const char *prefix)
{
	const char *base = event_name_split(name).base, *slash = strchr(base, '/');

	if (slash && !strncasecmp(base, "arm", 3))
		base = slash + 1;
	return !strncasecmp(base, prefix, strlen(prefix));
}

static enum event_kind kind_by_name(const char *name)
{
	static const struct {
		const char *prefix;
		enum event_kind kind;
	} names[] = {
		{ "branch-misses", KIND_BRANCH_MISS },
		{ "branch-load-misses", KIND_BRANCH_MISS },
		{ "br_misp_", KIND_BRANCH_MISS },	 /* Intel */
		{ "ex_ret_brn_misp", KIND_BRANCH_MISS }, /* AMD */
		{ "ex_ret_brn_tkn_misp", KIND_BRANCH_MISS },
		{ "ex_ret_brn_ind_misp", KIND_BRANCH_MISS },
		{ "ex_ret_brn_cond_misp", KIND_BRANCH_MISS },
		{ "ex_ret_near_ret_mispred", KIND_BRANCH_MISS },
		{ "br_mis_pred", KIND_BRANCH_MISS }, /* Arm */
		{ "br_immed_mis_pred", KIND_BRANCH_MISS },
		{ "br_ind_mis_pred", KIND_BRANCH_MISS },
		{ "cycles", KIND_TIME },
		{ "cpu-cycles", KIND_TIME },
		{ "ref-cycles", KIND_TIME },
		{ "cpu-clock", KIND_TIME },
		{ "task-clock", KIND_TIME },
		{ "cpu_clk_unhalted.", KIND_TIME }, /* Intel */
		{ "ls_not_halted_cyc", KIND_TIME }, /* AMD */
		{ "cpu_cycles", KIND_TIME },	    /* Arm */
		{ "page-faults", KIND_EXACT },
		{ "minor-faults", KIND_EXACT },
		{ "major-faults", KIND_EXACT },
	};

	array_for_each(known, names)
		if (is_named(name, known->prefix))
			return known->kind;
	return KIND_UNKNOWN;
}

/* perf leaves their config at that of cycles. */
bool event_is_from_spe(const struct event *event)
{
	static const char *const names[] = { "l1d-miss",   "l1d-access",  "llc-miss",
					     "llc-access", "tlb-miss",	  "tlb-access",
					     "branch",	   "branch-miss", "remote-access",
					     "memory" };

	array_for_each(known, names)
		if (!strcmp(event->name, *known))
			return event->type == PERF_TYPE_HARDWARE && !event->config;
	return false;
}

bool event_is_spe_branches(const struct event *event)
{
	return !strcmp(event->name, "branch") && event_is_from_spe(event);
}

/* SPE's `instructions` can have such stacks too, and its attributes do not tell. */
bool event_has_single_branches(const struct event *event)
{
	bool has_inner = false;

	if (!(event->traits & EVENT_BRANCH_STACK) || event->type != PERF_TYPE_HARDWARE)
		return false;
	if (strcmp(event->name, "instructions") != 0)
		return event_is_spe_branches(event);
	table_for_each(row, &event->branches) {
		if (row->key.source && row->key.run != RUN_UNKNOWN)
			return false;
		has_inner |= row->key.source &&
			     place_object(row->key.source) == place_object(row->key.target);
	}
	return has_inner;
}

enum event_kind event_kind_of(const struct event *event)
{
	u64 config = event->config & HARDWARE_EVENT_MASK;

	switch (event->type) {
	case PERF_TYPE_SOFTWARE:
		return config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK ?
			       KIND_TIME :
			       KIND_EXACT;
	case PERF_TYPE_TRACEPOINT:
	case PERF_TYPE_BREAKPOINT:
		return KIND_EXACT;
	case PERF_TYPE_HARDWARE:
		if (event_is_from_spe(event))
			return KIND_EXACT;
		if (config == PERF_COUNT_HW_BRANCH_MISSES)
			return KIND_BRANCH_MISS;
		if (config == PERF_COUNT_HW_CPU_CYCLES || config == PERF_COUNT_HW_REF_CPU_CYCLES ||
		    config == PERF_COUNT_HW_BUS_CYCLES)
			return KIND_TIME;
		break;
	case PERF_TYPE_HW_CACHE:
		if (config == BRANCH_PREDICTOR_MISSES)
			return KIND_BRANCH_MISS;
		break;
	}
	return kind_by_name(event->name);
}

bool event_counts_instructions(const struct event *event)
{
	const char *name = event->name;

	if (event->type == PERF_TYPE_HARDWARE &&
	    (event->config & HARDWARE_EVENT_MASK) == PERF_COUNT_HW_INSTRUCTIONS)
		return true;
	/* Intel's other masks pick some instructions, and Arm's event has none. */
	if (is_named(name, "inst_retired."))
		return is_named(name, "inst_retired.any") ||
		       is_named(name, "inst_retired.prec_dist");
	return is_named(name, "instructions") || is_named(name, "inst_retired") ||
	       is_named(name, "ex_ret_instr");
}

bool event_counts_branches(const struct event *event)
{
	if (event->type == PERF_TYPE_HARDWARE)
		return (event->config & HARDWARE_EVENT_MASK) == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	return is_named(event->name, "br_retired") ||
	       is_named(event->name, "br_inst_retired.all_branches");
}

bool event_counts_taken_branches(const struct event *event)
{
	return is_named(event->name, "br_inst_retired.near_taken") ||
	       (is_named(event->name, "ex_ret_brn_tkn") &&
		event_kind_of(event) != KIND_BRANCH_MISS);
}

bool event_is_timer(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event_kind_of(event) == KIND_TIME;
}

bool event_is_waiting(const struct event *event)
{
	return !strcmp(event->name, WAIT_EVENT_NAME);
}

bool events_make_wall_clock(const struct event *one, const struct event *other)
{
	return (event_is_timer(one) && event_is_waiting(other)) ||
	       (event_is_waiting(one) && event_is_timer(other));
}

bool event_is_hardware(const struct event *event)
{
	return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT &&
	       event->type != PERF_TYPE_BREAKPOINT;
}
