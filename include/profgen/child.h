/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that the driver starts. It does not outlive the driver. */
#ifndef PROFGEN_CHILD_H
#define PROFGEN_CHILD_H

#include <sys/types.h>

#include <profgen/error.h>
#include <profgen/vector.h>

struct child {
	pid_t pid;
	bool signalled; /* we passed a signal on to it */
};

/* The perf to run: $PERF, or the one on PATH. */
const char *child_perf(void);

/* Runs @arguments, which end in NULL. @input and @output replace its own unless they are -1. */
__must_check struct error *child_start(struct child *child, const string_vector *arguments,
				       int input, int output);

/* Waits for the end, passing on the signals that we get, and returns the status from waitpid(). */
int child_wait(struct child *child);

/* Ends it at once, before it can write anything. */
void child_kill(struct child *child);

#endif
