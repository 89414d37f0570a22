// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file holds a still picture of the frames wide enough to see, and a finer table of frames with
 * each name once. flamegraph.js redraws the picture from that table.
 */
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/models/view_model.h>
#include <profgen/view/call_tree.h>

/* In pixels. The script reads these from the file. */
#define PLOT_WIDTH 1180
#define MARGIN 10
#define HEADER 64
#define FOOTER 46
#define ROW 16
#define LETTER 6.7
#define LEAST_DRAWN 0.5

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

#define SHADES 3
#define LEAST_LETTERS 3

/* Beyond this, the table loses its thinnest frames so that the file stays quick to open. */
#define MOST_FRAMES 100000

/* The build makes this from flamegraph.js. */
extern const char flamegraph_script[];

static const char *const style_names[] = {
	[STYLE_ROOT] = "root",	   [STYLE_COMMAND] = "command", [STYLE_USER] = "user",
	[STYLE_KERNEL] = "kernel", [STYLE_JIT] = "JIT",		[STYLE_INLINED] = "inlined",
};

static const char style_sheet[] =
	"text{font:11px 'DejaVu Sans Mono',Menlo,monospace;fill:#1c1c1c;white-space:pre}\n"
	"#heading{font-size:15px;font-weight:bold}\n"
	"#plot text{pointer-events:none}#plot g,#reset{cursor:pointer}\n"
	"#plot g:hover rect{stroke:#000}#reset{text-decoration:underline}\n"
	".root,.command{fill:#c9c9c9}.user{fill:#f59a4a}.kernel{fill:#6fa8ec}\n"
	".JIT{fill:#68c77c}.inlined{fill:#f7dc6f}.match{fill:#e879f9}\n"
	".s1{fill-opacity:.85}.s2{fill-opacity:.7}\n";

struct kept_frame {
	const struct tree_frame *frame;
	u64 start; /* the weight to its left */
	size_t name;
};

struct kept_name {
	const char *key;
};

struct picture {
	VECTOR(struct kept_frame) frames;
	TABLE(struct kept_name) names;
	u64 total, least; /* weights */
	size_t left_out;
	u32 rows; /* of the still picture */
	struct buffer scratch;
};

static void picture_deinit(struct picture *picture)
{
	vector_deinit(&picture->frames);
	table_deinit(&picture->names);
	buffer_deinit(&picture->scratch);
}

static double pixels(const struct picture *picture, u64 weight)
{
	return percent(weight, picture->total) * PLOT_WIDTH / 100;
}

static u64 least_weight(const struct picture *picture, const struct call_tree *tree)
{
	for (u64 least = 1;; least *= 2) {
		size_t kept = 0;

		vector_for_each(frame, &tree->frames)
			kept += frame->weight >= least;
		if (kept <= MOST_FRAMES || pixels(picture, least) >= LEAST_DRAWN)
			return least;
	}
}

static bool lay_out(struct picture *picture, const struct call_tree *tree)
{
	u64_vector next __vector = {}; /* where the next frame of each depth starts */

	picture->total = tree->frames.items[0].weight;
	picture->least = least_weight(picture, tree);
	if (!vector_push(&next, 0))
		return false;
	vector_for_each(frame, &tree->frames) {
		u64 start = next.items[frame->depth];

		accumulate(&next.items[frame->depth], frame->weight);
		next.count = frame->depth + 1;
		if (!vector_push(&next, start))
			return false;
		if (frame->weight < picture->least) {
			picture->left_out += frame->weight > 0;
			continue;
		}

		struct kept_name *name = table_get(&picture->names, &frame->name);

		if (!name ||
		    !vector_push(&picture->frames,
				 (struct kept_frame){ frame, start, name - picture->names.items }))
			return false;
		if (pixels(picture, frame->weight) >= LEAST_DRAWN)
			picture->rows = max(picture->rows, frame->depth + 1);
	}
	return true;
}

static void add_xml(struct buffer *out, const char *text)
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

/* Adds untrusted @text, cut to @letters characters. */
static void add_text(struct picture *picture, struct buffer *out, const char *text, size_t letters)
{
	struct buffer *scratch = &picture->scratch;
	size_t seen = 0, cut = 0;

	scratch->bytes.count = 0;
	buffer_add_printable(scratch, text);
	for (size_t i = 0; letters < scratch->bytes.count && i < scratch->bytes.count; i++) {
		if ((scratch->bytes.items[i] & 0xc0) == 0x80)
			continue;
		if (++seen > letters) {
			scratch->bytes.count = cut;
			buffer_add_string(scratch, "…");
			break;
		}
		cut = i;
	}
	add_xml(out, buffer_text(scratch));
}

/* Opens a group that hides the frames behind it, as the script keeps it in the window. */
static void start_bar(struct buffer *out, const char *id, int height)
{
	buffer_printf(out, "<g id=\"%s\">\n<rect width=\"100%%\" height=\"%d\" fill=\"#fff\"/>\n",
		      id, height);
}

static void write_header(struct picture *picture, const struct column *column, struct buffer *out)
{
	start_bar(out, "header", HEADER);
	buffer_printf(out, "<text id=\"heading\" x=\"%d\" y=\"24\">", MARGIN);
	add_text(picture, out, column->name, SIZE_MAX);
	buffer_printf(out, ": %" PRIu64 " sample%s", column->samples, plural(column->samples));
	if (strcmp(column->unit, "samples")) {
		buffer_printf(out, ", %" PRIu64 " ", column->weight);
		add_text(picture, out, column->unit, SIZE_MAX);
	}
	buffer_add_string(out, "</text>\n<g id=\"legend\">\n");
	for (int style = STYLE_COMMAND, x = MARGIN; style <= STYLE_INLINED; style++, x += 90)
		buffer_printf(out,
			      "<rect class=\"%s\" x=\"%d\" y=\"40\" width=\"12\" height=\"12\"/>"
			      "<text x=\"%d\" y=\"50\">%s</text>\n",
			      style_names[style], x, x + 17, style_names[style]);
	buffer_add_string(out, "</g>\n</g>\n");
}

