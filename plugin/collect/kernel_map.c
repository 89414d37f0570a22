// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/binary/kernel_image.h>
#include <profgen/collect/kernel_map.h>
#include <profgen/perfdata/recording_facts.h>

#define PAGE_BYTES 4096ULL
/* Neither the kernel's code nor a module's is larger. */
#define MAX_REGION_SIZE (1ULL << 30)
/* _text is aligned to this. _stext is not, unless it is the same address. */
#define TEXT_ALIGNMENT (2ULL << 20)

void kernel_map_deinit(struct kernel_map *map)
{
	vector_deinit(&map->regions);
	string_pool_deinit(&map->strings);
}

static bool names_kernel(const char *path)
{
	return has_prefix(path, KERNEL_NAME) || has_prefix(path_name(path), "vmlinux");
}

enum object_kind mapping_kind(const struct mapping *mapping)
{
	const char *path = mapping->path;

	if (mapping->unplaced)
		return OBJECT_ANONYMOUS;
	if (mapping->in_kernel) {
		if (names_kernel(path))
			return OBJECT_KERNEL;
		return path[0] == '[' || strstr(path, ".ko") ? OBJECT_MODULE : OBJECT_ANONYMOUS;
	}
	if (has_prefix(path, "[vdso"))
		return OBJECT_VDSO;
	if (path[0] == '[' || has_prefix(path, "//") ||
	    (has_prefix(path, "/tmp/perf-") && has_suffix(path, ".map")))
		return OBJECT_ANONYMOUS;
	return OBJECT_FILE;
}

static const char *object_name(struct kernel_map *map, const char *path)
{
	char *name __free =
		names_kernel(path) ? memory_strdup(KERNEL_NAME) : kernel_module_name(path);

	return string_pool_add(&map->strings, name);
}

/* Whole pages, as the translator remembers those. */
static void add_region(struct kernel_map *map, struct kernel_region region, const char *path)
{
	region.start &= -PAGE_BYTES;
	region.end = saturating_add(region.end, -region.end % PAGE_BYTES);
	region.name = object_name(map, path);

	size_t at = vector_bisect(&map->regions, known, known->start < region.start);

	vector_insert(&map->regions, at, region);
}

static void add_recorded(void *owner, const struct recorded_mapping *mapping)
{
	struct kernel_map *map = owner;
	struct kernel_region region = { .start = mapping->start,
					.end = saturating_add(mapping->start, mapping->size),
					.origin = mapping->start,
					.build_id = mapping->build_id };

	if (names_kernel(mapping->path)) {
		/* The name ends in that of a symbol, and the offset is the symbol's address. */
		if (has_suffix(mapping->path, "text"))
			region.start = region.origin = mapping->offset ?: mapping->start;
		if (has_suffix(mapping->path, "_stext"))
			region.origin -= KERNEL_STEXT_OFFSET;
	} else if (mapping->path[0] != '/' && mapping->path[0] != '[') {
		return; /* an entry trampoline */
	}
	map->recorded = true;
	/* kptr_restrict turns the addresses into 0. */
	if (region.start < PAGE_BYTES)
		return;
	region.end = min(region.end, saturating_add(region.start, MAX_REGION_SIZE));
	add_region(map, region, mapping->path);
}

static void add_build_id(void *owner, const struct recorded_mapping *entry)
{
	struct kernel_map *map = owner;
	const char *name = object_name(map, entry->path);

	vector_for_each(region, &map->regions)
		if (region->name == name && !region->build_id.size)
			region->build_id = entry->build_id;
}

/* The first address of the mapping that holds @address, to the page. */
static u64 bisect_start(const struct sample *sample, u64 address, const char *path)
{
	u64 start = address & -PAGE_BYTES;

	for (u64 step = MAX_REGION_SIZE / 2; step >= PAGE_BYTES; step /= 2) {
		struct mapping probe;

		sample->resolve(sample->context, start - step, &probe);
		if (probe.path == path)
			start -= step;
	}
	return start;
}

/* perf moves the start of the kernel's mapping only when it stops giving addresses for offsets. */
static void learn_region(struct kernel_map *map, const struct sample *sample, u64 address,
			 const struct mapping *mapping)
{
	bool is_kernel = mapping_kind(mapping) == OBJECT_KERNEL;

	if (is_kernel && mapping->offset != address)
		return;

	u64 start = bisect_start(sample, address, mapping->path);
	u64 end = saturating_add(address | (PAGE_BYTES - 1), 1);
	struct mapping first;

	sample->resolve(sample->context, start, &first);
	if (first.path != mapping->path || (is_kernel && start % TEXT_ALIGNMENT) || !start)
		return;
	vector_for_each(region, &map->regions) {
		if (region->start == start) {
			region->end = end;
			return;
		}
	}
	add_region(map, (struct kernel_region){ .start = start, .end = end, .origin = start },
		   mapping->path);
}

static const struct kernel_region *find_region(const struct kernel_map *map, u64 address)
{
	const struct kernel_region *region =
		vector_find_last(&map->regions, item, item->start <= address);

	return region && address < region->end ? region : NULL;
}

static void place_in_region(const struct kernel_region *region, u64 address,
			    struct mapping *mapping)
{
	/* A stream has no list of build IDs, though perf may have been told of one. */
	if (region->build_id.size || !mapping->path ||
	    names_kernel(mapping->path) != names_kernel(region->name)) {
		mapping->build_id = region->build_id.bytes;
		mapping->build_id_size = region->build_id.size;
	}
	mapping->path = region->name;
	mapping->offset = address - region->origin;
	mapping->in_kernel = true;
}

void kernel_map_place(struct kernel_map *map, const struct sample *sample, u64 address,
		      struct mapping *mapping)
{
	/* On some architectures perf takes the modules for user code, as they lie lower. */
	if (mapping->path && !mapping->in_kernel && mapping->path[0] != '[' &&
	    !strstr(mapping->path, ".ko"))
		return;
	if (!map->read && map->recording) {
		recording_for_each_kernel_mapping(map->recording, add_recorded, map);
		recording_for_each_kernel_build_id(map->recording, add_build_id, map);
	}
	map->read = true;

	bool claimed = mapping->path && mapping->in_kernel;

	/* A module's recorded size covers its data too, so BPF programs can lie within it. */
	if (claimed && mapping_kind(mapping) == OBJECT_ANONYMOUS)
		return;
	if (claimed && !map->recorded && !find_region(map, address))
		learn_region(map, sample, address, mapping);

	const struct kernel_region *region = find_region(map, address);

	if (region) {
		place_in_region(region, address, mapping);
	} else if (claimed) {
		mapping->unplaced = true;
		mapping->offset = address;
		mapping->build_id_size = 0;
	}
}
