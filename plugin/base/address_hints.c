// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/address_hints.h>

void address_hints_fill(struct address_hints *hints, const void *items, size_t count,
			size_t item_size, u64 (*address_of)(const void *item))
{
	const char *bytes = items;

	*hints = (struct address_hints){};
	if (count < 2)
		return;
	hints->base = address_of(bytes);

	u64 width = address_of(bytes + (count - 1) * item_size) - hints->base;

	while (width >> hints->shift >= count)
		hints->shift++;
	for (size_t i = 0; i < count; i++) {
		u64 part =
			min(address_of(bytes + i * item_size) - hints->base, width) >> hints->shift;

		while (hints->below.count <= part)
			vector_push(&hints->below, i);
	}
}
