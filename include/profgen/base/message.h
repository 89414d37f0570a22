/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What we say on standard error. Any part of a message may be untrusted, so control characters are
 * escaped and each line after the first is indented: no name can pose as a message.
 */
#ifndef PROFGEN_MESSAGE_H
#define PROFGEN_MESSAGE_H

#include <profgen/base/buffer.h>

__printf(1, 2) void message_note(const char *format, ...);

/* Several profiles may meet the same trouble, so a warning that was given is not given again. */
__printf(1, 2) void message_warning(const char *format, ...);

/* A warning that a profile is thin or stale, or lacks many samples. --strict fails on any. */
__printf(1, 2) void message_doubt(const char *format, ...);

/* That failure, if there was a doubt. @outcome says what became of the outputs. */
__must_check struct error *message_refuse_doubts(const char *outcome);

/* Prints and destroys @err, and returns the exit status for it: 0 for NULL. */
int message_error(struct error *err);

static inline double percent(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
