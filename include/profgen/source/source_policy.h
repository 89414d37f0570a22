/* SPDX-License-Identifier: GPL-2.0-only */
/* The rules by which one compiler finds its own code in a profile. */
#ifndef PROFGEN_SOURCE_POLICY_H
#define PROFGEN_SOURCE_POLICY_H

#include <profgen/source/source_profile.h>
#include <profgen/symbols/debug_info.h>

enum call_targets {
	TARGETS_ALL,
	TARGETS_INDIRECT,
	TARGETS_NONE
};

struct source_policy {
	/* The discriminator that the compiler will look up, for the one in the DWARF. */
	u32 (*base_discriminator)(u32 discriminator);
	/* How many source-level runs one run of the instruction stands for. */
	u32 (*duplication_factor)(u32 discriminator);
	/* The bits of a base that number the copies of duplicated code, which are added up. */
	u32 copy_bits;
	bool adds_clones;    /* see clone_set.h */
	bool by_symbols;     /* it looks a function up by its symbol, not by its plain name */
	bool absent_is_cold; /* other versions guess the counts of a function with no record */
	bool knows_files;    /* so that it can tell functions of one name apart */
	bool by_statements;  /* a line's count is at most that of its statement's start */
	enum call_targets targets;
};

#define OLDEST_GCC 11
#define NEWEST_GCC 16

const struct source_policy *source_policy_llvm(const struct image *image);
const struct source_policy *source_policy_gcc(unsigned int version);

/* The index of the pseudo probe that a call's discriminator names. */
static inline u32 probe_index(u32 discriminator)
{
	return discriminator >> 3 & (discriminator & 1 << 28 ? 0x1fff : 0xffff);
}

static inline struct location source_policy_locate(const struct source_policy *policy,
						   const struct position *position)
{
	return (struct location){
		.offset = (position->line - position->scope->declaration_line) & 0xffff,
		.discriminator = policy->base_discriminator(position->discriminator),
	};
}

#endif
