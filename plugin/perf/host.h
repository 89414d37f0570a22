/* SPDX-License-Identifier: GPL-2.0-only */
/* The perf process that we are a guest in. Its plugin interface tells none of this. */
#ifndef PROFGEN_HOST_H
#define PROFGEN_HOST_H

#include <profgen/session/session.h>

/*
 * Tells the session of the recording: the one that the driver names, or else the one among perf's
 * open files. Without the driver, a stream is not found.
 */
__must_check struct error *host_find_recording(struct session *session);

/*
 * perf ignores what stop() returns, and does not tell it whether the input was read to its end. So
 * @handler runs when perf exits, with perf's status. Unless it returns 0, its result replaces that.
 */
void host_at_exit(int (*handler)(int perf_status, void *data), void *data);

/* Keeps standard output for the session alone; what perf prints there goes to standard error. */
__must_check struct error *host_claim_standard_output(struct session *session);

/*
 * perf takes SIGINT for the end of its input, and exits with 0. So the signal is held back while
 * perf reads, and we look for it ourselves.
 */
void host_hold_interrupt(void);
bool host_interrupted(void);

/* Forgets a held SIGINT, and lets the next one end the process. */
void host_release_interrupt(void);

#endif
