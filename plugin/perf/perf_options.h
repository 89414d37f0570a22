/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's own options. It does not pass them to a plugin, so we read its command line in /proc. */
#ifndef PROFGEN_PERF_OPTIONS_H
#define PROFGEN_PERF_OPTIONS_H

#include <stdbool.h>

/* Whether perf was given --header-only, and so has no cause to start the plugin. */
bool perf_options_show_only_header(void);

/* Whether all of them are among the few that are known to select no samples. */
bool perf_options_filter_nothing(void);

#endif
