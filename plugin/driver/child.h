/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that the driver starts. It does not outlive the driver. */
#ifndef PROFGEN_CHILD_H
#define PROFGEN_CHILD_H

#include <sys/types.h>

#include <profgen/base/error.h>
#include <profgen/base/vector.h>

struct child {
	pid_t pid;
	bool signalled; /* we passed a signal on to it */
};

/* The perf to run: $PERF, or the one on PATH. */
const char *child_perf(void);

/* Starts a command line with that perf, and the build-ID cache that the user chose. */
__must_check bool child_add_perf(string_vector *arguments);

/* Adds words to a command line, and yields false if memory runs out. */
#define child_add(arguments, ...)                                   \
	child_add_words(arguments, (const char *[]){ __VA_ARGS__ }, \
			sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *))
__must_check bool child_add_words(string_vector *arguments, const char *const *words, size_t count);

/*
 * Runs @arguments, which end in NULL, and returns 0 or an errno. @input, @output and @log replace
 * its standard descriptors unless they are -1.
 */
__must_check int child_start(struct child *child, char *const *arguments, int input, int output,
			     int log);

/* The same for a command line that starts with child_perf(). */
__must_check struct error *child_start_perf(struct child *child, const string_vector *arguments,
					    int input, int output, int log);

/* Passes a signal on. */
void child_signal(struct child *child, int number);

/* Waits for the end, passing on the signals that we get, and returns the status from waitpid(). */
int child_wait(struct child *child);

/* Ends it at once, before it can write anything. */
void child_kill(struct child *child);

#endif
