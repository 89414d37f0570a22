// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "flame_writer.h"

void flame_writer_deinit(struct flame_writer *writer)
{
	table_deinit(&writer->functions);
	vector_deinit(&writer->listed);
	buffer_deinit(&writer->scratch);
}

void markup_add(struct buffer *out, const char *text)
{
	while (*text) {
		size_t plain = strcspn(text, "<>&");

		buffer_add(out, text, plain);
		text += plain;
		if (*text)
			buffer_add_string(out, *text == '<' ? "&#60;" :
					       *text == '>' ? "&#62;" :
							      "&#38;");
		text += !!*text;
	}
}

void flame_add_text(struct flame_writer *writer, const char *text)
{
	writer->scratch.bytes.count = 0;
	buffer_add_printable(&writer->scratch, text);
	markup_add(writer->out, buffer_text(&writer->scratch));
}

struct error *flame_lay_out(struct flame_writer *writer, struct flame_layout *layout,
			    const struct stack_choice *choice, size_t most_frames)
{
	const struct view *view = writer->view;
	struct error *err =
		call_tree_init(&layout->tree, &view->graph, choice, view_baseline(view));

	if (!err && view->baseline)
		call_tree_blend(&layout->tree, view->settings.absolute);
	return err ?: flame_layout_fill(layout, most_frames, &writer->functions);
}

u32 flame_function_number(struct flame_writer *writer, u32 index)
{
	struct flame_function *function = &writer->functions.items[index];

	if (!function->number && vector_push(&writer->listed, index))
		function->number = writer->listed.count;
	return function->number - 1;
}

static void write_numbers(struct buffer *out, const u64 *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		buffer_add_decimal(out, numbers[i]);
		buffer_add(out, i + 1 < count ? "\t" : "\n", 1);
	}
}

static void write_summary(struct flame_writer *writer, const struct flame_layout *layout,
			  const struct column *column, const char *thread)
{
	const struct view *view = writer->view;
	const char *texts[] = { column->name, thread, column->unit,
				!view->baseline		? "" :
				view->settings.absolute ? "costs" :
							  "shares" };

	array_for_each(text, texts) {
		flame_add_text(writer, *text);
		buffer_add_string(writer->out, "\t");
	}
	buffer_printf(writer->out, "%zu\t%" PRIu64 "\n", layout->left_out, layout->least);
}

/* viewer/profile.js reads these. */
void flame_write_tables(struct flame_writer *writer, const struct flame_layout *layout,
			const struct column *column, const char *thread)
{
	struct buffer *out = writer->out;

	buffer_add_string(out, "<metadata class=\"summary\">");
	write_summary(writer, layout, column, thread);
	buffer_add_string(out, "</metadata>\n<metadata class=\"frames\">");
	vector_for_each(kept, &layout->frames) {
		const struct tree_frame *frame = kept->frame;
		const u64 numbers[] = {
			frame->depth,	flame_function_number(writer, kept->function),
			kept->start,	frame->weight,
			frame->samples, frame->self_weight
		};

		write_numbers(out, numbers, ARRAY_SIZE(numbers));
	}
	buffer_add_string(out, "</metadata>\n<metadata class=\"costs\">");
	for (u32 i = 0; i < writer->functions.count && !writer->view->baseline; i++) {
		const struct flame_function *function = &writer->functions.items[i];

		if (function->key.style < STYLE_USER || function->total < layout->least)
			continue;

		const u64 numbers[] = { flame_function_number(writer, i), function->self,
					function->own, function->total };

		write_numbers(out, numbers, ARRAY_SIZE(numbers));
	}
	buffer_add_string(out, "</metadata>\n");
}

/* Of namesakes, the first that has a file gives its place. */
static void find_routines(const struct flame_writer *writer, const struct call_graph *graph,
			  const struct routine **routines)
{
	table_for_each(routine, &graph->routines) {
		struct flame_function_key key = {
			routine->name, routine_style(graph, routine, writer->view->baseline)
		};
		const struct flame_function *function = table_find(&writer->functions, &key);

		if (function && function->number && *routine->file &&
		    !routines[function->number - 1])
			routines[function->number - 1] = routine;
	}
}

void flame_write_functions(struct flame_writer *writer)
{
	const struct routine **routines __free =
		memory_calloc(writer->listed.count + 1, sizeof(const struct routine *));

	if (!routines)
		return;
	find_routines(writer, &writer->view->graph, routines);
	if (writer->view->baseline)
		find_routines(writer, &writer->view->baseline->graph, routines);
	buffer_add_string(writer->out, "<metadata class=\"functions\">");
	for (size_t i = 0; i < writer->listed.count; i++) {
		const struct flame_function_key *key =
			&writer->functions.items[writer->listed.items[i]].key;

		buffer_printf(writer->out, "%s\t", frame_style_name(key->style));
		flame_add_text(writer, key->name);
		buffer_add_string(writer->out, "\t");
		flame_add_text(writer, routines[i] ? routines[i]->file : "");
		buffer_printf(writer->out, "\t%u\n", routines[i] ? routines[i]->line : 0);
	}
	buffer_add_string(writer->out, "</metadata>\n");
}
