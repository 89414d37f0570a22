// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <math.h>

#include <profgen/base/message.h>

#include "flame_picture.h"
#include "text.h"

/* In pixels. */
#define PLOT_WIDTH 1180
#define MARGIN 10
#define HEADER 64
#define FOOTER 24
#define ROW 16
#define LETTER 6.7

#define SHADES 3
#define LEAST_LETTERS 3
#define CHANGE_STEPS 4
#define LOOKS ((STYLE_THIN + 1) * SHADES)

_Static_assert(2 * CHANGE_STEPS < LOOKS, "a difference has a look for each step");

/* A browser is slow with many elements. Beyond so many frames, the thin ones share paths. */
#define MOST_APART 3000
#define THIN 8 /* pixels */

/* A frame that is wide enough to see. */
struct placed_frame {
	const struct tree_frame *frame;
	const struct frame_identity *identity;
	double left, width; /* in pixels */
};

typedef VECTOR(struct placed_frame) placed_frames;

static void place_frames(const struct call_tree *tree, placed_frames *placed)
{
	double whole = (double)tree->frames.items->weight;
	u64_vector next __vector = {}; /* where the next frame of each depth starts */

	vector_push(&next, (u64)0);
	vector_for_each(frame, &tree->frames) {
		u64 start = next.items[frame->depth];

		accumulate(&next.items[frame->depth], frame->weight);
		next.count = frame->depth + 1;
		vector_push(&next, start);
		if ((double)frame->weight >= LEAST_VISIBLE * whole)
			vector_push(placed, (struct placed_frame){
						    frame, frame_identity_of(tree, frame),
						    PLOT_WIDTH / whole * (double)start,
						    PLOT_WIDTH / whole * (double)frame->weight });
	}
}

static void add_totals(struct flame_writer *writer, const struct column *column)
{
	char *cost __free = text_of_cost(column->weight, column->unit);

	buffer_printf(writer->out, "%" PRIu64 " sample%s", column->samples,
		      plural(column->samples));
	if (!strcmp(column->unit, "samples"))
		return;
	buffer_add_string(writer->out, ", ");
	markup_add_text(writer->out, cost);
}

static void add_heading(struct flame_writer *writer)
{
	const struct view *view = writer->view;

	markup_add_text(writer->out, view->graph.columns.items->name);
	buffer_add_string(writer->out, ": ");
	if (view->baseline) {
		add_totals(writer, view->baseline->graph.columns.items);
		buffer_add_string(writer->out, " → ");
	}
	add_totals(writer, view->graph.columns.items);
}

static void write_key(struct buffer *out, int index, const char *class, const char *label)
{
	int x = MARGIN + 90 * index;

	buffer_printf(
		out,
		"<rect class=\"%s\" x=\"%d\" y=\"40\" width=\"12\" height=\"12\"/><text x=\"%d\" y=\"50\">%s</text>\n",
		class, x, x + 17, label);
}

static void write_header(struct flame_writer *writer)
{
	struct buffer *out = writer->out;

	buffer_printf(out, "<text id=\"heading\" x=\"%d\" y=\"24\">", MARGIN);
	add_heading(writer);
	buffer_add_string(out, "</text>\n<g id=\"legend\">\n");
	if (writer->view->baseline) {
		write_key(out, 0, "change0", "less");
		write_key(out, 1, "change4", "the same");
		write_key(out, 2, "change8", "more");
	}
	for (int style = STYLE_COMMAND; style <= STYLE_INLINED && !writer->view->baseline; style++)
		write_key(out, style - STYLE_COMMAND, frame_style_name(style),
			  frame_style_name(style));
	buffer_add_string(out, "</g>\n");
}

/* A number below LOOKS, which chooses the colour. */
static int look_of(struct flame_writer *writer, const struct placed_frame *placed)
{
	const struct tree_frame *frame = placed->frame;
	double change = 1 - 2 * (double)frame->old_weight / (double)frame->weight;

	if (!writer->view->baseline)
		return (int)(placed->identity->style * SHADES +
			     flame_function_of(writer, *placed->identity) % SHADES);
	return CHANGE_STEPS +
	       (int)copysign(fmin(round(fabs(change) * 2 * CHANGE_STEPS), CHANGE_STEPS), change);
}

