/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Servers copy their text onto huge pages at the same address, and perf then sees only anonymous
 * memory there. For the programs that the user named, this gives such addresses back to the file.
 */
#ifndef PROFGEN_MOVED_TEXT_H
#define PROFGEN_MOVED_TEXT_H

#include <profgen/collect/sample.h>
#include <profgen/symbols/catalog.h>

#include "overheard.h"

/* A program, as some processes have mapped it. */
struct mapped_program {
	struct {
		const char *path; /* pooled */
		struct build_id build_id;
	} key;
	const struct image *image; /* of a named binary, or NULL */
	bool judged;
};

struct loaded_program {
	struct {
		u64 pid;
	} key;
	u64 program; /* its index plus 1; 0 once the process runs another */
	u64 bias;    /* an address less its link-time address */
	bool moved;
	bool patched; /* before any move, a small part was replaced, perhaps by other code */
};

/* Set `named`, and zero the rest. */
struct moved_text {
	const binary_vector *named;
	TABLE(struct mapped_program) programs;
	TABLE(struct loaded_program) processes;
	struct string_pool paths;
};

void moved_text_deinit(struct moved_text *text);

void moved_text_note(struct moved_text *text, const struct overheard *record);

/* Changes @mapping, which perf gave for @address, if that is moved text. */
void moved_text_restore(const struct moved_text *text, u32 pid, u64 address,
			struct mapping *mapping);

#endif
