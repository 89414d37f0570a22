/* SPDX-License-Identifier: GPL-2.0-only */
/* Text for a terminal, which goes through the user's pager if it is long, as perf's does. */
#ifndef PROFGEN_PAGER_H
#define PROFGEN_PAGER_H

#include <profgen/base/buffer.h>

/* The shell command in $PERF_PAGER or $PAGER, or else less; as of the first call. */
const char *pager_command(void);

/* Shows @text on @terminal, and returns when the reader has left the pager. */
__must_check struct error *pager_show(const char *command, const struct buffer *text, int terminal);

#endif
