/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The tables of a counts file, which docs/fleet.md specifies. Users keep these files: the
 * numbers here, and those of the enums in counts.h that they hold, never change their meaning.
 */
#ifndef PROFGEN_COUNTS_TABLES_H
#define PROFGEN_COUNTS_TABLES_H

#include <profgen/base/buffer.h>
#include <profgen/counts/counts.h>

/* Tables come in this order. Those from TAG_EVENT on are repeated for each event. */
enum counts_tag {
	TAG_OBJECTS = 1,
	TAG_NAMES,
	TAG_FRAMES,
	TAG_PATHS,
	TAG_COMMANDS,
	TAG_LOSSES, /* version 3 */
	TAG_EVENT = 16,
	TAG_SHARES,
	TAG_SAMPLES,
	TAG_BRANCHES,
	TAG_UNWINDING,
	TAG_CONTEXTS,
	TAG_INTERRUPTIONS, /* this and the next two: version 2 */
	TAG_BRANCH_PERIODS,
	TAG_CONTEXT_PERIODS,
};

#define MAX_COLUMNS 16

/* Turns the difference of two words, taken as signed, into a number that is small if that is. */
static inline u64 zigzag(u64 difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline u64 unzigzag(u64 number)
{
	return number >> 1 ^ -(number & 1);
}

/* As counts_file_read(), for the tables alone, once inflated. */
__must_check struct error *counts_tables_read(const void *bytes, size_t size,
					      struct counts *counts);

/* Adds the tables of @counts, as counts_file_write() takes them, to @out. */
void counts_tables_write(const struct counts *counts, struct buffer *out);

__error struct error *counts_corrupt(const char *reason);

#endif
