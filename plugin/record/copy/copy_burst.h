/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy's main loop: it runs each thread that the tracer gives it, and logs its taken branches. */
#ifndef PROFGEN_COPY_BURST_H
#define PROFGEN_COPY_BURST_H

#include <signal.h>

#include "copy_system.h"

__noreturn void burst_serve(struct copy_shared *shared);

/* For the signals of faults. It needs a stack of its own, and may not return. */
void burst_handle_fault(int number, siginfo_t *info, void *context);

#endif
