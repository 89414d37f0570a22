/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Go gives a small leaf no frame, so a chain of frame pointers skips its caller. That is the very
 * call which its compiler wants to inline.
 */
#ifndef PROFGEN_GO_CALLERS_H
#define PROFGEN_GO_CALLERS_H

#include <profgen/jobs/job.h>

/* Gives such @hits their caller back where only one call fits, and else an unknown one. */
void go_callers_restore(struct job *job, hit_vector *hits);

/* Go matches calls by name and line. Without those, a file for the compiler is refused. */
__must_check struct error *go_callers_check_named(struct job *job);

#endif
