/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's own options. It does not pass them to a plugin, so we read its command line in /proc. */
#ifndef PROFGEN_PERF_OPTIONS_H
#define PROFGEN_PERF_OPTIONS_H

#include <stdbool.h>

/* Whether perf was given --header-only, and so has no cause to start the plugin. */
bool perf_options_show_only_header(void);

/* Whether all of them are among the few that are known to select no samples. */
bool perf_options_filter_nothing(void);

/*
 * If perf would print nothing but samples, this executes it anew with the options that map_watch.h
 * needs, and with --restarted for the plugin. Otherwise it returns. Call it before perf opens its
 * input.
 */
void perf_options_restart(void);

#endif
