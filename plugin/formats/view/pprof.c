// SPDX-License-Identifier: GPL-2.0-only
/* The Profile message of pprof's profile.proto, gzipped. An ID is an index of ours plus one. */
#include <libdeflate.h>

#include <profgen/base/path.h>
#include <profgen/models/view_model.h>

#define GZIP_LEVEL 3
#define PAGE_MASK ((u64)4095)

enum {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
	WIRE_BITS = 3
};

/* Field numbers, by message. */
/* clang-format off */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION,
       PROFILE_FUNCTION, PROFILE_STRING, PROFILE_DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_FILE,
       MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES,
       MAPPING_HAS_INLINE_FRAMES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_LINE };
/* clang-format on */

struct string {
	const char *key; /* in the writer's pool */
};

/* The sampled pages of a segment, at their link-time addresses. */
struct pprof_mapping {
	struct mapping_key {
		u64 object, bias; /* an address less its offset */
	} key;
	u64 start, limit;
	bool has_lines;
};

/* A line has no file of its own, so a routine is a function for each file that it draws on. */
struct pprof_function {
	struct function_key {
		u64 routine;
		const char *file;
	} key;
};

struct pprof_writer {
	const struct call_graph *graph;
	const struct column *for_go; /* the one that guides its compiler */
	struct string_pool pool;
	TABLE(struct string) strings;
	TABLE(struct pprof_mapping) mappings;
	TABLE(struct pprof_function) functions;
	struct buffer profile, message, part; /* each is built inside the one before */
	struct buffer text;
};

static void writer_deinit(struct pprof_writer *writer)
{
	string_pool_deinit(&writer->pool);
	table_deinit(&writer->strings);
	table_deinit(&writer->mappings);
	table_deinit(&writer->functions);
	buffer_deinit(&writer->profile);
	buffer_deinit(&writer->message);
	buffer_deinit(&writer->part);
	buffer_deinit(&writer->text);
}

static void put_number(struct buffer *out, u32 field, u64 value)
{
	if (!value)
		return;
	buffer_add_uleb(out, field << WIRE_BITS | WIRE_VARINT);
	buffer_add_uleb(out, value);
}

/* Leaves @bytes empty. */
static void put_bytes(struct buffer *out, u32 field, struct buffer *bytes)
{
	buffer_add_uleb(out, field << WIRE_BITS | WIRE_BYTES);
	buffer_add_uleb(out, bytes->bytes.count);
	buffer_append(out, bytes);
	bytes->bytes.count = 0;
}

/* Strings must be UTF-8, and pprof prints them as they are, so they are made printable. */
static u64 string_index(struct pprof_writer *writer, const char *text)
{
	const char *pooled = string_pool_add(&writer->pool, text);
	size_t known = writer->strings.count;
	const struct string *string = table_get(&writer->strings, &pooled);

	if (writer->strings.count > known) {
		buffer_add_printable(&writer->text, text);
		put_bytes(&writer->profile, PROFILE_STRING, &writer->text);
	}
	return string - writer->strings.items;
}

static void put_string(struct pprof_writer *writer, u32 field, const char *text)
{
	put_number(&writer->message, field, string_index(writer, text));
}

static void write_type(struct pprof_writer *writer, const char *name, const char *unit)
{
	put_string(writer, TYPE_NAME, name);
	put_string(writer, TYPE_UNIT, unit);
	put_bytes(&writer->profile, PROFILE_SAMPLE_TYPE, &writer->message);
}

static const struct column *column_for_go(const struct call_graph *graph)
{
	vector_for_each(column, &graph->columns)
		if (column->measures_execution)
			return column;
	return graph->columns.items;
}

/* Two for each event: its samples and its weight. Go's compiler looks for the last by its name. */
static void write_types(struct pprof_writer *writer)
{
	vector_for_each(column, &writer->graph->columns) {
		bool counts = !strcmp(column->unit, "samples") || !strcmp(column->unit, "events");
		struct buffer name __buffer = {};

		buffer_printf(&name, "%s_samples", column->name);
		write_type(writer, buffer_text(&name), "count");
		write_type(writer, column->name, counts ? "count" : column->unit);
	}
	write_type(writer, "samples", "count");
	put_number(&writer->profile, PROFILE_DEFAULT_SAMPLE_TYPE,
		   string_index(writer, writer->graph->columns.items[0].name));
}

static void write_sample(struct pprof_writer *writer, const struct stack *stack)
{
	const struct node *nodes = writer->graph->nodes.items;

	buffer_add_uleb(&writer->part, stack->key.site + 1);
	for (u32 node = stack->key.caller; node; node = nodes[node].caller)
		buffer_add_uleb(&writer->part, nodes[node].site + 1);
	put_bytes(&writer->message, SAMPLE_LOCATIONS, &writer->part);
	buffer_add_repeated(&writer->part, 0, (size_t)2 * stack->key.column);
	buffer_add_uleb(&writer->part, stack->samples);
	buffer_add_uleb(&writer->part, stack->weight);
	buffer_add_repeated(&writer->part, 0,
			    2 * (writer->graph->columns.count - stack->key.column - 1));
	buffer_add_uleb(&writer->part,
			&writer->graph->columns.items[stack->key.column] == writer->for_go ?
				stack->samples :
				0);
	put_bytes(&writer->message, SAMPLE_VALUES, &writer->part);
	put_number(&writer->part, LABEL_KEY, string_index(writer, "command"));
	put_number(&writer->part, LABEL_TEXT, string_index(writer, stack->key.command));
	put_bytes(&writer->message, SAMPLE_LABEL, &writer->part);
	put_bytes(&writer->profile, PROFILE_SAMPLE, &writer->message);
}

