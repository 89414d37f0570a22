// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/path.h>
#include <profgen/symbols/demangle.h>

#include "site_namer.h"

void site_namer_deinit(struct site_namer *namer)
{
	for (size_t i = 0; namer->lookups && i < namer->graph->counts->objects.count; i++)
		plt_deinit(&namer->lookups[i].plt);
	free(namer->lookups);
	table_deinit(&namer->places);
	table_deinit(&namer->routines);
	table_deinit(&namer->lambdas);
}

/* Symbols will do, so a fault in the debug info costs only the lines and inlined frames. */
static void do_without_debug_info(struct site_namer *namer, struct object_lookup *lookup,
				  struct error *err)
{
	if (!err)
		return;
	account_note(namer->account, "no source lines: %s", err->text);
	error_destroy(err);
	lookup->debug_info = NULL;
}

static const char *unknown_name(struct call_graph *graph, const struct routine_key *key)
{
	const char *path = object_path(&graph->counts->objects.items[key->object]);
	char *name __free = key->object ?
				    path_format("%s+0x%" PRIx64, path_name(path), key->start) :
				    memory_strdup(path);

	return string_pool_add(&graph->strings, name);
}

static const char *readable_name(struct call_graph *graph, const char *linkage_name)
{
	/* A symbol's version, or our "@plt", is no part of the mangling. */
	const char *suffix = strchrnul(linkage_name, '@');

	if (!*suffix)
		return demangle(&graph->strings, linkage_name);

	char *bare __free = memory_strndup(linkage_name, suffix - linkage_name);
	const char *readable = demangle(&graph->strings, bare);
	char *whole __free = path_format("%s%s", readable, suffix);

	return string_pool_add(&graph->strings, whole);
}

static const char *file_of(struct site_namer *namer, struct object_lookup *lookup,
			   const struct position *position)
{
	struct call_graph *graph = namer->graph;
	bool known = position->scope || position->line;
	const char *file = string_pool_add(
		&graph->strings, known ? debug_info_file(lookup->debug_info, position) : "");
	struct built_file *built =
		known && namer->settings->for_source ? table_get(&graph->files, &file) : NULL;

	if (built && !built->binary) {
		built->binary = lookup->binary;
		built->object = lookup - namer->lookups;
		built->md5 = debug_info_file_md5(lookup->debug_info, position);
	}
	return file;
}

/* Moves @position out to the function that was not inlined. */
static void leave_inlined(struct position *position)
{
	while (position->scope && position->scope->parent)
		*position = position_to_caller(position);
}

/* Prefers the file of the function's entry, as @seen depends on which address came first. */
static const char *home_file(struct site_namer *namer, struct object_lookup *lookup,
			     const struct routine *routine, const char *seen)
{
	struct position entry = {};

	if (lookup->debug_info && routine->key.linkage_name && !routine->key.inlined)
		error_destroy(debug_info_locate(lookup->debug_info, routine->key.start, &entry));
	leave_inlined(&entry);
	return entry.scope ? file_of(namer, lookup, &entry) : seen;
}

/* Units can reach one header by several ways, so each "." and ".." is worked out. */
static const char *declared_in(struct site_namer *namer, struct object_lookup *lookup,
			       const struct position *position)
{
	const struct function_range function = { .unit = position->unit,
						 .die = position->scope->die };
	const char *path = debug_info_declared_in(lookup->debug_info, &function);
	struct buffer plain __buffer = {};

	for (size_t length; *path; path += length + !!path[length]) {
		const char *text = buffer_text(&plain),
			   *last = memrchr(text, '/', plain.bytes.count);

		length = strcspn(path, "/");
		if (last && has_prefix(path, "../"))
			plain.bytes.count = last - text;
		else if (length && !has_prefix(path, "./"))
			buffer_printf(&plain, "/%.*s", (int)length, path);
	}
	return string_pool_add(&namer->graph->strings, buffer_text(&plain));
}

static struct routine *find_routine(struct site_namer *namer, struct object_lookup *lookup,
				    struct routine_key key, const struct position *position)
{
	struct call_graph *graph = namer->graph;
	struct routine_key as_seen = key;

	/* The file of the declaration is slow to find, so the unit and a file number stand in. */
	if (key.line)
		as_seen.start = (u64)position->unit << 32 | position->file;

	struct seen_routine *seen = table_get(&namer->routines, &as_seen);

	if (seen->number)
		return &graph->routines.items[seen->number - 1];
	if (key.linkage_name)
		key.linkage_name = string_pool_add(&graph->strings, key.linkage_name);
	if (key.line)
		key.file = declared_in(namer, lookup, position);

	struct routine *routine = table_get(&graph->routines, &key);

	seen->number = routine - graph->routines.items + 1;
	return routine;
}

static void add_site(struct site_namer *namer, struct object_lookup *lookup, struct site site,
		     struct routine_key key, const struct position *position)
{
	struct call_graph *graph = namer->graph;
	struct routine *routine = find_routine(namer, lookup, key, position);

