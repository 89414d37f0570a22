// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/message.h>
#include <profgen/base/path.h>
#include <profgen/counts/event_kind.h>
#include <profgen/counts/event_name.h>
#include <profgen/runner/perf_command.h>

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
/* A service that pays for run-ahead gets so many times fewer samples of time. */
#define GENTLER 7
/* Samples with copies of the stack are large, so there are so many times fewer. */
#define SPARSER 5
/* Threads that contend switch in bursts, so their buffers together get up to so many bytes. */
#define WAIT_BUFFERS (64 << 20)

/* The best comes first. perf opens a name on each kind of core that has it, and on no other. */
static const struct probed_event branch_events[] = {
	{ "br_inst_retired.near_taken", "", "pp",
	  "precise taken branches with Intel's LBR give the truest counts", BRANCH_PERIOD,
	  SAMPLES_BRANCH_STACKS },
	{ "br_inst_retired.near_taken", "", "",
	  "this machine has Intel's LBR, though no precise sampling", BRANCH_PERIOD,
	  SAMPLES_BRANCH_STACKS },
	{ "ex_ret_brn_tkn", "", "", "taken branches with AMD's BRS or LBR give the truest counts",
	  BRANCH_PERIOD, SAMPLES_BRANCH_STACKS },
	{ "br_retired", "", "", "retired branches with Arm's BRBE give the truest counts",
	  BRANCH_PERIOD, SAMPLES_BRANCH_STACKS },
	{ "branches", "", "",
	  "perf knows no event for taken branches on every core of this processor", BRANCH_PERIOD,
	  SAMPLES_BRANCH_STACKS },
	/* Its period counts all operations, and the filters then keep the branches that retired. */
	{ "branch", "branch_filter=1,event_filter=2,jitter=1", "",
	  "this machine has Arm's SPE, though no branch stacks", "20011", SAMPLES_SPE },
};

static const struct probed_event time_events[] = {
	{ "cycles", "", "pp", "it shows where the time goes", "1000003", SAMPLES_CALL_CHAINS },
	{ "cycles", "", "", "it shows where the time goes", "1000003", SAMPLES_CALL_CHAINS },
	{ "cpu-clock", "", "", "this machine offers perf no cycle counter", "200003",
	  SAMPLES_CALL_CHAINS },
};

static const struct probed_event *const timer_event = &time_events[ARRAY_SIZE(time_events) - 1];

/* See wait_event.h. */
static const struct probed_event wait_event = {
	WAIT_EVENT_NAME,    "name=" WAIT_EVENT_NAME, "", "it shows where threads wait", "1",
	SAMPLES_CALL_CHAINS
};

#define MISS_EVENT(event, more_terms, modifiers, why)                                              \
	{                                                                                          \
		.name = (event), .terms = (more_terms), .precision = (modifiers), .reason = (why), \
		.period = MISS_PERIOD                                                              \
	}
#define INEXACT "they are not precise here, so their skid will be corrected"

static const struct probed_event miss_events[] = {
	MISS_EVENT("br_misp_retired.all_branches", "", "pp", "they are precise"),
	/* Arm's driver accepts pp and ignores it, and its generic event counts speculated branches.
	 */
	MISS_EVENT("br_mis_pred_retired", "", "", INEXACT),
	MISS_EVENT("branch-misses", "", "pp",
		   "the skid of any that are not precise will be corrected"),
	MISS_EVENT("branch-misses", "", "", INEXACT),
	/* BRS gives a branch stack to no event but its own. */
	MISS_EVENT("branch-misses", "branch_type=no", "", INEXACT ", without a branch stack"),
};

const char *event_plan_chains(const struct event_plan *plan, enum event_role role)
{
	const char *kind = plan->settings->call_graph;

	if (!kind && (role == ROLE_TIME || role == ROLE_WAITS))
		kind = plan->needs.every_caller || plan->copies_stacks ? "dwarf" : "fp";
	return kind && strcmp(kind, "none") != 0 ? kind : NULL;
}

static enum event_role first_role(const struct event_plan *plan)
{
	return plan->roles[ROLE_BRANCHES].event ? ROLE_BRANCHES : ROLE_TIME;
}

static unsigned long long period_of(const struct event_plan *plan, enum event_role role)
{
	unsigned long long usual = strtoull(plan->roles[role].event->period, NULL, 10);

	if (role != ROLE_TIME)
		return usual;
	if (plan->runs_ahead && !record_follows_command(plan->settings))
		return usual * GENTLER;
	return plan->copies_stacks ? usual * SPARSER : usual;
}