static void write_location(struct pprof_writer *writer, u32 innermost)
{
	const struct call_graph *graph = writer->graph;
	const struct site *site = &graph->sites.items[innermost];
	struct mapping_key key = { site_routine(graph, innermost)->key.object,
				   site->address - site->offset };
	struct pprof_mapping *mapping = table_get(&writer->mappings, &key);
	u64 back = site->is_return && site->offset, address = site->address - back;
	u64 page = address - ((site->offset - back) & PAGE_MASK);

	mapping->start = mapping->limit ? min(mapping->start, page) : page;
	mapping->limit = max(mapping->limit, saturating_add(page, PAGE_MASK + 1));
	mapping->has_lines |= site->line != 0;
	put_number(&writer->message, LOCATION_ID, innermost + 1);
	put_number(&writer->message, LOCATION_MAPPING, mapping - writer->mappings.items + 1);
	put_number(&writer->message, LOCATION_ADDRESS, address);
	for (const struct site *last = &graph->sites.items[site_outermost(graph, innermost)];
	     site <= last; site++) {
		struct function_key name = { site->routine, site->file };
		const struct pprof_function *function = table_get(&writer->functions, &name);

		put_number(&writer->part, LINE_FUNCTION, function - writer->functions.items + 1);
		put_number(&writer->part, LINE_NUMBER, site->line);
		put_bytes(&writer->message, LOCATION_LINE, &writer->part);
	}
	put_bytes(&writer->profile, PROFILE_LOCATION, &writer->message);
}

static void write_mapping(struct pprof_writer *writer, const struct pprof_mapping *mapping)
{
	const struct object *object = &writer->graph->counts->objects.items[mapping->key.object];
	struct buffer *message = &writer->message;

	put_number(message, MAPPING_ID, mapping - writer->mappings.items + 1);
	put_number(message, MAPPING_START, mapping->start);
	put_number(message, MAPPING_LIMIT, mapping->limit);
	put_number(message, MAPPING_OFFSET, mapping->start - mapping->key.bias);
	put_string(writer, MAPPING_FILE, object_path(object));
	put_string(writer, MAPPING_BUILD_ID, build_id_text(&object->key.build_id).hex);
	put_number(message, MAPPING_HAS_FUNCTIONS, true);
	put_number(message, MAPPING_HAS_FILES, mapping->has_lines);
	put_number(message, MAPPING_HAS_LINES, mapping->has_lines);
	put_number(message, MAPPING_HAS_INLINE_FRAMES, mapping->has_lines);
	put_bytes(&writer->profile, PROFILE_MAPPING, message);
}

/* pprof names the profile after the first mapping, so a program goes before libraries. */
static void write_mappings(struct pprof_writer *writer)
{
	const struct pprof_mapping *first = writer->mappings.items;

	table_for_each(mapping, &writer->mappings) {
		const struct object *object =
			&writer->graph->counts->objects.items[mapping->key.object];

		if (object->kind == OBJECT_FILE && !strstr(path_name(object_path(object)), ".so")) {
			first = mapping;
			break;
		}
	}
	if (first)
		write_mapping(writer, first);
	table_for_each(mapping, &writer->mappings)
		if (mapping != first)
			write_mapping(writer, mapping);
}

static void write_function(struct pprof_writer *writer, const struct pprof_function *function)
{
	const struct routine *routine = &writer->graph->routines.items[function->key.routine];

	put_number(&writer->message, FUNCTION_ID, function - writer->functions.items + 1);
	put_string(writer, FUNCTION_NAME, routine->name);
	/* Where the two names are equal, pprof cuts out whatever lies in brackets. */
	if (routine->key.linkage_name && strcmp(routine->key.linkage_name, routine->name))
		put_string(writer, FUNCTION_SYSTEM_NAME, routine->key.linkage_name);
	put_string(writer, FUNCTION_FILE, function->key.file);
	if (function->key.file == routine->file)
		put_number(&writer->message, FUNCTION_LINE, routine->line);
	put_bytes(&writer->profile, PROFILE_FUNCTION, &writer->message);
}

static void write_gzip(const struct buffer *plain, struct buffer *out)
{
	size_t room = libdeflate_gzip_compress_bound(NULL, plain->bytes.count);
	char *packed __free = memory_malloc(room);
	struct libdeflate_compressor *compressor =
		memory_require(libdeflate_alloc_compressor(GZIP_LEVEL));

	buffer_add(out, packed,
		   libdeflate_gzip_compress(compressor, plain->bytes.items, plain->bytes.count,
					    packed, room));
	libdeflate_free_compressor(compressor);
}

static struct error *write_pprof(const void *data, struct buffer *out)
{
	const struct view *view = data;
	const struct call_graph *graph = &view->graph;
	struct pprof_writer writer __cleanup(writer_deinit) = { .graph = graph,
								.for_go = column_for_go(graph) };

	vector_for_each(column, &graph->columns)
		if (column->weight > INT64_MAX)
			return error_failure(
				"the weight of %s passes pprof's limit of 2^63 - 1; try --weight=samples",
				column->name);
	string_index(&writer, ""); /* must be number 0 */
	write_types(&writer);
	table_for_each(stack, &graph->stacks)
		write_sample(&writer, stack);
	for (u32 site = 0; site < graph->sites.count; site = site_outermost(graph, site) + 1)
		write_location(&writer, site);
	write_mappings(&writer);
	table_for_each(function, &writer.functions)
		write_function(&writer, function);
	write_gzip(&writer.profile, out);
	return NULL;
}

const struct format pprof_format = {
	.name = "pprof",
	.model = &view_model,
	.write = write_pprof,
	.names = { "*.pb.gz", "*.pprof", "default.pgo" },
	.several_events = true,
	.for_go = true,
};
