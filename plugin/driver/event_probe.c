// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include <profgen/child.h>
#include <profgen/event_probe.h>
#include <profgen/path.h>

#define PARANOID_FILE "/proc/sys/kernel/perf_event_paranoid"
#define RECORD_HEADER_ATTR 64

/*
 * Periods are fixed, as each sample counts the same and AMD's BRS takes no frequency. They are
 * prime, to keep out of step with loops, and give some thousands of samples a second.
 */
#define BRANCH_PERIOD "200003"
#define MISS_PERIOD "period=10007"

#define NO_BRANCH_STACK "execution counts will be estimated, as this machine offers perf no "

/* The best comes first. On a hybrid CPU, perf opens a name on each kind of core that has it. */
static const struct probed_event execution_events[] = {
	{ "br_inst_retired.near_taken", "br_inst_retired.near_taken:upp",
	  "precise taken branches with Intel's LBR give the truest counts", BRANCH_PERIOD, true },
	{ "br_inst_retired.near_taken", "br_inst_retired.near_taken:u",
	  "this machine has Intel's LBR, though no precise sampling", BRANCH_PERIOD, true },
	{ "ex_ret_brn_tkn", "ex_ret_brn_tkn:u",
	  "taken branches with AMD's BRS or LBR give the truest counts", BRANCH_PERIOD, true },
	{ "br_retired", "br_retired:u", "retired branches with Arm's BRBE give the truest counts",
	  BRANCH_PERIOD, true },
	{ "branches", "branches:u", "perf knows no event for taken branches on this processor",
	  BRANCH_PERIOD, true },
	{ "cycles", "cycles:upp", NO_BRANCH_STACK "branch stacks", "1000003", false },
	{ "cycles", "cycles:u", NO_BRANCH_STACK "branch stacks", "1000003", false },
	{ "cpu-clock", "cpu-clock:u", NO_BRANCH_STACK "branch stacks and no cycle counter",
	  "200003", false },
};

#define INEXACT "they are not precise here, so their skid will be corrected"

static const struct probed_event miss_events[] = {
	{ .name = "br_misp_retired.all_branches",
	  .spec = "br_misp_retired.all_branches/" MISS_PERIOD "/upp",
	  .reason = "they are precise" },
	{ .name = "branch-misses",
	  .spec = "branch-misses/" MISS_PERIOD "/upp",
	  .reason = "they are precise" },
	/* On Arm, the generic event may count branches that never retire. */
	{ .name = "br_mis_pred_retired",
	  .spec = "br_mis_pred_retired/" MISS_PERIOD "/u",
	  .reason = INEXACT },
	{ .name = "branch-misses", .spec = "branch-misses/" MISS_PERIOD "/u", .reason = INEXACT },
	/* BRS gives a branch stack to no event but its own. */
	{ .name = "branch-misses",
	  .spec = "branch-misses/" MISS_PERIOD ",branch_type=no/u",
	  .reason = INEXACT ", without a branch stack" },
};

bool event_plan_command(const struct event_plan *plan, const char *output, string_vector *arguments)
{
	const struct probed_event *event = plan->execution;

	/*
	 * Watching for BPF programs would add a second to every run. Some kernels refuse an
	 * ordinary user a plain -g, even for an event of user space only.
	 */
	return child_add(arguments, child_perf(), "record", "--buildid-mmap", "--no-bpf-event",
			 "-o", output, "-e", event->spec, "-c", event->period) &&
	       (!plan->misses || child_add(arguments, "-e", plan->misses->spec)) &&
	       (event->branch_stack ? child_add(arguments, "-j", "any,u", "--") :
				      child_add(arguments, "-g", "--user-callchains", "--"));
}

/* With no cycle counter, perf records a timer in its place, and still succeeds. */
static bool recorded_timer(int stream)
{
	struct {
		u64 magic, size;
		struct perf_event_header header;
		u32 type;
	} start;

	return pread(stream, &start, sizeof(start), 0) == sizeof(start) &&
	       start.header.type == RECORD_HEADER_ATTR && start.type == PERF_TYPE_SOFTWARE;
}

struct trial {
	bool works;
	char complaint[2048]; /* the start of what perf said */
};

static struct error *try_plan(const struct event_plan *plan, struct trial *trial)
{
	string_vector arguments __vector = {};
	int stream __close = memfd_create("stream", MFD_CLOEXEC);
	int log __close = memfd_create("log", MFD_CLOEXEC);
	struct child child = {};
	struct error *err;

	*trial = (struct trial){};
	if (stream < 0 || log < 0)
		return error_failure("cannot make a temporary file: %m");
	if (!event_plan_command(plan, "-", &arguments) ||
	    !child_add(&arguments, "/bin/sh", "-c", ":", NULL))
		return &error_no_memory;
	if ((err = child_start_perf(&child, &arguments, -1, stream, log)))
		return err;
	trial->works = !child_wait(&child) &&
		       (!recorded_timer(stream) || !strcmp(plan->execution->name, "cpu-clock"));

	ssize_t length = pread(log, trial->complaint, sizeof(trial->complaint) - 1, 0);

	while (length > 0 && trial->complaint[length - 1] == '\n')
		trial->complaint[--length] = '\0';
	return NULL;
}

static struct error *explain_refusal(const char *complaint)
{
	int fd __close = open(PARANOID_FILE, O_RDONLY | O_CLOEXEC);
	char level[16] = "";

	if (!strstr(complaint, "perf_event_paranoid") && !strstr(complaint, "No permission"))
		return error_failure(
			"perf cannot record even cpu-clock with build IDs, which takes Linux 5.12 and perf 5.14; it says:\n%s",
			complaint);
	if (read(fd, level, sizeof(level) - 1) > 0)
		*strchrnul(level, '\n') = '\0';
	return error_failure(
		"the kernel does not let you record; kernel.perf_event_paranoid is %s\n"
		"Above 2, only root may record. To let users record their own programs until the next boot:\n"
		"  sudo sysctl kernel.perf_event_paranoid=2\n"
		"At 2 or below, a sandbox is in the way; a container needs CAP_PERFMON (--cap-add PERFMON).",
		*level ? level : "unreadable");
}

struct error *event_probe(struct event_plan *plan, bool want_misses)
{
	struct trial trial;
	struct error *err;

	array_for_each(event, execution_events) {
		*plan = (struct event_plan){ event, NULL };
		if ((err = try_plan(plan, &trial)))
			return err;
		if (trial.works)
			break;
	}
	if (!trial.works)
		return explain_refusal(trial.complaint);
	if (!want_misses)
		return NULL;
	/* Tried in company, as a processor may allow either event and not both. */
	array_for_each(event, miss_events) {
		plan->misses = event;
		if ((err = try_plan(plan, &trial)) || trial.works)
			return err;
	}
	plan->misses = NULL;
	return NULL;
}