/* perf's options set the rate and the stacks of the first event. The others need terms. */
static void spell(struct event_plan *plan, enum event_role role)
{
	const struct probed_event *event = plan->roles[role].event;
	bool is_time = role == ROLE_TIME || role == ROLE_WAITS;
	bool kernel = is_time ? plan->kernel_time : plan->needs.kernel;
	bool is_second = is_time && first_role(plan) != ROLE_TIME;
	const char *name = role == ROLE_WAITS ? "context-switches" : event->name;
	struct buffer terms __buffer = {};

	if (role == ROLE_MISSES || role == ROLE_WAITS || (is_second && !plan->settings->frequency))
		buffer_printf(&terms, ",period=%llu", period_of(plan, role));
	if (*event->terms)
		buffer_printf(&terms, ",%s", event->terms);
	if (is_second && !event_plan_has_spe(plan))
		buffer_add_string(&terms, ",branch_type=no");
	if (is_second && !plan->settings->call_graph)
		buffer_printf(&terms, ",call-graph=%s", event_plan_chains(plan, role));

	const char *list = buffer_text(&terms);

	snprintf(plan->roles[role].spec, sizeof(plan->roles[role].spec), "%s%s%s%s%s%s",
		 event->detail == SAMPLES_SPE ? "arm_spe" : name, *list ? "/" : "", list + !!*list,
		 *list			      ? "/" :
		 !kernel || *event->precision ? ":" :
						"",
		 kernel ? "" : "u", event->precision);
}

/* Call it whenever an event changes. */
static void settle(struct event_plan *plan)
{
	const struct record_settings *settings = plan->settings;

	for (enum event_role role = 0; role < ROLE_COUNT; role++)
		if (plan->roles[role].event)
			spell(plan, role);
	if (settings->frequency || settings->period)
		snprintf(plan->rate, sizeof(plan->rate), "%" PRIu64,
			 settings->frequency ?: settings->period);
	else if (event_plan_execution(plan))
		snprintf(plan->rate, sizeof(plan->rate), "%llu", period_of(plan, first_role(plan)));
}

void event_plan_copy_stacks(struct event_plan *plan)
{
	plan->copies_stacks = true;
	settle(plan);
}

static void add_stacks(const struct event_plan *plan, string_vector *arguments)
{
	const char *kind = event_plan_chains(plan, first_role(plan));
	bool has_time = plan->roles[ROLE_TIME].event;

	if (event_plan_execution(plan)->detail == SAMPLES_BRANCH_STACKS)
		child_add(arguments, "-j", plan->needs.kernel ? "any" : "any,u");
	if (kind)
		child_add(arguments, "--call-graph", kind);
	/* Some kernels refuse an ordinary user the kernel's chains, even for an event without any.
	 */
	if ((kind || has_time) && !plan->needs.kernel && !(has_time && plan->kernel_time))
		child_add(arguments, "--user-callchains");
}

/* Whether we may lock @size bytes beyond what the kernel allows each user of perf. */
static bool may_lock(size_t size)
{
	void *block = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);

	return block != MAP_FAILED && !munmap(block, size);
}

/* For each CPU. NULL for perf's usual size. */
static const char *buffer_size(const struct event_plan *plan)
{
	static const char *const larger[] = { "16M", "8M", "4M", "2M", "1M" };

	for (size_t i = 0; plan->roles[ROLE_WAITS].event && i < ARRAY_SIZE(larger); i++) {
		size_t all = (strtoul(larger[i], NULL, 10) << 20) * get_nprocs();

		if (all <= WAIT_BUFFERS && may_lock(all))
			return larger[i];
	}
	/* The usual size takes all that a user may lock, and run-ahead needs a little. */
	return plan->runs_ahead && geteuid() ? "256K" : NULL;
}

void event_plan_command(const struct event_plan *plan, string_vector *arguments)
{
	const struct record_settings *settings = plan->settings;
	const char *pages = settings->mmap_pages ?: buffer_size(plan);

	/* Watching for BPF programs would add a second to every run. */
	perf_command_begin(arguments);
	child_add(arguments, "record", "--buildid-mmap", "--no-bpf-event", "-o", "-");
	if (plan->dummy)
		child_add(arguments, "-e", "dummy:u");
	array_for_each(planned, plan->roles)
		if (planned->event)
			child_add(arguments, "-e", planned->spec);
	/* A jitdump is stamped by this clock. A hardware trace has its own. */
	child_add(arguments, settings->frequency ? "-F" : "-c", plan->rate);
	add_stacks(plan, arguments);
	if (!event_plan_has_spe(plan))
		child_add(arguments, "-k", "1");
	if (plan->roles[ROLE_WAITS].event)
		child_add(arguments, "--switch-events", "--period");
	if (pages)
		child_add(arguments, "-m", pages);
}

