/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Some runtimes keep generated code in a memfd, so that they can map it once to write and once to
 * run. perf takes that for a file. This treats it as the anonymous code that a JIT's map names.
 * A memfd can also hold a program or a library, which stays a file.
 */
#ifndef PROFGEN_MEMFD_CODE_H
#define PROFGEN_MEMFD_CODE_H

#include <profgen/base/string_pool.h>
#include <profgen/collect/sample.h>

#include "overheard.h"

struct memfd_process {
	struct {
		u64 pid;
	} key;
	const char *map; /* the name of its anonymous code, pooled */
	bool has_map;
};

/* Set `root`, and zero the rest. */
struct memfd_code {
	const char *root;			   /* of --symfs, or NULL */
	TABLE(struct { const char *key; }) shared; /* memfds, by pooled path */
	TABLE(struct memfd_process) processes;
	struct string_pool paths;
};

void memfd_code_deinit(struct memfd_code *code);

void memfd_code_note(struct memfd_code *code, const struct overheard *mapping);

/* Changes @mapping, which perf gave for @address, if that is generated code in a memfd. */
void memfd_code_place(struct memfd_code *code, u32 pid, u64 address, struct mapping *mapping);

#endif
