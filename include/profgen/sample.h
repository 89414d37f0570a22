/* SPDX-License-Identifier: GPL-2.0-only */
/* A sample, as the layers that know nothing of perf's plugin interface see it. */
#ifndef PROFGEN_SAMPLE_H
#define PROFGEN_SAMPLE_H

#include <linux/perf_event.h>

#include <profgen/compiler.h>

/* Where an address of the sample's process leads. The pointers last for one callback. */
struct mapping {
	const char *path; /* NULL: unmapped */
	const u8 *build_id;
	u32 build_id_size;
	bool in_kernel;
	u64 offset;
	const char *symbol; /* NULL if perf knows none */
	u32 symbol_offset;
};

struct sample {
	u64 ip, period;
	const struct perf_branch_entry *branches; /* newest first */
	size_t branch_count;
	const u64 *chain; /* innermost first, with the kernel's context markers */
	size_t chain_length;
	bool exact;
	const char *command;
	const void *payload; /* of a tracepoint */
	size_t payload_size;
	u64 address_space; /* samples with the same nonzero number have the same mappings */

	/* Valid only while the sample is, and only in its thread. */
	void (*resolve)(void *context, u64 address, struct mapping *mapping);
	void *context;
	struct mapping ip_mapping;
};

#endif
