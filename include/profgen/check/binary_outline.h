/* SPDX-License-Identifier: GPL-2.0-only */
/* The outline of the source that a binary was built from, as far as its code still shows it. */
#ifndef PROFGEN_BINARY_OUTLINE_H
#define PROFGEN_BINARY_OUTLINE_H

#include <profgen/check/outline.h>
#include <profgen/symbols/loaded_binary.h>

/* Only for the functions that @profile has, and by its rules. */
__must_check struct error *binary_outline(struct outline *outline, struct binary *binary,
					  const struct outline *profile);

#endif
