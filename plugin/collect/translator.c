// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/elf_file.h>
#include <profgen/path.h>
#include <profgen/translator.h>

#define DELETED " (deleted)"

void translator_deinit(struct translator *translator)
{
	table_deinit(&translator->hints);
	error_destroy(translator->error);
}

static enum object_kind kind_of(const struct mapping *mapping)
{
	const char *path = mapping->path;

	if (mapping->in_kernel) {
		if (has_prefix(path, "[kernel.kallsyms]") || has_prefix(path_name(path), "vmlinux"))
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

static struct error *add_object(struct counts *counts, const struct mapping *mapping, u32 *number)
{
	struct build_id id = build_id_from(mapping->build_id, mapping->build_id_size);
	enum object_kind kind = kind_of(mapping);
	bool deleted = has_suffix(mapping->path, DELETED);
	char *path __free =
		strndup(mapping->path, strlen(mapping->path) - (deleted ? strlen(DELETED) : 0));

	if (!path)
		return &error_no_memory;
	/* perf does the same for an unrecorded ID, but only when it loads symbols. */
	if (!id.size && kind == OBJECT_FILE && !deleted) {
		struct elf_file *file = elf_file_try(path, &id);

		if (file)
			id = file->build_id;
		elf_file_close(file);
	}
	return counts_add_object(counts, kind, path, &id, mapping->offset, number);
}

/* perf frees only the objects of the kernel's own making, so only their names need checking. */
static bool still_holds(const struct translator *translator, const struct object_hint *hint,
			const struct mapping *mapping)
{
	if (!hint->known || !mapping->in_kernel)
		return hint->known;

	const struct object *object = &translator->counts->objects.items[hint->object];

	return object->key.build_id.size || !strcmp(object->key.path, mapping->path);
}

static place_t place_in(struct translator *translator, const struct mapping *mapping)
{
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

	if (!hint) {
		translator->error = &error_no_memory;
		return 0;
	}
	if (!still_holds(translator, hint, mapping)) {
		if ((translator->error = add_object(translator->counts, mapping, &hint->object)))
			return 0;
		hint->known = true;
	}
	return place_of(hint->object, mapping->offset);
}

static const struct translated_page *remember(struct translator *translator, u64 address,
					      place_t place)
{
	u64 page = address >> TRANSLATOR_PAGE_BITS, within = address % (1 << TRANSLATOR_PAGE_BITS);
	struct translated_page *slot = translator_slot(translator, page);
	bool paged =
		place && place % (1 << TRANSLATOR_PAGE_BITS) == within &&
		translator->counts->objects.items[place_object(place)].kind != OBJECT_ANONYMOUS;

	*slot = (struct translated_page){ page, translator->address_space,
					  paged ? place - within : 0 };
	return slot;
}

place_t translator_begin(struct translator *translator, const struct sample *sample)
{
	place_t place = place_in(translator, &sample->ip_mapping);

	translator->sample = sample;
	translator->address_space = sample->address_space;
	/* perf looks for the IP on one side of the kernel boundary only, so a miss proves nothing.
	 */
	if (place)
		remember(translator, sample->ip, place);
	return place;
}

const struct translated_page *translator_load_page(struct translator *translator, u64 address)
{
	struct mapping mapping;

	translator->sample->resolve(translator->sample->context, address, &mapping);
	return remember(translator, address, place_in(translator, &mapping));
}
