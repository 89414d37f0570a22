/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stops a running thread for a moment, without a signal. The thread is traced only while it is
 * held, so it runs on if we die. One thread of ours must both take and release it.
 */
#ifndef PROFGEN_HOLD_H
#define PROFGEN_HOLD_H

#include <sys/types.h>

#include "../copy/copy_protocol.h"

enum hold_result {
	HOLD_TAKEN,
	HOLD_NOT_RUNNING, /* it has gone, or is in the kernel */
	HOLD_REFUSED,	  /* we may not trace it, or it is not a 64-bit program */
};

/*
 * Linux does not discard an ignored signal for a traced thread, but wakes another thread with it.
 * This says whether the end of a child of @tid could thus make a sibling's call fail with EINTR.
 */
bool hold_would_disturb(pid_t tid);

/* Unless that is HOLD_TAKEN, the thread is free again. The caller must have no child process. */
enum hold_result hold_take(pid_t tid, struct thread_state *state);
void hold_release(pid_t tid);

/* Reads the registers of a thread that we trace and that is stopped. */
bool hold_read_state(pid_t tid, struct thread_state *state);

/* 0 if we may trace @pid, or else an errno. It does not stop the process. */
int hold_try(pid_t pid);

#endif
