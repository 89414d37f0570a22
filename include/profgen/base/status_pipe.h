/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The plugin's word to the driver on how the run ended. perf's exit status will not do: it is 0
 * after some refusals, and $PERF may name anything.
 */
#ifndef PROFGEN_STATUS_PIPE_H
#define PROFGEN_STATUS_PIPE_H

#include <profgen/base/error.h>

/* Any other word is an exit status, and then the plugin has said all there is to say. */
#define STATUS_PIPE_NONE (-1)

/* The driver's side. */
struct status_pipe {
	int ends[2];
	char *address; /* for status_pipe_open() */
};

/* Starts zeroed. Call just before perf is started, which inherits the pipe. */
__must_check struct error *status_pipe_init(struct status_pipe *status_pipe);
void status_pipe_deinit(struct status_pipe *status_pipe);

/* The last word, once perf has ended. */
int status_pipe_read(const struct status_pipe *status_pipe);

/* The plugin's side. With no @address, @fd is -1 and words go nowhere. */
__must_check struct error *status_pipe_open(const char *address, int *fd);
void status_pipe_write(int fd, u8 word);

#endif
