// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>

#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/event_name.h>

#include "child.h"
#include "cpu_list.h"
#include "event_probe.h"
#include "opened_events.h"

#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"

/*
 * Periods are fixed, as each sample counts the same and AMD's BRS takes no frequency. They are
 * prime, to keep out of step with loops, and give some thousands of samples a second.
 */
#define BRANCH_PERIOD "200003"
#define MISS_PERIOD "10007"

#define NO_BRANCH_STACK "execution counts will be estimated, as this machine offers perf no "

/* The best comes first. perf opens a name on each kind of core that has it, and on no other. */
static const struct probed_event execution_events[] = {
	{ "br_inst_retired.near_taken", "br_inst_retired.near_taken:upp",
	  "precise taken branches with Intel's LBR give the truest counts", BRANCH_PERIOD,
	  SAMPLES_BRANCH_STACKS },
	{ "br_inst_retired.near_taken", "br_inst_retired.near_taken:u",
	  "this machine has Intel's LBR, though no precise sampling", BRANCH_PERIOD,
	  SAMPLES_BRANCH_STACKS },
	{ "ex_ret_brn_tkn", "ex_ret_brn_tkn:u",
	  "taken branches with AMD's BRS or LBR give the truest counts", BRANCH_PERIOD,
	  SAMPLES_BRANCH_STACKS },
	{ "br_retired", "br_retired:u", "retired branches with Arm's BRBE give the truest counts",
	  BRANCH_PERIOD, SAMPLES_BRANCH_STACKS },
	{ "branches", "branches:u",
	  "perf knows no event for taken branches on every core of this processor", BRANCH_PERIOD,
	  SAMPLES_BRANCH_STACKS },
	/* Its period counts all operations, and the filters then keep the branches that retired. */
	{ "branch", "arm_spe/branch_filter=1,event_filter=2,jitter=1/u",
	  "this machine has Arm's SPE, though no branch stacks", "20011", SAMPLES_SPE },
	{ "cycles", "cycles:upp", NO_BRANCH_STACK "branch stacks", "1000003", SAMPLES_CALL_CHAINS },
	{ "cycles", "cycles:u", NO_BRANCH_STACK "branch stacks", "1000003", SAMPLES_CALL_CHAINS },
	{ "cpu-clock", "cpu-clock:u", NO_BRANCH_STACK "branch stacks and no cycle counter",
	  "200003", SAMPLES_CALL_CHAINS },
};

#define INEXACT "they are not precise here, so their skid will be corrected"

static const struct probed_event miss_events[] = {
	{ .name = "br_misp_retired.all_branches",
	  .spec = "br_misp_retired.all_branches/period=" MISS_PERIOD "/upp",
	  .reason = "they are precise" },
	{ .name = "branch-misses",
	  .spec = "branch-misses/period=" MISS_PERIOD "/upp",
	  .reason = "they are precise" },
	/* On Arm, the generic event may count branches that never retire. */
	{ .name = "br_mis_pred_retired",
	  .spec = "br_mis_pred_retired/period=" MISS_PERIOD "/u",
	  .reason = INEXACT },
	{ .name = "branch-misses",
	  .spec = "branch-misses/period=" MISS_PERIOD "/u",
	  .reason = INEXACT },
	/* BRS gives a branch stack to no event but its own. */
	{ .name = "branch-misses",
	  .spec = "branch-misses/period=" MISS_PERIOD ",branch_type=no/u",
	  .reason = INEXACT ", without a branch stack" },
};

/* The last u of a spec is the modifier that leaves out the kernel. */
static void spell(char *out, size_t size, const struct probed_event *event, bool with_kernel)
{
	const char *spec = event ? event->spec : "", *user = strrchr(spec, 'u');

	if (user && with_kernel)
		snprintf(out, size, "%.*s%s", (int)(user - spec - (user[-1] == ':' && !user[1])),
			 spec, user + 1);
	else
		snprintf(out, size, "%s", spec);
}

/* Call it whenever an event changes. */
static void settle(struct event_plan *plan)
{
	const struct record_settings *settings = plan->settings;

	spell(plan->execution_spec, sizeof(plan->execution_spec), plan->execution,
	      plan->with_kernel);
	spell(plan->miss_spec, sizeof(plan->miss_spec), plan->misses, plan->with_kernel);
	plan->by_frequency = settings->frequency;
	if (settings->frequency || settings->period)
		snprintf(plan->rate, sizeof(plan->rate), "%" PRIu64,
			 settings->frequency ?: settings->period);
	else if (plan->execution)
		snprintf(plan->rate, sizeof(plan->rate), "%s", plan->execution->period);
}

