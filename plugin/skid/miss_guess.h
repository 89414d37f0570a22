/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A first guess at whether a pass of a branch missed, where no flag tells. Predictors go by the
 * branches that came just before, so this looks at the other passes with the same history.
 */
#ifndef PROFGEN_MISS_GUESS_H
#define PROFGEN_MISS_GUESS_H

#include <profgen/skid/miss_fit.h>

/*
 * Sets the chance of each candidate, and drops those that were flagged as predicted. On entry the
 * chance is 1 for a pass that shows fairly how its branch behaves, and else 0. Those of the latter
 * that come after position 0 may not have run, and make the stops after them as unlikely as they
 * are.
 */
void miss_guess(struct miss_fit *fit, bool has_flags);

#endif
