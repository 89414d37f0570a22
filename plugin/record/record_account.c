// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/counts/event_kind.h>
#include <profgen/perfdata/loss_tally.h>

#include "record_account.h"

/* Less time in the kernel than this, in seconds or as a share, changes no picture. */
#define WORRYING_SYSTEM_SECONDS 0.05
#define WORRYING_SYSTEM_SHARE 0.2

static const char *details_of(const struct event_plan *plan, enum event_role role)
{
	enum sample_detail detail = plan->roles[role].event->detail;
	bool has_chains = event_plan_chains(plan, role);

	if (detail == SAMPLES_SPE)
		return "single branches";
	if (detail == SAMPLES_BRANCH_STACKS)
		return has_chains ? "branch stacks and call chains" : "branch stacks";
	return has_chains ? "call chains" : "no call chains";
}

void record_announce(const struct recorder *recorder)
{
	const struct event_plan *plan = &recorder->plan;
	const struct planned_event *misses = &plan->roles[ROLE_MISSES];
	bool estimates =
		plan->needs.branches && !plan->roles[ROLE_BRANCHES].event && !plan->runs_ahead;

	if (plan->runs_ahead)
		message_note(
			"recording branch stacks by run-ahead, %.0f times for each second of CPU time: this machine has no branch recorder",
			1e9 / (double)tracer_interval(plan->settings));
	for (enum event_role role = ROLE_BRANCHES; role <= ROLE_TIME; role++)
		if (plan->roles[role].event)
			message_note(
				"recording %s with %s: %s%s", plan->roles[role].spec,
				details_of(plan, role), plan->roles[role].event->reason,
				estimates ?
					"; with no branch stacks, execution counts will be estimated" :
					"");
	if (misses->event)
		message_note("recording branch misses as %s: %s", misses->spec,
			     misses->event->reason);
	if (plan->lacks_frame_pointers)
		message_note(
			"%s keeps no frame pointers, so %s",
			recorder->command && !plan->settings->pids ? *recorder->command :
								     "the program",
			plan->copies_stacks ?
				"stacks are copied and unwound; --call-graph=fp turns that off" :
				"views will lack callers; for those, add --call-graph=dwarf, or build with -fno-omit-frame-pointer");
	if (plan->roles[ROLE_WAITS].event)
		message_note(
			"recording " WAIT_EVENT_NAME ", which shows where threads wait%s",
			plan->settings->pids ?
				"; a wait that has begun already has no stack, and is left out" :
				"");
	if (!recorder->command && plan->settings->seconds < 0)
		message_note("recording until Ctrl-C%s",
			     plan->settings->pids ? ", or until the process ends" : "");
}

/* Negative unless there is a timer. The kernel turns a timer's frequency into a fixed period. */
static double seconds_covered(const struct opened_events *events)
{
	vector_for_each(event, &events->all) {
		double rate = (double)event->attr.sample_period;

		if (opened_event_is_software(event, PERF_COUNT_SW_CPU_CLOCK) &&
		    !(event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK))
			return (double)event->samples * (event->attr.freq ? 1 / rate : rate / 1e9);
	}
	return -1;
}

static void note_times(const struct recorder *recorder, bool verbose)
{
	const struct keeper_report *report = &recorder->report;
	double covered = seconds_covered(&recorder->events);
	u64 samples = recorder->samples - recorder->bursts.samples - recorder->waits.samples;
	struct buffer text __buffer = {};

	buffer_printf(&text, "recorded for %.2f s", report->elapsed);
	if (report->has_time)
		buffer_printf(&text, ", with %.2f s of user and %.2f s of system time",
			      report->time.user, report->time.system);
	if (!recorder->has_trace)
		buffer_printf(&text, "; %" PRIu64 " sample%s", samples, plural(samples));
	if (covered >= 0)
		buffer_printf(&text, ", which cover %.2f s", covered);
	buffer_printf(&text, " of user code%s",
		      recorder->plan.kernel_time ? " and the kernel" : "");
	if (recorder->plan.roles[ROLE_WAITS].event)
		buffer_printf(&text, "\n%" PRIu64 " wait%s, of %.2f s over all threads",
			      recorder->waits.samples, plural(recorder->waits.samples),
			      (double)recorder->waits.nanoseconds / 1e9);
	if (recorder->bursts.is_on)
		burst_event_describe(&recorder->bursts, verbose, &text);
	message_note("%s", buffer_text(&text));
}

void record_give_account(const struct recorder *recorder, const struct options *options)
{
	const struct event_plan *plan = &recorder->plan;
	struct cpu_time time = recorder->report.time;

	if (!options->quiet)
		note_times(recorder, options->verbose);
	if (plan->needs.time && !plan->needs.user_only && !plan->kernel_time &&
	    recorder->report.has_time && time.system > WORRYING_SYSTEM_SECONDS &&
	    time.system > WORRYING_SYSTEM_SHARE * (time.user + time.system))
		message_warning(
			"%.0f%% of the CPU time was in the kernel, which you may not record, so the views leave it out; "
			"record as root, or after: sudo sysctl kernel.perf_event_paranoid=1",
			100 * time.system / (time.user + time.system));
	/* The plugin does this for a stream. */
	if (recorder->file)
		losses_warn(recorder->lost, saturating_add(recorder->samples, recorder->lost),
			    plan->settings->off_cpu);
	if (recorder->bursts.is_on)
		burst_event_warn(&recorder->bursts);
	if (recorder->has_jitdump)
		message_warning(
			"the program wrote a jitdump; to name its generated code, %srun: perf inject --jit -i RECORDING -o jit.data, "
			"and give perf profgen -i jit.data",
			recorder->file ? "" : "record with -i RECORDING in place of the outputs, ");
}