bool event_plan_has_chains(const struct event_plan *plan)
{
	const char *kind = plan->settings->call_graph;

	return kind ? strcmp(kind, "none") != 0 : plan->execution->detail == SAMPLES_CALL_CHAINS;
}

static bool add_stacks(const struct event_plan *plan, string_vector *arguments)
{
	const char *kind = plan->settings->call_graph;

	if (plan->execution->detail == SAMPLES_BRANCH_STACKS &&
	    !child_add(arguments, "-j", plan->with_kernel ? "any" : "any,u"))
		return false;
	if (!event_plan_has_chains(plan))
		return true;
	/* Some kernels refuse an ordinary user a plain -g, even for an event of user space only. */
	return (kind ? child_add(arguments, "--call-graph", kind) : child_add(arguments, "-g")) &&
	       (plan->with_kernel || child_add(arguments, "--user-callchains"));
}

bool event_plan_command(const struct event_plan *plan, const char *output, string_vector *arguments)
{
	/* Watching for BPF programs would add a second to every run. */
	return child_add_perf(arguments) &&
	       child_add(arguments, "record", "--buildid-mmap", "--no-bpf-event", "-o", output) &&
	       (!plan->dummy || child_add(arguments, "-e", "dummy:u")) &&
	       child_add(arguments, "-e", plan->execution_spec, plan->by_frequency ? "-F" : "-c",
			 plan->rate) &&
	       (!plan->misses || child_add(arguments, "-e", plan->miss_spec)) &&
	       add_stacks(plan, arguments);
}

/* One buffer holds either branch stacks or LBR's call stacks, and SPE has no chains. */
static bool suits(const struct probed_event *event, const struct event_plan *plan)
{
	const char *kind = plan->settings->call_graph ?: "none";

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is a row of a table */
	if (event->detail == SAMPLES_SPE)
		return !strcmp(kind, "none");
	return event->detail == SAMPLES_CALL_CHAINS || !has_prefix(kind, "lbr");
}

struct trial {
	bool by_name;
	bool works;
	bool needs_dummy;
	cpu_set_t left_out;   /* of the CPUs that the command may run on */
	char complaint[2048]; /* the start of what perf said */
};

static bool is_dummy(const struct opened_event *opened)
{
	return opened->type == PERF_TYPE_SOFTWARE && opened->config == PERF_COUNT_SW_DUMMY;
}

/* Whether @opened stands for the event that @plan has on trial, which is its last. */
static bool is_on_trial(const struct event_plan *plan, const struct opened_event *opened)
{
	return !is_dummy(opened) &&
	       (!plan->misses || opened->period == strtoull(MISS_PERIOD, NULL, 10));
}

/* Only the first event reports mappings, and on Arm perf 6.1 adds none that is on every core. */
static bool loses_mappings(const struct opened_events *events)
{
	bool differ = false;

	vector_for_each(opened, &events->all) {
		if (is_dummy(opened))
			return false;
		differ |= !CPU_EQUAL(&opened->cpus, &events->all.items[0].cpus);
	}
	return differ;
}

/*
 * Success proves little. With no cycle counter perf records a timer in its place, and a newer perf
 * leaves out any event that it cannot open. So see what it did record, and where.
 */
static struct error *judge_stream(const struct event_plan *plan, int stream, struct trial *trial)
{
	const struct probed_event *event = plan->misses ?: plan->execution;
	struct opened_events events __cleanup(opened_events_deinit) = {};
	bool found = false;

	if (!opened_events_read(&events, stream))
		return &error_no_memory;
	if (!events.all.count)
		return NULL;
	if (sched_getaffinity(0, sizeof(trial->left_out), &trial->left_out))
		CPU_ZERO(&trial->left_out);
	vector_for_each(opened, &events.all) {
		bool known = event->detail == SAMPLES_SPE ||
			     (opened->name && event_name_fits(event->name, opened->name));
		bool stand_in = !plan->misses && opened->type == PERF_TYPE_SOFTWARE &&
				strcmp(event->name, "cpu-clock") != 0;

		if (!is_on_trial(plan, opened))
			continue;
		found = true;
		if (!known && (stand_in || (trial->by_name && opened->name)))
			trial->works = false;
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (!CPU_COUNT(&opened->cpus) || CPU_ISSET(cpu, &opened->cpus))
				CPU_CLR(cpu, &trial->left_out);
	}
	trial->works &= found;
	trial->needs_dummy = loses_mappings(&events);
	return NULL;
}

