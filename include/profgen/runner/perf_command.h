/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of the user's perf. */
#ifndef PROFGEN_PERF_COMMAND_H
#define PROFGEN_PERF_COMMAND_H

#include <profgen/base/child.h>

/* The perf to run: $PERF, or the one on PATH. */
const char *perf_command_program(void);

/* Starts a command line with that perf, and the build-ID cache that the user chose. */
void perf_command_begin(string_vector *arguments);

/* As child_start(), for such a command line. */
__must_check struct error *perf_command_start(struct child *child, const string_vector *arguments,
					      int input, int output, int log);

#endif
