/* SPDX-License-Identifier: GPL-2.0-only */
/* Profiles for compilers: ranges and branches of one binary, and from them counts by source. */
#ifndef PROFGEN_COMPILER_MODEL_H
#define PROFGEN_COMPILER_MODEL_H

#include <profgen/address/raw_contexts.h>
#include <profgen/jobs/model.h>
#include <profgen/models/early_branches.h>
#include <profgen/source/source_profile.h>

struct compiler_profile {
	struct early_branches early;
	struct raw_profile raw;
	raw_contexts contexts; /* the same by context, if the profile has contexts */
	u64 raw_base;	       /* subtracted from the addresses of the raw profile */
	double estimate_scale; /* what one sample counts if the counts are estimated; else 0 */
	struct source_profile source;
	unsigned int gcc_version; /* whose rules `source` follows; 0 for those of LLVM */
};

/* Both build a struct compiler_profile. The first leaves `source` empty. */
extern const struct model raw_model, source_model;

#endif