/* One buffer holds either branch stacks or LBR's call stacks, and SPE has no chains. */
static bool suits(const struct probed_event *event, const struct event_plan *plan)
{
	const char *kind = plan->settings->call_graph ?: "none";

	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it is a row of a table */
	if (event->detail == SAMPLES_SPE)
		return !strcmp(kind, "none") && !plan->settings->branch_stacks;
	return event->detail == SAMPLES_CALL_CHAINS || !has_prefix(kind, "lbr");
}

struct trial {
	enum event_role role;
	bool works;
	bool needs_dummy;
	cpu_set_t left_out; /* of the CPUs that the command may run on */
	struct child_log complaint;
};

static bool is_dummy(const struct opened_event *opened)
{
	return opened_event_is_software(opened, PERF_COUNT_SW_DUMMY);
}

/* Whether @opened stands for the event in @role, which is the last that @plan has so far. */
static bool is_on_trial(const struct event_plan *plan, enum event_role role,
			const struct opened_event *opened)
{
	const struct perf_event_attr *attr = &opened->attr;

	if (role == ROLE_MISSES)
		return !is_dummy(opened) && attr->sample_period == strtoull(MISS_PERIOD, NULL, 10);
	return !is_dummy(opened) &&
	       (role == first_role(plan) || (attr->type <= PERF_TYPE_SOFTWARE &&
					     !(attr->sample_type & PERF_SAMPLE_BRANCH_STACK)));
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
static void judge_stream(const struct event_plan *plan, int stream, struct trial *trial)
{
	const struct probed_event *event = plan->roles[trial->role].event;
	struct opened_events events __cleanup(opened_events_deinit) = {};
	bool found = false;

	opened_events_read(&events, stream);
	if (!events.all.count)
		return;
	if (sched_getaffinity(0, sizeof(trial->left_out), &trial->left_out))
		CPU_ZERO(&trial->left_out);
	vector_for_each(opened, &events.all) {
		bool known = event->detail == SAMPLES_SPE ||
			     (opened->name && event_name_fits(event->name, opened->name));
		bool stand_in = trial->role != ROLE_MISSES &&
				opened->attr.type == PERF_TYPE_SOFTWARE &&
				strcmp(event->name, "cpu-clock") != 0;

		if (!is_on_trial(plan, trial->role, opened))
			continue;
		found = true;
		if (!known && (stand_in || (plan->needs.by_name && opened->name)))
			trial->works = false;
		for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
			if (!CPU_COUNT(&opened->cpus) || CPU_ISSET(cpu, &opened->cpus))
				CPU_CLR(cpu, &trial->left_out);
	}
	trial->works &= found;
	trial->needs_dummy = loses_mappings(&events);
}

static struct error *try_plan(const struct event_plan *plan, struct trial *trial)
{
	string_vector arguments __vector = {};
	int stream __close = memfd_create("stream", MFD_CLOEXEC);
	int log __close = memfd_create("log", MFD_CLOEXEC);
	struct child child = {};
	struct error *err;

	*trial = (struct trial){ .role = trial->role };
	if (stream < 0 || log < 0)
		return error_failure("cannot make a temporary file: %m");
	event_plan_command(plan, &arguments);
	child_add(&arguments, "--", "/bin/sh", "-c", ":", NULL);
	if ((err = perf_command_start(&child, &arguments, -1, stream, log)))
		return err;
	trial->works = !child_wait(&child);
	trial->complaint = child_read_log(log);
	if (trial->works)
		judge_stream(plan, stream, trial);
	return NULL;
}

static const char *paranoid_level(struct file_start *file)
{
	file_start_read(PARANOID_FILE, file);
	*strchrnul(file->text, '\n') = '\0';
	return *file->text ? file->text : "unreadable";
}

static struct error *explain_refusal(const struct event_plan *plan, const char *complaint)
{
	struct file_start file;
	const char *level = paranoid_level(&file);

	if (!strstr(complaint, "perf_event_paranoid") && !strstr(complaint, "No permission"))
		return error_failure(
			"perf cannot record even cpu-clock with build IDs, which takes Linux 5.12 and perf 5.14%s; it says:\n%s",
			plan->settings->call_graph || plan->settings->mmap_pages ?
				", or else with that --call-graph or --mmap-pages" :
				"",
			complaint);
	if (plan->needs.kernel)
		return error_failure(
			"you may not record %s, as kernel.perf_event_paranoid is %s; run as root or with CAP_PERFMON, or %s",
			plan->settings->all_cpus ? "all CPUs" : "the kernel", level,
			plan->settings->all_cpus ? "attach with --pid" : "leave out --kernel");
	return error_failure(
		"the kernel does not let you record; kernel.perf_event_paranoid is %s\n"
		"Above 2, only root may record. To let users record their own programs until the next boot:\n"
		"  sudo sysctl kernel.perf_event_paranoid=2\n"
		"At 2 or below, a sandbox is in the way; a container needs CAP_PERFMON (--cap-add PERFMON).",
		level);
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
 * Gives @role the first of @events that works, or none. One that reaches
 * more CPUs is better, unless it gives up the branch stack.
 */
static struct error *choose(struct event_plan *plan, enum event_role role,
			    const struct probed_event *events, size_t count, struct trial *trial)
{
	const struct probed_event *best = NULL, **choice = &plan->roles[role].event;
	cpu_set_t left_out = {};
	struct error *err;

	trial->role = role;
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

static bool may_open_timer(bool in_kernel)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_CPU_CLOCK,
					.disabled = true,
					.exclude_kernel = !in_kernel,
					.mmap2 = true,
					.build_id = true };
	int fd __close = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd >= 0;
}

/* Call it once the event for branches is known. */
static void plan_run_ahead(struct event_plan *plan)
{
	plan->runs_ahead = plan->needs.may_run_ahead && !event_plan_execution(plan);
	/* Beside a second event, perf gives each sample the ID that the bursts need too. */
	plan->dummy |= plan->runs_ahead;
}

static struct error *add_waits(struct event_plan *plan)
{
	struct file_start file;

	if (!plan->kernel_time)
		return error_failure(
			"--off-cpu samples threads in the kernel, which you may not record, as kernel.perf_event_paranoid is %s; "
			"run as root or with CAP_PERFMON, or after: sudo sysctl kernel.perf_event_paranoid=1",
			paranoid_level(&file));
	plan->roles[ROLE_WAITS].event = &wait_event;
	/* Threads wait in the C library, which seldom has frame pointers. */
	plan->copies_stacks = !plan->settings->call_graph;
	settle(plan);
	return NULL;
}

/* Each event is tried in the company of those before it, as a processor may not allow them all. */
static struct error *choose_by_trials(struct event_plan *plan)
{
	const struct event_needs *needs = &plan->needs;
	/* Cycles could not be added to the nanoseconds of waits. */
	const struct probed_event *times = plan->settings->off_cpu ? timer_event : time_events;
	struct trial trial = {};
	struct error *err;

	if (needs->branches &&
	    (err = choose(plan, ROLE_BRANCHES, branch_events, ARRAY_SIZE(branch_events), &trial)))
		return err;
	plan_run_ahead(plan);
	if ((needs->time || !event_plan_execution(plan)) &&
	    (err = choose(plan, ROLE_TIME, times, timer_event + 1 - times, &trial)))
		return err;
	if (!event_plan_execution(plan))
		return explain_refusal(plan, trial.complaint.text);
	return plan->settings->misses && !event_plan_has_spe(plan) ?
		       choose(plan, ROLE_MISSES, miss_events, ARRAY_SIZE(miss_events), &trial) :
		       NULL;
}

struct error *event_probe(struct event_plan *plan, const struct record_settings *settings,
			  struct event_needs needs)
{
	struct error *err = NULL;

	*plan = (struct event_plan){
		.settings = settings,
		.needs = needs,
		.kernel_time =
			needs.kernel || (needs.time && !needs.user_only && may_open_timer(true)),
	};
	/* A trial takes as long as a short recording. But only perf can judge its own options. */
	if (cpus_lack_counters() && !settings->call_graph && !settings->mmap_pages &&
	    !settings->all_cpus && may_open_timer(plan->kernel_time)) {
		plan_run_ahead(plan);
		plan->roles[ROLE_TIME].event = timer_event;
		settle(plan);
	} else {
		err = choose_by_trials(plan);
	}
	return !err && settings->off_cpu && needs.time ? add_waits(plan) : err;
}