static struct error *try_plan(const struct event_plan *plan, struct trial *trial)
{
	string_vector arguments __vector = {};
	int stream __close = memfd_create("stream", MFD_CLOEXEC);
	int log __close = memfd_create("log", MFD_CLOEXEC);
	struct child child = {};
	struct error *err;

	*trial = (struct trial){ .by_name = trial->by_name };
	if (stream < 0 || log < 0)
		return error_failure("cannot make a temporary file: %m");
	if (!event_plan_command(plan, "-", &arguments) ||
	    !child_add(&arguments, "--", "/bin/sh", "-c", ":", NULL))
		return &error_no_memory;
	if ((err = child_start_perf(&child, &arguments, -1, stream, log)))
		return err;
	trial->works = !child_wait(&child);

	ssize_t length = pread(log, trial->complaint, sizeof(trial->complaint) - 1, 0);

	while (length > 0 && trial->complaint[length - 1] == '\n')
		trial->complaint[--length] = '\0';
	return trial->works ? judge_stream(plan, stream, trial) : NULL;
}

static struct error *explain_refusal(const struct event_plan *plan, const char *complaint)
{
	int fd __close = open(PARANOID_FILE, O_RDONLY | O_CLOEXEC);
	char level[16] = "";

	if (!strstr(complaint, "perf_event_paranoid") && !strstr(complaint, "No permission"))
		return error_failure(
			"perf cannot record even cpu-clock with build IDs, which takes Linux 5.12 and perf 5.14%s; it says:\n%s",
			plan->settings->call_graph ? ", or else with that --call-graph" : "",
			complaint);
	if (read(fd, level, sizeof(level) - 1) > 0)
		*strchrnul(level, '\n') = '\0';
	if (plan->with_kernel)
		return error_failure(
			"you may not record the kernel or all CPUs, as kernel.perf_event_paranoid is %s; run as root or with CAP_PERFMON, or attach with --pid",
			*level ? level : "unreadable");
	return error_failure(
		"the kernel does not let you record; kernel.perf_event_paranoid is %s\n"
		"Above 2, only root may record. To let users record their own programs until the next boot:\n"
		"  sudo sysctl kernel.perf_event_paranoid=2\n"
		"At 2 or below, a sandbox is in the way; a container needs CAP_PERFMON (--cap-add PERFMON).",
		*level ? level : "unreadable");
}

static void warn_of_left_out(const struct probed_event *event, const cpu_set_t *left_out)
{
	struct buffer cpus __buffer = {}, kinds __buffer = {};

	cpu_list_print(left_out, &cpus);
	cpu_list_print_kinds(left_out, &kinds);
	message_warning(
		"perf cannot record %s on CPU%s %s%s, so what runs there is left out; keep the command on the others with taskset",
		event->name, plural(CPU_COUNT(left_out)), buffer_text(&cpus), buffer_text(&kinds));
}

/*
 * Sets @choice, a member of @plan, to the first of @events that works, or NULL. One that reaches
 * more CPUs is better, unless it gives up the branch stack.
 */
static struct error *choose(struct event_plan *plan, const struct probed_event **choice,
			    const struct probed_event *events, size_t count, struct trial *trial)
{
	const struct probed_event *best = NULL;
	cpu_set_t left_out = {};
	struct error *err;

	for (*choice = events; *choice < events + count; ++*choice) {
		if (best && (!CPU_COUNT(&left_out) || (*choice)->detail != best->detail))
			break;
		if (!suits(*choice, plan))
			continue;
		settle(plan);
		if ((err = try_plan(plan, trial)))
			return err;
		if (trial->works && (!best || CPU_COUNT(&trial->left_out) < CPU_COUNT(&left_out))) {
			best = *choice;
			left_out = trial->left_out;
			plan->dummy |= trial->needs_dummy;
		}
	}
	*choice = best;
	settle(plan);
	if (best && CPU_COUNT(&left_out))
		warn_of_left_out(best, &left_out);
	return NULL;
}

struct error *event_probe(struct event_plan *plan, const struct record_settings *settings,
			  bool with_kernel, bool by_name)
{
	struct trial trial = { .by_name = by_name };
	struct error *err;

	*plan = (struct event_plan){ .settings = settings, .with_kernel = with_kernel };
	if ((err = choose(plan, &plan->execution, execution_events, ARRAY_SIZE(execution_events),
			  &trial)))
		return err;
	if (!plan->execution)
		return explain_refusal(plan, trial.complaint);
	/* Tried in company, as a processor may allow either event and not both. */
	return settings->misses && plan->execution->detail != SAMPLES_SPE ?
		       choose(plan, &plan->misses, miss_events, ARRAY_SIZE(miss_events), &trial) :
		       NULL;
}
