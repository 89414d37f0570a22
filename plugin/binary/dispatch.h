/* SPDX-License-Identifier: GPL-2.0-only */
/* Jumps through tables, as the instructions before them describe the tables. */
#ifndef PROFGEN_DISPATCH_H
#define PROFGEN_DISPATCH_H

#include <profgen/binary/code.h>

/* An entry leads to `base + (entry << shift)`. */
struct dispatch {
	u64 jump, table, base;
	u32 count; /* of entries; 0 if the code does not tell */
	u8 entry_size, shift;
	bool is_signed;
};

typedef VECTOR(struct dispatch) dispatch_vector;

/* Adds those of one function. */
void aarch64_find_dispatches(const struct image *image, const span_vector *spans,
			     dispatch_vector *dispatches);

#endif
