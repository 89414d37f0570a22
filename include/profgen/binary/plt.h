/* SPDX-License-Identifier: GPL-2.0-only */
/* The stubs through which an image calls into other objects. They have no symbols of their own. */
#ifndef PROFGEN_PLT_H
#define PROFGEN_PLT_H

#include <profgen/binary/code.h>

struct plt_slot {
	u64 address; /* in the global offset table */
	const char *name;
};

struct plt {
	bool loaded;
	VECTOR(struct plt_slot) slots;
};

void plt_deinit(struct plt *plt);

/* Sets @stub to the stub at @address, named after what it calls; its name is NULL if none is. */
void plt_find(struct plt *plt, const struct image *image, u64 address, struct symbol *stub);

#endif
