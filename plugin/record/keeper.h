/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A process of ours that starts the command, and tells perf when to stop. It is apart from the
 * driver so that it keeps time while the driver waits for a slow reader, and so that it can end
 * the command and all its descendants even if the driver is killed.
 */
#ifndef PROFGEN_KEEPER_H
#define PROFGEN_KEEPER_H

#include <profgen/options/options.h>

#include "process.h"

/* How long the command's processes may take to obey SIGTERM. */
#define GRACE_SECONDS 5

struct keeper {
	pid_t pid;     /* 0 while there is none */
	pid_t command; /* 0 if there is none */
	int channel;
	int tracer;	      /* its channel, if there is one; see tracer.h */
	int control, answers; /* perf's ends, for its --control; -1 once it has them */
	struct memory_hook hook;
};

struct keeper_report {
	bool began;   /* perf became ready, and the command was let go */
	bool stopped; /* by the time limit or a signal, and not by the command's end */
	bool had_to_kill;
	int wait_status; /* of the command */
	double elapsed;
	u64 end; /* by clock_nanoseconds() */
	bool has_time;
	struct cpu_time time; /* of what was recorded */
};

/*
 * Starts @command, which may be NULL, with @output as its standard output. It is held before its
 * first instruction until perf answers on `control`.
 *
 * From here on, SIGINT, SIGTERM and SIGHUP end the recording and not the driver. Only a Ctrl-C that
 * comes well after the first signal counts as an interrupt; see interrupt.h.
 */
__must_check struct error *keeper_start(struct keeper *keeper,
					const struct record_settings *settings,
					char *const *command, int output, bool with_tracer);

/* Has perf pass on what it has so far. */
void keeper_ask_for_records(const struct keeper *keeper);

/* Closes perf's ends of the control pipes. */
void keeper_hand_over(struct keeper *keeper);

/* Call when perf has ended. Waits for the command, and is false if the keeper was killed. */
bool keeper_finish(struct keeper *keeper, struct keeper_report *report);

/* Ends the command if it still runs. A zeroed keeper is allowed. */
void keeper_deinit(struct keeper *keeper);

#endif
