/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Turns the signals that would end the process into a flag, for the stretches in which there is
 * something to clean up. Signal handling is process-wide, and so is this module's state.
 */
#ifndef PROFGEN_INTERRUPT_H
#define PROFGEN_INTERRUPT_H

#include <profgen/base/compiler.h>

/*
 * From now on SIGINT, SIGTERM and SIGHUP set the flag and break off a waiting system call, and a
 * closed pipe or a file size limit fails the write instead of ending the process.
 */
void interrupt_catch(void);

/* The same, but the signals go to @handler, which may pass one on to interrupt_note(). */
void interrupt_divert(void (*handler)(int number));
void interrupt_note(int number);

/* The signal that came, or 0. */
int interrupt_seen(void);

/* The same, and forgets it. */
int interrupt_take(void);

#endif
