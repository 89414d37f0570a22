/* SPDX-License-Identifier: GPL-2.0-only */
/* Turns a raw profile into a source profile, by llvm-profgen's rules. */
#ifndef PROFGEN_SYMBOLIZER_H
#define PROFGEN_SYMBOLIZER_H

#include <profgen/address/raw_contexts.h>
#include <profgen/source/correlation.h>

/* Correlates by probes if @policy is NULL, and uses @contexts unless that is empty. */
__must_check struct error *symbolize(const struct raw_profile *raw, const raw_contexts *contexts,
				     struct binary *binary, const struct source_policy *policy,
				     const struct symbolizer_settings *settings,
				     struct source_profile *profile, struct coverage *coverage);

#endif