static void open_shape(struct flame_writer *writer, const char *element, int look)
{
	if (writer->view->baseline)
		buffer_printf(writer->out, "<%s class=\"change%d\"", element, look);
	else
		buffer_printf(writer->out, "<%s class=\"%s s%d\"", element,
			      frame_style_name(look / SHADES), look % SHADES);
}

/* As drawn. In whole tenths of a pixel, as perf's locale may have a decimal comma. */
struct frame_box {
	int left, tenths;
	s64 y;
};

static struct frame_box box_of(const struct placed_frame *placed)
{
	return (struct frame_box){ (int)(placed->left * 10),
				   (int)(placed->width * 10) - (placed->width > 2 ? 5 : 0),
				   -((s64)placed->frame->depth + 1) * ROW };
}

static void write_frame(struct flame_writer *writer, const struct placed_frame *placed)
{
	int letters = (int)((placed->width - 4) / LETTER);
	struct buffer *out = writer->out, label __buffer = {};
	struct frame_box box = box_of(placed);

	open_shape(writer, "rect", look_of(writer, placed));
	buffer_printf(out, " x=\"%d.%d\" y=\"%" PRId64 "\" width=\"%d.%d\" height=\"%d\"/>",
		      box.left / 10, box.left % 10, box.y, box.tenths / 10, box.tenths % 10,
		      ROW - 1);
	if (letters >= LEAST_LETTERS) {
		char *name __free =
			text_of_name(placed->identity->name, writer->view->settings.full_names);

		text_add_name(&label, name, letters, "…");
		buffer_printf(out, "<text x=\"%d\" y=\"%" PRId64 "\">", box.left / 10 + 3,
			      box.y + 11);
		markup_add(out, buffer_text(&label));
		buffer_add_string(out, "</text>");
	}
	buffer_add_string(out, "\n");
}

static void add_to_path(struct buffer *path, struct frame_box box)
{
	buffer_printf(path, "M%d.%d %" PRId64 "v%dh%d.%dv-%dz", box.left / 10, box.left % 10, box.y,
		      ROW - 1, box.tenths / 10, box.tenths % 10, ROW - 1);
}

static void write_frames(struct flame_writer *writer, const placed_frames *frames)
{
	struct buffer paths[LOOKS] = {};

	vector_for_each(placed, frames)
		if (frames->count > MOST_APART && placed->width < THIN)
			add_to_path(&paths[look_of(writer, placed)], box_of(placed));
		else
			write_frame(writer, placed);
	for (int look = 0; look < LOOKS; look++) {
		if (paths[look].bytes.count) {
			open_shape(writer, "path", look);
			buffer_printf(writer->out, " d=\"%s\"/>\n", buffer_text(&paths[look]));
		}
		buffer_deinit(&paths[look]);
	}
}

void flame_picture_write(struct flame_writer *writer, const struct call_tree *tree)
{
	struct buffer *out = writer->out;
	placed_frames frames __vector = {};
	u64 base = 0;

	place_frames(tree, &frames);
	vector_for_each(placed, &frames)
		base = max(base, HEADER + ((u64)placed->frame->depth + 1) * ROW);
	buffer_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64
		      "\" viewBox=\"0 0 %d %" PRIu64 "\">\n<title>",
		      PLOT_WIDTH + 2 * MARGIN, base + FOOTER, PLOT_WIDTH + 2 * MARGIN,
		      base + FOOTER);
	add_heading(writer);
	buffer_add_string(out, "</title>\n<style>\n");
	markup_add(out, viewer_style);
	buffer_printf(
		out,
		"</style>\n<g id=\"still\">\n<rect id=\"paper\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<g id=\"plot\" transform=\"translate(%d %" PRIu64 ")\">\n",
		MARGIN, base);
	write_frames(writer, &frames);
	buffer_add_string(out, "</g>\n");
	write_header(writer);
	buffer_add_string(out, "</g>\n");
}
