/* SPDX-License-Identifier: GPL-2.0-only */
/* The hash that a linker leaves in a binary to name that very build. */
#ifndef PROFGEN_BUILD_ID_H
#define PROFGEN_BUILD_ID_H

#include <profgen/base/compiler.h>

/* perf records no more than this. */
#define BUILD_ID_MAX 20

struct build_id {
	u8 bytes[BUILD_ID_MAX]; /* zero-padded */
	u32 size;		/* 0: there is none */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX + 1];
};

struct build_id build_id_from(const void *bytes, size_t size);
struct build_id_text build_id_text(const struct build_id *id);

/* False if either is missing. Sizes do not count, as perf before 5.10 padded every ID. */
bool build_id_equal(const struct build_id *a, const struct build_id *b);

#endif
