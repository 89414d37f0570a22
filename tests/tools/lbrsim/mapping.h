/* SPDX-License-Identifier: GPL-2.0-only */
/* The guest's executable mappings, as the kernel would have reported them. */
#ifndef LBRSIM_MAPPING_H
#define LBRSIM_MAPPING_H

#include <limits.h>
#include <stdint.h>

struct mapping {
	uint64_t start, end, offset, inode;
	uint64_t bias; /* run-time address minus ELF address */
	char path[PATH_MAX];
	struct mapping *next;
};

/* Code that is in no ELF file gets an anonymous mapping of one page. */
void mapping_find(uint64_t address, struct mapping *mapping);

#endif
