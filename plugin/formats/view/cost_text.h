/* SPDX-License-Identifier: GPL-2.0-only */
/* Costs and names as people want to read them. */
#ifndef PROFGEN_COST_TEXT_H
#define PROFGEN_COST_TEXT_H

#include <profgen/base/buffer.h>

bool unit_is_time(const char *unit);

/* Adds @cost with its unit. Times are in ms or s. */
void cost_text_add(struct buffer *out, u64 cost, const char *unit);

/*
 * Adds @name, which is printable, in at most @letters characters. What is cut of a qualified name
 * is its start, and @ellipsis marks the place.
 */
void name_text_add(struct buffer *out, const char *name, size_t letters, const char *ellipsis);

#endif