static void write_footer(const struct picture *picture, struct buffer *out)
{
	start_bar(out, "footer", FOOTER);
	buffer_add_string(out, "<text id=\"details\" y=\"17\"/>\n");
	if (picture->left_out)
		buffer_printf(
			out,
			"<text id=\"pruned\" y=\"36\">Left out: %zu frame%s, each under %.2g%%"
			" of the whole. Callers include them; a search does not.</text>\n",
			picture->left_out, plural(picture->left_out),
			percent(picture->least, picture->total));
	buffer_add_string(out, "</g>\n");
}

static void write_frame(struct picture *picture, const struct kept_frame *kept, struct buffer *out)
{
	const struct tree_frame *frame = kept->frame;
	double x = pixels(picture, kept->start), width = pixels(picture, frame->weight);
	s64 y = -((s64)frame->depth + 1) * ROW;
	int letters = (int)((width - 4) / LETTER);

	if (width < LEAST_DRAWN)
		return;
	/* In whole tenths, as perf's locale may have a decimal comma. */
	int left = (int)(x * 10), tenths = (int)(width * 10) - (width > 2 ? 5 : 0);

	buffer_printf(out,
		      "<rect class=\"%s s%zu\" x=\"%d.%d\" y=\"%" PRId64
		      "\" width=\"%d.%d\" height=\"%d\"/>",
		      style_names[frame->style], kept->name % SHADES, left / 10, left % 10, y,
		      tenths / 10, tenths % 10, ROW - 1);
	if (letters >= LEAST_LETTERS) {
		buffer_printf(out, "<text x=\"%d\" y=\"%" PRId64 "\">", left / 10 + 3, y + 11);
		add_text(picture, out, frame->name, letters);
		buffer_add_string(out, "</text>");
	}
	buffer_add_string(out, "\n");
}

static void write_row(const struct kept_frame *kept, struct buffer *out)
{
	const u64 numbers[] = { kept->name, kept->start, kept->frame->weight,
				kept->frame->samples };

	buffer_add_decimal(out, kept->frame->depth);
	buffer_add(out, " ", 1);
	buffer_add_string(out, style_names[kept->frame->style]);
	array_for_each(number, numbers) {
		buffer_add(out, " ", 1);
		buffer_add_decimal(out, *number);
	}
	buffer_add(out, "\n", 1);
}

static void write_tables(struct picture *picture, const struct column *column, struct buffer *out)
{
	buffer_add_string(out, "<metadata id=\"unit\">");
	add_text(picture, out, column->unit, SIZE_MAX);
	buffer_add_string(out, "</metadata>\n<metadata id=\"names\">");
	table_for_each(name, &picture->names) {
		add_text(picture, out, name->key, SIZE_MAX);
		buffer_add_string(out, "\n");
	}
	buffer_add_string(out, "</metadata>\n<metadata id=\"frames\">");
	vector_for_each(kept, &picture->frames)
		write_row(kept, out);
	buffer_add_string(out, "</metadata>\n");
}

static void write_picture(struct picture *picture, const struct column *column, struct buffer *out)
{
	u64 base = HEADER + (u64)picture->rows * ROW;

	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64
		      "\" viewBox=\"0 0 %d %" PRIu64 "\">\n<style>\n%s</style>\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		      PLOT_WIDTH + 2 * MARGIN, base + FOOTER, PLOT_WIDTH + 2 * MARGIN,
		      base + FOOTER, style_sheet);
	buffer_printf(out,
		      "<g id=\"base\" transform=\"translate(%d %" PRIu64 ")\">\n<g id=\"plot\">\n",
		      MARGIN, base);
	vector_for_each(kept, &picture->frames)
		write_frame(picture, kept, out);
	buffer_add_string(out, "</g>\n");
	write_footer(picture, out);
	buffer_add_string(out, "</g>\n");
	write_header(picture, column, out);
	write_tables(picture, column, out);
	buffer_add_string(out, "<script>\n");
	add_xml(out, flamegraph_script);
	buffer_printf(out,
		      "start({ width: %d, margin: %d, header: %d, footer: %d, row: %d, letter: %s,"
		      " leastDrawn: %s, leastLetters: %d, shades: %d });\n</script>\n</svg>\n",
		      PLOT_WIDTH, MARGIN, HEADER, FOOTER, ROW, TEXT_OF(LETTER),
		      TEXT_OF(LEAST_DRAWN), LEAST_LETTERS, SHADES);
}

static struct error *write_flamegraph(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct call_tree tree __cleanup(call_tree_deinit);
	struct error *err = call_tree_init(&tree, &view->graph);
	struct picture picture __cleanup(picture_deinit) = {};

	if (err)
		return err;
	if (!lay_out(&picture, &tree))
		return &error_no_memory;
	write_picture(&picture, &view->graph.columns.items[0], out);
	return NULL;
}

const struct format flamegraph_format = {
	.name = "flamegraph",
	.model = &view_model,
	.write = write_flamegraph,
	.names = { "*.svg" },
	.about_calls = true,
	.names_only = true,
};
