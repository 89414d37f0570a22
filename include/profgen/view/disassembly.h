/* SPDX-License-Identifier: GPL-2.0-only */
/* The instructions of a function as text, from objdump, as perf annotate has them. */
#ifndef PROFGEN_DISASSEMBLY_H
#define PROFGEN_DISASSEMBLY_H

#include <profgen/base/buffer.h>
#include <profgen/binary/image.h>

struct listed_instruction {
	u64 address;
	const char *text; /* untrusted */
};

struct disassembly {
	VECTOR(struct listed_instruction) instructions; /* by address */
	struct buffer output;
};

/* Fills a zeroed @disassembly, which needs disassembly_deinit() in any case. */
__must_check struct error *disassembly_init(struct disassembly *disassembly, const char *objdump,
					    const struct image *image, u64 start, u64 end);
void disassembly_deinit(struct disassembly *disassembly);

#endif
