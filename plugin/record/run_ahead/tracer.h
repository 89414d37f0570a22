/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The process that takes the bursts. It stops a running thread for a moment, has a private copy
 * run ahead of it for about a thousand taken branches, and lets the thread go on.
 *
 * It is apart from the driver, so that Ctrl-Z or a slow reader cannot leave a thread held. It is an
 * ancestor of the command, as Yama lets an ordinary user trace only descendants.
 */
#ifndef PROFGEN_TRACER_H
#define PROFGEN_TRACER_H

#include <profgen/options/options.h>

#include "../copy/copy_protocol.h"

/* Why a burst that was due was not begun. */
enum burst_miss {
	MISS_LATE,
	MISS_BUSY,
	MISS_NOT_RUNNING,
	MISS_WOULD_DISTURB,
	MISS_REFUSED,
	MISS_COUNT
};

#define PAUSE_STEP 10000 /* nanoseconds */

struct burst_account {
	u64 endings[ENDING_COUNT], misses[MISS_COUNT];
	u64 unsent; /* as the driver was not reading */
	u64 held, longest_pause;
	u32 pauses[1024]; /* by their length in steps; the last has all the longer ones */
};

/*
 * The driver sends the ID of the command, or 0. The tracer answers with a string, which is empty
 * or says why it cannot work. Then come these, until the driver shuts its side down.
 */
struct tracer_message {
	bool is_last;
	u32 pid, tid, cpu;
	u64 time;
	union {
		struct burst burst;
		struct burst_account account; /* in the last */
	};
};

/* Nanoseconds of CPU time from one burst to the next. */
u64 tracer_interval(const struct record_settings *settings);

bool tracer_wants_callers(const struct record_settings *settings);

/* Call it in a new process, which must end when it returns. */
void tracer_serve(const struct record_settings *settings, int channel);

#endif
