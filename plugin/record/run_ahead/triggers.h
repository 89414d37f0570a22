/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Timers that tell when a burst is due, and which thread is in user code just then. They count CPU
 * time, and follow new threads and children. The same events report new code.
 */
#ifndef PROFGEN_TRIGGERS_H
#define PROFGEN_TRIGGERS_H

#include <profgen/options/options.h>

#include "copies.h"

/* Each CPU has a ring, which the kernel overwrites. It has two readers, on two threads. */
struct trigger {
	int cpu, fd;
	struct perf_event_mmap_page *ring;
	u64 samples_read, changes_read;
};

struct triggers {
	VECTOR(struct trigger) all;
	VECTOR(int) timers;
};

struct trigger_sample {
	u32 pid, tid;
	u64 time;
};

/* Watches what @settings name, or else @command. @interval is in nanoseconds. Starts zeroed. */
__must_check struct error *triggers_open(struct triggers *triggers,
					 const struct record_settings *settings, pid_t command,
					 u64 interval);

/* Waits until a burst is due on that CPU. */
struct trigger_sample trigger_wait(struct trigger *trigger);

/* Tells @copies of the code and the processes that have come and gone since the last call. */
void triggers_report_changes(struct triggers *triggers, struct copies *copies);

#endif
