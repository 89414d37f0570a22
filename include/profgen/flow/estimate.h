/* SPDX-License-Identifier: GPL-2.0-only */
/* Execution counts estimated from plain samples, for machines that record no branches. */
#ifndef PROFGEN_ESTIMATE_H
#define PROFGEN_ESTIMATE_H

#include <profgen/address/raw_profile.h>

/* Estimates are fractions of a sample, so they are multiplied by this before rounding. */
#define ESTIMATE_SCALE 100

/*
 * Fills @raw with a range for each block that ran and a branch for each call, as if branches had
 * been recorded, and seals it. The counts are relative, and multiplied by @weight. Hits that
 * measure time and hits that count instructions each get an estimate, and the two are added.
 */
__must_check struct error *estimate_raw_profile(struct raw_profile *raw,
						const struct profiled_binary *profiled, u64 weight,
						struct account *account);

#endif
