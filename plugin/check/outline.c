// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/guid.h>
#include <profgen/binary/name_suffix.h>
#include <profgen/check/outline.h>

void outline_deinit(struct outline *outline)
{
	table_deinit(&outline->functions);
	table_deinit(&outline->points);
	table_deinit(&outline->sites);
	table_deinit(&outline->undescribed);
	string_pool_deinit(&outline->names);
}

static const char *matched_name(struct outline *outline, const char *name)
{
	return string_pool_add_bytes(&outline->names, name,
				     outline->for_gcc ? strcspn(name, ".") :
							canonical_length(name));
}

u64 outline_guid(struct outline *outline, const char *name)
{
	return guid_of(matched_name(outline, name));
}

struct outline_function *outline_function(struct outline *outline, u64 guid, const char *name)
{
	struct outline_function *function = table_get(&outline->functions, &guid);

	if (name && !function->name)
		function->name = matched_name(outline, name);
	return function;
}

void outline_add(struct outline *outline, struct outline_key key, u64 samples)
{
	struct outline_point *point = table_get(&outline->points, &key);

	accumulate(&point->samples, samples);
}

void outline_add_call(struct outline *outline, struct outline_key key, u64 discriminator)
{
	struct outline_site_key site = { key.function, key.offset, discriminator };
	size_t known = outline->sites.count;
	struct outline_point *point = table_get(&outline->points, &key);

	table_get(&outline->sites, &site);
	point->sites += outline->sites.count - known;
}
