/* SPDX-License-Identifier: GPL-2.0-only */
/* The pseudo probes of some functions of a binary. A zeroed map is empty. */
#ifndef PROFGEN_PROBE_MAP_H
#define PROFGEN_PROBE_MAP_H

#include <profgen/base/arena.h>
#include <profgen/binary/code.h>
#include <profgen/symbols/function_index.h>

#define ENTRY_PROBE 1

/* An entry of .pseudo_probe_desc. */
struct probe_descriptor {
	u64 key; /* the GUID of its function */
	u64 checksum;
	struct cursor name;
};

struct probe_descriptor probe_descriptor_read(struct cursor *cursor);

/* A function, or a copy of it inlined into `parent`. */
struct probe_scope {
	const struct probe_scope *parent;
	const char *name;
	u64 checksum;
	u32 call_index;	     /* of the probe in the parent; 0 if the compiler lost it */
	size_t first, count; /* its own probes */
};

struct probe {
	u64 address;
	const struct probe_scope *scope;
	u32 index, discriminator;
	bool is_call;
};

static inline const struct probe_scope *probe_outermost(const struct probe *probe)
{
	const struct probe_scope *scope = probe->scope;

	while (scope->parent)
		scope = scope->parent;
	return scope;
}

struct probe_map {
	VECTOR(struct probe) probes;		 /* as in the file */
	VECTOR(const struct probe *) by_address; /* and then as in the file */
	struct arena arena;
};

/*
 * Decodes the functions of @index that @wanted marks. Names go into @strings. Needs
 * probe_map_deinit() even on failure.
 */
__must_check struct error *probe_map_init(struct probe_map *map, struct code *code,
					  const struct function_index *index, const bool *wanted,
					  struct string_pool *strings);
void probe_map_deinit(struct probe_map *map);

/* The index in `by_address` of the first probe at or after @address. */
static inline size_t probe_map_from(const struct probe_map *map, u64 address)
{
	return vector_bisect(&map->by_address, probe, (*probe)->address < address);
}

/* The first probe within @range, or NULL. */
const struct probe *probe_map_first(const struct probe_map *map,
				    const struct function_range *range);

/* The first call probe at @address, or NULL. */
const struct probe *probe_map_call(const struct probe_map *map, u64 address);

#endif
