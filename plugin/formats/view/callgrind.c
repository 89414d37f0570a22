// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes the Callgrind and Cachegrind formats. Cachegrind's has no calls or addresses, and spells
 * out each name where Callgrind's refers to it by number.
 */
#include <ctype.h>
#include <inttypes.h>

#include <profgen/models/view_model.h>
#include <profgen/view/cost_graph.h>

#include "text.h"

#define UNKNOWN "???"

struct seen_name {
	const void *key;
};

typedef TABLE(struct seen_name) name_numbers;

struct callgrind_writer {
	const struct call_graph *graph;
	struct cost_graph costs;
	name_numbers objects, files, functions;
	struct buffer *out;
};

static void writer_deinit(struct callgrind_writer *writer)
{
	cost_graph_deinit(&writer->costs);
	table_deinit(&writer->objects);
	table_deinit(&writer->files);
	table_deinit(&writer->functions);
}

/* Readers drop leading spaces, and take "(1)" for the number of a name. */
static void add_name(struct buffer *out, const char *name)
{
	if (!*name)
		name = UNKNOWN;
	if (*name == ' ' || (*name == '(' && isdigit((u8)name[1])))
		buffer_printf(out, "\\x%02x", *name++);
	buffer_add_printable(out, name);
}

static void add_function_name(struct buffer *out, const struct cost_function *function)
{
	if (!function->key.object)
		buffer_add_string(out, "[command] ");
	add_name(out, function->key.name);
	/* The annotators tell functions apart by file and name alone. */
	if (function->namesakes)
		buffer_printf(out, " #%u", function->namesakes + 1);
}

/* An event's short name is a word. Its number keeps it apart from others with the same letters. */
static void add_event_word(struct callgrind_writer *writer, const struct column *column)
{
	const struct call_graph *graph = writer->graph;

	if (!isalpha((u8)*column->name))
		buffer_add_string(writer->out, "e");
	for (const char *at = column->name; *at; at++)
		buffer_add(writer->out, isascii(*at) && isalnum(*at) ? at : "_", 1);
	if (graph->columns.count > 1)
		buffer_printf(writer->out, "_%td", column - graph->columns.items + 1);
}

/* Adds a line for each event: @prefix, its word, and its real name and unit. */
static void describe_events(struct callgrind_writer *writer, const char *prefix)
{
	vector_for_each(column, &writer->graph->columns) {
		buffer_add_string(writer->out, prefix);
		add_event_word(writer, column);
		text_put(writer->out, " : %s in %s", column->name, column->unit);
	}
}

static void end_header(struct callgrind_writer *writer)
{
	const struct stack *heaviest = writer->graph->stacks.items;

	table_for_each(stack, &writer->graph->stacks)
		if (stack->weight > heaviest->weight)
			heaviest = stack;
	describe_events(writer, "desc: ");
	buffer_add_string(writer->out, "cmd: ");
	add_name(writer->out, heaviest->key.command);
	buffer_add_string(writer->out, "\nevents:");
	vector_for_each(column, &writer->graph->columns) {
		buffer_add_string(writer->out, " ");
		add_event_word(writer, column);
	}
	buffer_add_string(writer->out, "\n");
}

static void write_summary(struct callgrind_writer *writer)
{
	buffer_add_string(writer->out, "summary:");
	vector_for_each(column, &writer->graph->columns)
		buffer_printf(writer->out, " %" PRIu64, column->weight);
	buffer_add_string(writer->out, "\n");
}

/* The end of the costs that differ from @first only in their columns. */
static const struct cost *row_end(const struct callgrind_writer *writer, const struct cost *first)
{
	const struct cost *end = first + 1;

	while (end <= vector_last(&writer->costs.costs) &&
	       !cost_place_order(&first->key, &end->key))
		end++;
	return end;
}

/* With many events a row is mostly zeros, so they are added in bulk. */
static void write_zeros(struct buffer *out, size_t count)
{
	static const char zeros[] = " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0";

	for (size_t left = 2 * count, size; left; left -= size) {
		size = min(left, sizeof(zeros) - 1);
		buffer_add(out, zeros, size);
	}
}

static void write_line_and_weights(struct callgrind_writer *writer, const struct cost *cost)
{
	size_t column = 0;

	buffer_add_decimal(writer->out, cost->key.line);
	for (const struct cost *end = row_end(writer, cost); cost < end; cost++) {
		write_zeros(writer->out, cost->key.column - column);
		buffer_add(writer->out, " ", 1);
		buffer_add_decimal(writer->out, cost->weight);
		column = cost->key.column + 1;
	}
	write_zeros(writer->out, writer->graph->columns.count - column);
	buffer_add(writer->out, "\n", 1);
}

