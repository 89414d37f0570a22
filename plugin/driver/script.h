/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs `perf script` with the plugin, and sees that a failure is explained. */
#ifndef PROFGEN_SCRIPT_H
#define PROFGEN_SCRIPT_H

#include <profgen/options/options.h>

#include "recorder.h"

/*
 * @options are what @argv parsed to. Without an error, @status is what to exit with: the plugin
 * has then said all there is to say. A @recorder, if given, is run to make the input.
 * Unless it is -1, @output is where "-" leads.
 */
__must_check struct error *script_run(const struct options *options, int argc, char *const *argv,
				      struct recorder *recorder, int output, int *status);

#endif
