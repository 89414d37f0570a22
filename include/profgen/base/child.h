/* SPDX-License-Identifier: GPL-2.0-only */
/* Another program, run as our child. It is signalled if the thread that started it ends. */
#ifndef PROFGEN_CHILD_H
#define PROFGEN_CHILD_H

#include <sys/types.h>

#include <profgen/base/buffer.h>
#include <profgen/base/error.h>
#include <profgen/base/vector.h>

enum child_role {
	CHILD_PLAIN,
	CHILD_APART, /* out of reach of the terminal's signals, and of `kill 0` */
	CHILD_HELD,  /* stopped before its program's first instruction, until it gets SIGCONT */
};

struct child {
	enum child_role role;
	int inherited[2]; /* descriptors that it keeps beside the standard three; 0 for none */
	pid_t pid;
	bool signalled; /* we passed a signal on to it */
};

/* Finds a file of ours in the driver's own folder. The caller frees @path, even after a failure. */
__must_check struct error *child_find_beside_us(const char *name, char **path);

/* Adds words to a command line. */
#define child_add(arguments, ...)                                   \
	child_add_words(arguments, (const char *[]){ __VA_ARGS__ }, \
			sizeof((const char *[]){ __VA_ARGS__ }) / sizeof(const char *))
void child_add_words(string_vector *arguments, const char *const *words, size_t count);

/*
 * Runs @arguments, which end in NULL, and returns 0 or an errno. @input, @output and @log replace
 * its standard descriptors unless they are -1.
 */
__must_check int child_start(struct child *child, char *const *arguments, int input, int output,
			     int log);

/* Runs @arguments to their end, and adds what they print to @output. False if they failed. */
bool child_capture(char *const *arguments, struct buffer *output);

/* Makes a pipe that is large enough for a recording to flow through it. */
__must_check struct error *child_make_pipe(int ends[2]);

struct child_log {
	char text[2048];
};

/* The start of what a child wrote to the file @fd. */
struct child_log child_read_log(int fd);

/* Waits for the end, passing on the signals that we get, and returns the status from waitpid(). */
int child_wait(struct child *child);

/* Ends it at once, before it can write anything. */
void child_kill(struct child *child);

/* Has that done if memory runs out. Drop @hook once the child has been waited for. */
void child_add_hook(struct child *child, struct memory_hook *hook);

#endif
