// SPDX-License-Identifier: GPL-2.0-only
#include <stdatomic.h>

#include <profgen/base/shortage.h>

static atomic_bool seen;

void shortage_note(void)
{
	seen = true;
}

bool shortage_seen(void)
{
	return seen;
}
