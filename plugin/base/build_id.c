// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include <profgen/base/build_id.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
	static const u8 none[BUILD_ID_MAX];
	struct build_id id = { .size = min(size, sizeof(id.bytes)) };

	if (id.size)
		memcpy(id.bytes, bytes, id.size);
	if (!memcmp(id.bytes, none, sizeof(none)))
		id.size = 0;
	return id;
}

struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text text = {};

	for (size_t i = 0; i < id->size; i++)
		snprintf(&text.hex[2 * i], 3, "%02x", id->bytes[i]);
	return text;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->bytes, b->bytes, sizeof(a->bytes));
}
