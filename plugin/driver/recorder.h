/* SPDX-License-Identifier: GPL-2.0-only */
/* One run of `perf record`: on a command, on running processes, or on the whole system. */
#ifndef PROFGEN_RECORDER_H
#define PROFGEN_RECORDER_H

#include "child.h"
#include "event_probe.h"

struct recorder {
	struct event_plan plan;
	char *const *command; /* ends in NULL; may be NULL if the plan has other things to record */
	int command_output;   /* the descriptor that becomes the command's standard output */

	/* From recorder_start() until recorder_finish() or recorder_abandon(). */
	struct child child;
	int reports;
};

/* Records to the file @output; or, if that is "-", to the descriptor @stream. */
__must_check struct error *recorder_start(struct recorder *recorder, const char *output,
					  int stream);

/*
 * Waits for the end, and fails unless the recording is whole. Ctrl-C leaves a whole one. So does a
 * command that runs and fails, which gets a warning.
 */
__must_check struct error *recorder_finish(struct recorder *recorder);

/* Ends the recorder at once, and asks the command to end. An attached process is left alone. */
void recorder_abandon(struct recorder *recorder);

#endif
