/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One run of `perf record`: on a command, on running processes, or on the whole system. perf always
 * writes a stream, and each record passes through here on its way to a file or to `perf script`.
 */
#ifndef PROFGEN_RECORDER_H
#define PROFGEN_RECORDER_H

#include <profgen/base/child.h>

#include "event_probe.h"
#include "keeper.h"
#include "opened_events.h"
#include "recording_writer.h"
#include "run_ahead/burst_event.h"
#include "sampled_binaries.h"
#include "wait_event.h"

/* The caller zeroes it, fills in the first part, and starts the keeper and any bursts. */
struct recorder {
	struct event_plan plan;
	char *const *command;	       /* ends in NULL; NULL if there is none */
	struct recording_writer *file; /* NULL: the records are for recorder_read() */
	struct keeper keeper;
	struct burst_event bursts;

	/* What the recording showed. */
	struct opened_events events;
	struct sampled_binaries binaries;
	struct wait_event waits;
	struct keeper_report report;
	u64 samples, lost;
	bool has_trace, has_jitdump;

	struct memory_hook hook;
	struct child perf; /* its ID is 0 unless it runs */
	int stream, log;   /* valid while it runs */
	VECTOR(char) input;
	struct buffer output;
	size_t output_taken;
	int perf_status; /* this and the next two are set at the end of the stream */
	struct child_log complaint;
	bool has_report;
	bool has_header, past_preamble, has_ended;
};

__must_check struct error *recorder_start(struct recorder *recorder);

/* As read(), for the stream. With a `file`, it returns only at the end or on a failure. */
ssize_t recorder_read(struct recorder *recorder, void *block, size_t room);

/*
 * Call at the end of the stream. It fails unless the recording is whole.
 * A signal leaves a whole one. So does a command that runs and fails, which gets a warning.
 */
__must_check struct error *recorder_finish(struct recorder *recorder);

/* Ends perf and the command, if they still run. An attached process is left alone. */
void recorder_deinit(struct recorder *recorder);

#endif
