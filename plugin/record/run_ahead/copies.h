/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tracer's side of the copies; see copy_protocol.h. A few are kept, each with the translated
 * code of one process. Only one thread may use them, and they end with it.
 */
#ifndef PROFGEN_COPIES_H
#define PROFGEN_COPIES_H

#include <stdatomic.h>

#include <profgen/base/child.h>

#include "../copy/copy_protocol.h"

#define MOST_COPIES 8

struct address_span {
	u64 start, end;
};

struct running_copy {
	struct child child; /* its ID is 0 if there is none */
	int channel, cpu;
	struct copy_shared *shared;
	struct copy_setup setup;
	u64 last_use;

	pid_t pid;			    /* of the process that it knows; 0 for none */
	VECTOR(struct address_span) stable; /* the code that it has mapped from files */
	struct address_span clock;	    /* the data of its vdso */
};

struct copies {
	char *program;
	struct running_copy all[MOST_COPIES];
	struct address_span own_clock;
	u64 uses;
};

struct burst_job {
	struct thread_state thread;
	pid_t pid, tid;
	int cpu; /* on which the copy should run */
	u32 most_branches;
	bool wants_callers;
	atomic_bool released; /* set before the thread runs again */
};

/* @copies starts zeroed. This starts the first, and so fails where none can run. */
__must_check struct error *copies_init(struct copies *copies);
void copies_deinit(struct copies *copies);

/* Runs the held thread ahead. It can block for long, as it reads the thread's memory. */
void copies_run(struct copies *copies, const struct burst_job *job, struct burst *burst);

/* Tells of a new mapping. @is_code: it is executable, private, read-only and from a file. */
void copies_note_mapping(struct copies *copies, pid_t pid, struct address_span span, bool is_code);

/* Tells that @pid is now another program or process. 0 stands for all. */
void copies_forget(struct copies *copies, pid_t pid);

#endif
