/* SPDX-License-Identifier: GPL-2.0-only */
/* Different functions that both ran, and that have one record because they have one name. */
#ifndef PROFGEN_NAMESAKES_H
#define PROFGEN_NAMESAKES_H

#include <profgen/base/buffer.h>
#include <profgen/source/correlation.h>

/* Lists the hottest, as in "parse (12.5%, in a.c and b.c)". Adds nothing if there are none. */
void namesakes_describe(const struct correlation *correlation, const struct raw_profile *raw,
			struct buffer *out);

#endif
