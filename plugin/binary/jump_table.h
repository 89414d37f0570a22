/* SPDX-License-Identifier: GPL-2.0-only */
/* The targets of a function's indirect jumps, as far as its tables show them. */
#ifndef PROFGEN_JUMP_TABLE_H
#define PROFGEN_JUMP_TABLE_H

#include <profgen/binary/code.h>

/*
 * Adds to @jumps each distinct target of each jump through a table, up to a number that is linear
 * in the function's size.
 */
void jump_tables_read(const struct image *image, const span_vector *spans, jump_vector *jumps);

#endif
