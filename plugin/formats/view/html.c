// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/view/ranking.h>

#include "flame_writer.h"

#define MOST_THREADS 100
/* The source of a function is left out below this percentage of every event. */
#define LEAST_WITH_SOURCE 0.05

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
	"script-src 'unsafe-inline'; style-src 'unsafe-inline'; worker-src blob:\">\n"
	"<title>Profile</title>\n<body>\n";

struct page_writer {
	struct flame_writer flame;
	struct source_files sources;
	bool *wanted;	    /* for each routine, whether it has its source */
	rollup_table lines; /* of all events */
};

static void page_writer_deinit(struct page_writer *page)
{
	flame_writer_deinit(&page->flame);
	source_files_deinit(&page->sources);
	free(page->wanted);
	table_deinit(&page->lines);
}

static const struct flame_function *flame_function_of(const struct page_writer *page, u32 index)
{
	const struct call_graph *graph = &page->flame.view->graph;
	const struct routine *routine = &graph->routines.items[index];
	struct frame_identity key = routine_identity(graph, routine, false);

	return table_find(&page->flame.functions, &key);
}

static void start_row(struct page_writer *page, const struct rollup_key *key)
{
	u32 function = flame_function_of(page, key->routine) - page->flame.functions.items;
	const struct call_graph *graph = &page->flame.view->graph;

	buffer_printf(page->flame.out, "%u\t%td\t", flame_function_number(&page->flame, function),
		      table_find(&graph->files, &key->file) - graph->files.items);
}

static void write_line_costs(struct page_writer *page, const struct stack_choice *choice)
{
	rollup_table costs __table = {};

	rank_lines(&costs, &page->flame.view->graph, choice, page->wanted, false);
	buffer_add_string(page->flame.out, "<metadata class=\"lines\">");
	table_for_each(cost, &costs) {
		if (!*cost->key.file)
			continue;
		table_get(&page->lines, &cost->key);
		start_row(page, &cost->key);
		buffer_printf(page->flame.out, "%" PRIu64 "\t%" PRIu64 "\t%" PRIu64 "\n",
			      cost->key.line, cost->self, cost->total);
	}
	buffer_add_string(page->flame.out, "</metadata>\n");
}

/* @thread is "" for all. */
static void write_choice(struct page_writer *page, const struct stack_choice *choice,
			 const char *thread, size_t most_frames)
{
	const struct call_graph *graph = &page->flame.view->graph;
	struct flame_layout layout __cleanup(flame_layout_deinit) = {};

	flame_lay_out(&page->flame, &layout, choice, most_frames);
	if (!layout.total)
		return;
	if (!page->flame.listed.count)
		flame_write_picture(&page->flame, &layout, choice->column);
	for (u32 i = 0; !*thread && i < graph->routines.count; i++) {
		const struct flame_function *function = flame_function_of(page, i);

		page->wanted[i] |=
			function && percent(function->total, layout.total) >= LEAST_WITH_SOURCE;
	}
	flame_write_tables(&page->flame, &layout, &graph->columns.items[choice->column], thread);
	write_line_costs(page, choice);
}

static void write_column(struct page_writer *page, u32 column)
{
	const struct call_graph *graph = &page->flame.view->graph;
	rollup_table threads __table = {};

	write_choice(page, &(struct stack_choice){ .column = column }, "", MOST_FRAMES);
	rank_threads(&threads, graph, column);
	threads.count = threads.count > 1 ? min(threads.count, (size_t)MOST_THREADS) : 0;
	for (size_t i = 0; i < threads.count; i++) {
		const struct rollup_key *key = &threads.items[i].key;
		const char *label = key->command ?: call_graph_thread(graph, key->thread)->label;

		write_choice(page, &(struct stack_choice){ column, key->thread, key->command },
			     *label ? label : " ", MOST_FRAMES / threads.count);
	}
}

static void write_sources(struct page_writer *page)
{
	const struct call_graph *graph = &page->flame.view->graph;
	struct buffer *out = page->flame.out, text __buffer = {};
	u64_vector lines __vector = {};

	rank_by_key(&page->lines);
	buffer_add_string(out, "<metadata class=\"sources\">");
	for (struct line_part part = {}; line_part_next(&part, &page->lines);) {
		const struct source_file *file = source_files_find(&page->sources, &part);

		source_file_choose_lines(file, graph, &part, &lines);
		vector_for_each(line, &lines) {
			start_row(page, &part.items->key);
			buffer_printf(out, "%" PRIu64 "\t", *line);
			text.bytes.count = 0;
			source_file_add_line(file, *line, &text);
			markup_add(out, buffer_text(&text));
			buffer_add_string(out, "\n");
		}
	}
	buffer_add_string(out, "</metadata>\n<metadata class=\"files\">");
	table_for_each(built, &graph->files) {
		const struct source_file *file = table_find(&page->sources.files, &built->key);

		markup_add_text(out, file ? file->key : "");
		buffer_printf(out, "\t%s\n", file && file->note ? file->note : "");
	}
	buffer_add_string(out, "</metadata>\n");
}

static void write_account(struct flame_writer *flame)
{
	const struct account *account = flame->view->account;
	u64 lost = flame->view->graph.counts->lost;

	buffer_printf(flame->out,
		      "<metadata class=\"account\">%" PRIu64 " sample%s seen, %" PRIu64 " used",
		      account->offered, plural(account->offered), account_used(account));
	if (lost)
		buffer_printf(flame->out, "; the kernel lost %" PRIu64 " more", lost);
	buffer_add_string(flame->out, "\n</metadata>\n");
}

static struct error *write_page(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct page_writer page __cleanup(page_writer_deinit) = {
		.flame = { .view = view, .out = out },
		.sources = view_source_files(view),
		.wanted = memory_calloc(view->graph.routines.count, sizeof(bool))
	};

	buffer_add_string(out, head);
	for (u32 column = 0; column < view->graph.columns.count; column++)
		write_column(&page, column);
	write_sources(&page);
	write_account(&page.flame);
	flame_write_functions(&page.flame);
	buffer_printf(out, "</svg>\n<script>\n%s</script>\n</html>\n", viewer_script);
	return NULL;
}

const struct format html_format = {
	.name = "html",
	.model = &view_model,
	.write = write_page,
	.names = { "*.html", "*.htm" },
	.options = OPTIONS_SOURCE,
	.several_events = true,
	.about_calls = true,
	.by_thread = true,
	.hides_addresses = true,
};
