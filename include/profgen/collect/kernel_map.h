/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Where the kernel and its modules lay in the boot that was recorded.
 *
 * perf's own answer depends on the files that it finds: it gives an address with kallsyms, a file
 * offset with vmlinux or a module, and with kcore it takes modules for part of the kernel. So we
 * read the mapping records ourselves, and ask perf only for a stream that we cannot see.
 */
#ifndef PROFGEN_KERNEL_MAP_H
#define PROFGEN_KERNEL_MAP_H

#include <profgen/collect/sample.h>
#include <profgen/counts/counts.h>
#include <profgen/perfdata/recording.h>

#define KERNEL_NAME "[kernel.kallsyms]"

struct kernel_region {
	u64 start, end;
	u64 origin;	  /* the address that has offset 0 */
	const char *name; /* KERNEL_NAME, or "[module]" */
	struct build_id build_id;
};

/* Starts zeroed but for `recording`. */
struct kernel_map {
	const struct recording *recording;

	/* The rest is private. */
	bool read, recorded;
	VECTOR(struct kernel_region) regions; /* by start */
	struct string_pool strings;
};

void kernel_map_deinit(struct kernel_map *map);

/* What kind of object perf's @mapping is in. It must have a path. */
enum object_kind mapping_kind(const struct mapping *mapping);

/*
 * Turns perf's @mapping of @address, in @sample, into one that is the same in every boot. Code of
 * the kernel's that cannot be placed keeps its address for an offset, and is `unplaced`.
 */
void kernel_map_place(struct kernel_map *map, const struct sample *sample, u64 address,
		      struct mapping *mapping);

#endif
