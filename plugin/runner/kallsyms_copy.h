/* SPDX-License-Identifier: GPL-2.0-only */
/* perf says nothing of a --kallsyms that it cannot use, so it is given a copy that it can. */
#ifndef PROFGEN_KALLSYMS_COPY_H
#define PROFGEN_KALLSYMS_COPY_H

#include <profgen/options/options.h>

/*
 * Checks the file of --kallsyms, and opens a copy with plain line ends as @fd, which the caller
 * closes in any case. @option overrides the user's on perf's command line. Without --kallsyms,
 * neither is changed.
 */
__must_check struct error *kallsyms_copy(const struct options *options, int *fd, char **option);

#endif
