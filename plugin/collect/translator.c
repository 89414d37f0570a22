// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/collect/translator.h>
#include <profgen/symbols/object_match.h>

#define PAGE_MASK ((1ULL << TRANSLATOR_PAGE_BITS) - 1)
#define MAX_MAPS 4096
#define MAX_MAP_SIZE (1U << 30)
/* Learning a map must cost a short-lived address space little. */
#define SAMPLES_BEFORE_GROWTH 16
#define PAGES_PER_SAMPLE 8

void translator_deinit(struct translator *translator)
{
	kernel_map_deinit(&translator->kernel);
	table_deinit(&translator->hints);
	table_deinit(&translator->maps);
	error_destroy(translator->error);
}

static struct error *add_object(const struct translator *translator, const struct mapping *mapping,
				u32 *number)
{
	struct counts *counts = translator->counts;
	struct object_key key = { .build_id = build_id_from(mapping->build_id,
							    mapping->build_id_size) };
	enum object_kind kind = mapping_kind(mapping);
	bool deleted = has_suffix(mapping->path, DELETED_SUFFIX);
	/* With no build ID, only the mark keeps it apart from the file that is there now. */
	size_t mark =
		deleted && (key.build_id.size || kind != OBJECT_FILE) ? strlen(DELETED_SUFFIX) : 0;
	char *path __free = path_format("%s%.*s", kind == OBJECT_FILE ? translator->root ?: "" : "",
					(int)(strlen(mapping->path) - mark), mapping->path);
	const char *our_mark =
		kind == OBJECT_FILE && !deleted ?
			file_identify(&translator->evidence, (u32)translator->sample->address_space,
				      path, translator->root, &key) :
			"";
	char *name __free = path_format("%s%s", path, our_mark);

	key.window = mapping->offset & ~PLACE_OFFSET_MASK;

	struct error *err = counts_add_object(counts, kind, name, key, number);

	if (!err)
		counts->objects.items[*number].in_kernel = mapping->in_kernel;
	return err;
}

static place_t find_place(struct translator *translator, u64 address, const struct mapping *found)
{
	struct mapping placed = *found;
	const struct mapping *mapping = &placed;

	kernel_map_place(&translator->kernel, translator->sample, address, &placed);

	struct object_hint_key key = {
		.path = mapping->path,
		.build_id = mapping->build_id,
		.window = mapping->offset & ~PLACE_OFFSET_MASK,
	};

	if (!mapping->path || translator->error)
		return 0;
	if (mapping->build_id_size >= sizeof(key.build_id_start))
		memcpy(&key.build_id_start, mapping->build_id, sizeof(key.build_id_start));

	struct object_hint *hint = table_get(&translator->hints, &key);

	if (!hint->path || strcmp(hint->path, mapping->path) != 0) {
		hint->path = string_pool_add(&translator->counts->strings, mapping->path);
		if ((translator->error = add_object(translator, mapping, &hint->object)))
			return 0;
	}
	return place_of(hint->object, mapping->offset);
}

/* Within one sample perf's pointers do identify an object, and most addresses are in one file. */
static place_t place_in(struct translator *translator, u64 address, const struct mapping *mapping)
{
	if (mapping->path && mapping->path == translator->last_file.path &&
	    mapping->offset <= PLACE_OFFSET_MASK)
		return place_of(translator->last_file.object, mapping->offset);

	place_t place = find_place(translator, address, mapping);

	if (translator->counts->objects.items[place_object(place)].kind == OBJECT_FILE &&
	    mapping->offset <= PLACE_OFFSET_MASK) {
		translator->last_file.path = mapping->path;
		translator->last_file.object = place_object(place);
	}
	return place;
}

static const struct translated_page *remember(struct translator *translator, u64 address,
					      place_t place)
{
	u64 page = address >> TRANSLATOR_PAGE_BITS, within = address % (1 << TRANSLATOR_PAGE_BITS);
	struct translated_page *slot = translator_slot(translator, page);
	const struct object *object = &translator->counts->objects.items[place_object(place)];
	enum object_kind kind = object->kind;
	/* Injected functions share their pages. _stext need not start one. */
	bool paged = place && kind != OBJECT_ANONYMOUS && !object->injected &&
		     (place % (1 << TRANSLATOR_PAGE_BITS) == within ||
		      (kind == OBJECT_KERNEL && place_offset(place) >= within));

	*slot = (struct translated_page){ .page = page,
					  .address_space = translator->address_space };
	if (paged) {
		slot->place = place - within;
		slot->offset_mask = (1 << TRANSLATOR_PAGE_BITS) - 1;
		slot->in_file = kind == OBJECT_FILE;
	}
	return slot;
}

/* Whether @address lies as far into the same file as it lies from the IP, whose mapping is @ip. */
static bool continues(const struct sample *sample, const struct mapping *ip, u64 address)
{
	struct mapping mapping;

	if (address >> 63)
		return false;
	sample->resolve(sample->context, address, &mapping);
	return mapping.path == ip->path && mapping.build_id == ip->build_id && !mapping.in_kernel &&
	       mapping.offset - ip->offset == address - sample->ip &&
	       (mapping.offset ^ ip->offset) <= PLACE_OFFSET_MASK;
}

