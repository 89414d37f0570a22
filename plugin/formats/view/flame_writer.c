// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "flame_writer.h"
#include "text.h"

void flame_writer_deinit(struct flame_writer *writer)
{
	table_deinit(&writer->functions);
	vector_deinit(&writer->listed);
}

void markup_add(struct buffer *out, const char *text)
{
	text_escape(out, text, "<>&", (const char *[]){ "&#60;", "&#62;", "&#38;" });
}

void markup_add_text(struct buffer *out, const char *text)
{
	char *shown __free = text_printable(text);

	markup_add(out, shown);
}

void flame_lay_out(struct flame_writer *writer, struct flame_layout *layout,
		   const struct stack_choice *choice, size_t most_frames)
{
	const struct view *view = writer->view;

	call_tree_fill(&layout->tree, &view->graph, choice, view_baseline(view), false);
	if (view->baseline)
		call_tree_blend(&layout->tree, view->settings.absolute);
	flame_layout_fill(layout, most_frames, &writer->functions);
}

u32 flame_function_number(struct flame_writer *writer, u32 index)
{
	struct flame_function *function = &writer->functions.items[index];

	if (!function->number) {
		vector_push(&writer->listed, index);
		function->number = writer->listed.count;
	}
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
		markup_add_text(writer->out, *text);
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

/* A comparison goes by names alone, so it gives a place only to a name that has just one. */
static void find_places(const struct flame_writer *writer, const struct call_graph *graph,
			struct frame_identity *places)
{
	table_for_each(routine, &graph->routines) {
		struct frame_identity key = routine_identity(graph, routine, true);
		const struct flame_function *function = table_find(&writer->functions, &key);
		struct frame_identity *place =
			function && function->number ? &places[function->number - 1] : NULL;

		if (!place || !*routine->file)
			continue;
		if (!place->file)
			*place = (struct frame_identity){ .file = routine->file,
							  .line = routine->line };
		else if (place->file != routine->file || place->line != routine->line)
			*place = (struct frame_identity){ .file = "" };
	}
}

void flame_write_functions(struct flame_writer *writer)
{
	size_t count = writer->listed.count;
	struct frame_identity *new __free = memory_calloc(count, sizeof(*new));
	struct frame_identity *old __free = memory_calloc(count, sizeof(*old));

	if (writer->view->baseline) {
		find_places(writer, &writer->view->graph, new);
		find_places(writer, &writer->view->baseline->graph, old);
	}
	buffer_add_string(writer->out, "<metadata class=\"functions\">");
	for (size_t i = 0; i < count; i++) {
		const struct frame_identity *key =
			&writer->functions.items[writer->listed.items[i]].key;
		const struct frame_identity *place = new[i].file ? &new[i] :
						     old[i].file ? &old[i] :
								   key;

		buffer_printf(writer->out, "%s\t", frame_style_name(key->style));
		markup_add_text(writer->out, key->name);
		buffer_add_string(writer->out, "\t");
		markup_add_text(writer->out, place->file ?: "");
		buffer_printf(writer->out, "\t%u\n", place->line);
	}
	buffer_add_string(writer->out, "</metadata>\n");
}