	site.file = file_of(namer, lookup, position);
	if (!routine->name) {
		routine->name = key.linkage_name ? readable_name(graph, key.linkage_name) :
						   unknown_name(graph, &key);
		routine->file = home_file(namer, lookup, routine, site.file);
		routine->line = position->scope ? position->scope->declaration_line : 0;
	}
	site.routine = routine - graph->routines.items;
	site.line = position->line;
	if (graph->sites.count == NO_SITE)
		memory_fail();
	vector_push(&graph->sites, site);
}

/* C functions may share a name, and so may local ones of C++, whose mangling has an L. */
static bool is_unique(const char *name)
{
	return name && (has_prefix(name, "_R") || (has_prefix(name, "_Z") && !strchr(name, 'L')));
}

static void add_inlined(struct site_namer *namer, struct object_lookup *lookup, struct site site,
			u32 object, const struct position *position)
{
	struct call_graph *graph = namer->graph;
	const struct lambda *lambda =
		lambda_find(&namer->lambdas, position->scope, &graph->strings);
	struct routine_key key = { lambda ? lambda->name : position->scope->name, .object = object,
				   .inlined = true };

	if (!lambda && !is_unique(key.linkage_name))
		key.line = position->scope->declaration_line;
	add_site(namer, lookup, site, key, position);
	if (lambda && lambda->line)
		graph->routines.items[vector_last(&graph->sites)->routine].line = lambda->line;
}

/* Stripped code has call-frame information still. With not even that, @key is left alone. */
static void find_function(struct site_namer *namer, struct object_lookup *lookup, u64 address,
			  struct routine_key *key)
{
	const struct image *image = &lookup->binary->image;
	const struct symbol *symbol = image_symbol(image, address);
	struct symbol stub;
	u64 start;

	plt_find(&lookup->plt, image, address, &stub);
	if (stub.name) {
		char *name __free = path_format("%s@plt", stub.name);

		key->linkage_name = string_pool_add(&namer->graph->strings, name);
		key->start = stub.address;
	} else if (symbol) {
		key->linkage_name = symbol->name;
		key->start = symbol->address;
	} else if ((start = frame_start_holding(&lookup->frame_starts, address)) != NO_ADDRESS) {
		key->start = image_offset(image, start);
	}
}

static void add_sites(struct site_namer *namer, struct object_lookup *lookup, place_t place,
		      bool is_return)
{
	const struct counts *counts = namer->graph->counts;
	const struct host_name *known = counts_name(counts, place - (is_return && place));
	u64 window = counts->objects.items[place_object(place)].key.window,
	    offset = window + place_offset(place);
	u64 address = lookup->binary ? image_address(&lookup->binary->image, offset - is_return) :
				       NO_ADDRESS;
	struct site site = { .offset = offset,
			     .address = address == NO_ADDRESS ? offset : address + is_return,
			     .is_return = is_return };
	struct routine_key key = { .start = offset, .object = place_object(place) };
	struct position position = {};

	if (address != NO_ADDRESS)
		find_function(namer, lookup, address, &key);
	if (known && namer->settings->names &&
	    namer->settings->names[known - counts->names.items] && !key.linkage_name) {
		key.linkage_name = known->name;
		key.start = window + place_offset(known->start);
	}
	/* Reading DWARF can take longer than all the rest. */
	if (lookup->binary && !lookup->tried_debug_info &&
	    (!namer->settings->symbols_suffice || !key.linkage_name)) {
		lookup->tried_debug_info = true;
		if (image_has_dwarf(&lookup->binary->image))
			do_without_debug_info(
				namer, lookup,
				binary_debug_info(lookup->binary, &lookup->debug_info));
	}
	if (lookup->debug_info)
		do_without_debug_info(
			namer, lookup,
			debug_info_locate(lookup->debug_info, address, &position) ?:
				debug_info_locate_line(lookup->debug_info, address, &position));
	if (!namer->settings->inline_frames)
		leave_inlined(&position);
	for (; position.scope && position.scope->parent; position = position_to_caller(&position))
		add_inlined(namer, lookup, site, key.object, &position);
	if (!key.linkage_name && position.scope) {
		key.linkage_name = position.scope->name;
		key.start = function_index_find(&lookup->debug_info->index, address)->start;
	}
	add_site(namer, lookup, site, key, &position);
}

u32 site_namer_name(struct site_namer *namer, place_t place, bool is_return)
{
	const struct counts *counts = namer->graph->counts;
	struct named_place_key key = { place, is_return };
	struct named_place *named = table_find(&namer->places, &key);

	if (named)
		return named->site;
	namer->lookups =
		namer->lookups ?: memory_calloc(counts->objects.count, sizeof(*namer->lookups));
	named = table_get(&namer->places, &key);

	const struct object *object = &counts->objects.items[place_object(place)];
	struct object_lookup *lookup = &namer->lookups[place_object(place)];

	if (!lookup->binary && (object->kind == OBJECT_FILE || object->in_kernel) &&
	    (lookup->binary = catalog_find(namer->catalog, counts, place_object(place))))
		lookup->frame_starts = lookup->binary->image.frame_starts;
	named->site = namer->graph->sites.count;
	add_sites(namer, lookup, place, is_return);
	return named->site;
}