/* Starts a line that names @thing by number. True if it is new, so that its name must follow. */
static bool refer(struct callgrind_writer *writer, const char *tag, name_numbers *numbers,
		  const void *thing)
{
	size_t known = numbers->count;
	const struct seen_name *seen = table_get(numbers, &thing);

	buffer_printf(writer->out, "%s=(%td)%s", tag, seen - numbers->items + 1,
		      numbers->count > known ? " " : "");
	return numbers->count > known;
}

static void write_object(struct callgrind_writer *writer, const char *tag,
			 const struct object *object)
{
	if (refer(writer, tag, &writer->objects, object))
		add_name(writer->out, object ? object_path(object) : UNKNOWN);
	buffer_add_string(writer->out, "\n");
}

static void write_file(struct callgrind_writer *writer, const char *tag, const char *file)
{
	if (refer(writer, tag, &writer->files, file))
		add_name(writer->out, file);
	buffer_add_string(writer->out, "\n");
}

static void write_function(struct callgrind_writer *writer, const char *tag,
			   const struct cost_function *function)
{
	if (refer(writer, tag, &writer->functions, function))
		add_function_name(writer->out, function);
	buffer_add_string(writer->out, "\n");
}

/* Sampling cannot count calls, so the samples stand in. With 0, readers would see no call. */
static void write_call(struct callgrind_writer *writer, const struct cost *row)
{
	const struct cost_function *functions = writer->costs.functions.items,
				   *callee = &functions[row->key.callee];
	u64 samples = 0;

	for (const struct cost *cost = row, *end = row_end(writer, row); cost < end; cost++)
		accumulate(&samples, cost->samples);
	if (callee->key.object != functions[row->key.function].key.object)
		write_object(writer, "cob", callee->key.object);
	if (callee->key.file != row->key.file)
		write_file(writer, "cfi", callee->key.file);
	write_function(writer, "cfn", callee);
	buffer_printf(writer->out, "calls=%" PRIu64 " 0x%" PRIx64 " %u\n", max(samples, (u64)1),
		      callee->address, callee->line);
}

static struct error *write_callgrind(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct callgrind_writer writer __cleanup(writer_deinit) = { .graph = &view->graph,
								    .out = out };
	const struct cost_key *last = NULL;
	const char *file = NULL;

	cost_graph_init(&writer.costs, writer.graph, COST_CALLS);
	buffer_add_string(out, "# callgrind format\nversion: 1\ncreator: perf-profgen\n"
			       "positions: instr line\n");
	describe_events(&writer, "event: ");
	end_header(&writer);
	write_summary(&writer);
	for (const struct cost *row = writer.costs.costs.items;
	     row <= vector_last(&writer.costs.costs); row = row_end(&writer, row)) {
		const struct cost_function *function =
			&writer.costs.functions.items[row->key.function];

		if (!last || last->function != row->key.function) {
			buffer_add_string(out, "\n");
			write_object(&writer, "ob", function->key.object);
			write_file(&writer, "fl", function->key.file);
			write_function(&writer, "fn", function);
			file = function->key.file;
		}
		if (row->key.file != file)
			write_file(&writer, "fi", row->key.file);
		file = row->key.file;
		if (row->key.callee != NO_CALLEE)
			write_call(&writer, row);
		buffer_printf(out, "0x%" PRIx64 " ", row->key.address);
		write_line_and_weights(&writer, row);
		last = &row->key;
	}
	return NULL;
}

static struct error *write_cachegrind(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct callgrind_writer writer __cleanup(writer_deinit) = { .graph = &view->graph,
								    .out = out };
	const struct cost_key *last = NULL;

	cost_graph_init(&writer.costs, writer.graph, COST_LINES);
	end_header(&writer);
	for (const struct cost *row = writer.costs.costs.items;
	     row <= vector_last(&writer.costs.costs); row = row_end(&writer, row)) {
		if (!last || last->function != row->key.function || last->file != row->key.file) {
			buffer_add_string(out, "fl=");
			add_name(out, row->key.file);
			buffer_add_string(out, "\nfn=");
			add_function_name(out, &writer.costs.functions.items[row->key.function]);
			buffer_add_string(out, "\n");
		}
		write_line_and_weights(&writer, row);
		last = &row->key;
	}
	write_summary(&writer);
	return NULL;
}

const struct format callgrind_format = {
	.name = "callgrind",
	.model = &view_model,
	.write = write_callgrind,
	.names = { "callgrind.out*" },
	.several_events = true,
	.about_calls = true,
};

const struct format cachegrind_format = {
	.name = "cachegrind",
	.model = &view_model,
	.write = write_cachegrind,
	.names = { "cachegrind.out*" },
	.several_events = true,
	.hides_addresses = true,
};