/* perf does not tell where a mapping ends, and any page may have been replaced: so ask for each. */
static void grow(struct growing_map *map, const struct sample *sample, const struct mapping *ip)
{
	struct known_map *known = &map->known;

	for (int i = 0; i < PAGES_PER_SAMPLE && known->size < MAX_MAP_SIZE; i++) {
		u64 last = (known->start + known->size) | PAGE_MASK;
		u64 first = (known->start - 1) & ~PAGE_MASK;

		if (!map->found_end) {
			map->found_end = !continues(sample, ip, last);
			if (!map->found_end)
				known->size = last + 1 - known->start;
		} else if (continues(sample, ip, first)) {
			*known = (struct known_map){ first, known->start + known->size - first,
						     known_map_place(known, first) };
		} else {
			map->found_start = true;
			return;
		}
	}
	map->found_start = known->size >= MAX_MAP_SIZE;
}

/* The map that the IP's page belongs to, or NULL if that is not known to be a file's user code. */
static struct growing_map *find_map(struct translator *translator, const struct sample *sample)
{
	u64 page = sample->ip >> TRANSLATOR_PAGE_BITS;
	const struct translated_page *slot = translator_slot(translator, page);

	if (slot->page != page || slot->address_space != sample->address_space || !slot->in_file ||
	    sample->in_kernel || sample->ip >> 63)
		return NULL;
	if (translator->maps.count == MAX_MAPS)
		table_deinit(&translator->maps);

	const struct earlier_space *earlier = &sample->earlier;
	struct growing_map wanted = { .key = { earlier->address_space,
					       (sample->ip & ~PAGE_MASK) - slot->place } };
	struct growing_map *map = table_get(&translator->maps, &wanted.key);

	/* What was learnt earlier holds, unless something has been mapped within it. */
	if (map->known.start >= earlier->end ||
	    map->known.start + map->known.size <= earlier->start)
		return map;
	wanted.key.address_space = sample->address_space;
	return table_get(&translator->maps, &wanted.key);
}

static place_t place_ip(struct translator *translator, const struct mapping *mapping)
{
	const struct sample *sample = translator->sample;
	place_t place = place_in(translator, sample->ip, mapping);

	/* perf seeks the IP on one side of the kernel boundary only: do not remember a miss. */
	if (place)
		remember(translator, sample->ip, place);
	else if (sample->in_kernel) /* in a kernel that the recording does not describe */
		place = place_in(translator, sample->ip,
				 &(struct mapping){ .path = "[unknown]",
						    .in_kernel = true,
						    .unplaced = true,
						    .offset = sample->ip });
	return place;
}

place_t translator_begin(struct translator *translator, const struct sample *sample)
{
	translator->sample = sample;
	translator->last_file.path = NULL;
	if (translator->address_space == sample->address_space && translator->map_is_whole &&
	    known_map_holds(&translator->map, sample->ip) && !sample->in_kernel)
		return known_map_place(&translator->map, sample->ip);
	translator->address_space = sample->address_space;
	translator->salt = sample->address_space * 1031;

	struct growing_map *map = find_map(translator, sample);

	translator->map = map ? map->known : (struct known_map){};
	translator->map_is_whole = map && map->found_start;
	if (translator->map_is_whole && known_map_holds(&translator->map, sample->ip))
		return known_map_place(&translator->map, sample->ip);

	struct mapping mapping;

	sample->resolve_ip(sample->context, &mapping);

	place_t place = place_ip(translator, &mapping);

	if (map && !map->found_start && sample->ip - place == map->key.bias &&
	    ++map->samples > SAMPLES_BEFORE_GROWTH) {
		if (!map->known.size)
			map->known = (struct known_map){ sample->ip, 1, place };
		grow(map, sample, &mapping);
	}
	return place;
}

const struct translated_page *translator_load_page(struct translator *translator, u64 address)
{
	struct mapping mapping;

	translator->sample->resolve(translator->sample->context, address, &mapping);
	return remember(translator, address, place_in(translator, address, &mapping));
}

static void keep_name(struct translator *translator, place_t place, const struct mapping *mapping)
{
	struct counts *counts = translator->counts;
	struct host_name wanted = { .key.place = place };

	if (!place || !mapping->symbol ||
	    counts->objects.items[place_object(place)].kind == OBJECT_FILE ||
	    counts_name(counts, place))
		return;

	/* perf takes all of a JIT map's line for the name, a carriage return too. */
	size_t length = strlen(mapping->symbol);

	while (length > 1 && strchr(" \t\r", mapping->symbol[length - 1]))
		length--;

	const char *name = string_pool_add_bytes(&counts->strings, mapping->symbol, length);
	struct host_name *row = table_get(&counts->names, &wanted.key);

	row->start = place - min((u64)mapping->symbol_offset, place_offset(place));
	row->name = name;
}

const char *translator_name_ip(struct translator *translator, place_t ip)
{
	struct mapping mapping;
	const char *command = translator->sample->resolve_ip(translator->sample->context, &mapping);

	keep_name(translator, ip, &mapping);
	return command;
}

place_t translator_frame(struct translator *translator, u64 address, bool is_return)
{
	/* A call that never returns may be the last thing in its mapping. */
	u64 inside = address - is_return;
	place_t place = translator_place(translator, inside);

	if (!known_map_holds(&translator->map, inside) &&
	    !translator_slot(translator, inside >> TRANSLATOR_PAGE_BITS)->in_file) {
		struct mapping mapping;

		translator->sample->resolve(translator->sample->context, inside, &mapping);
		place = place_in(translator, inside, &mapping);
		keep_name(translator, place, &mapping);
	}
	return place && place_offset(place) < PLACE_OFFSET_MASK ? place + is_return : place;
}
