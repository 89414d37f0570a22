// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/message.h>
#include <profgen/base/sort.h>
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
	"<title>Profile</title>\n<body>\n<noscript>This page needs JavaScript.</noscript>\n";

struct page_writer {
	struct flame_writer flame;
	struct source_files sources;
	bool *wanted;	    /* for each routine, whether it has its source */
	u64_vector threads; /* the IDs of those that are kept apart */
};

static void page_writer_deinit(struct page_writer *page)
{
	flame_writer_deinit(&page->flame);
	source_files_deinit(&page->sources);
	free(page->wanted);
	vector_deinit(&page->threads);
}

static void write_threads(struct page_writer *page)
{
	const struct call_graph *graph = &page->flame.view->graph;
	rollup_table threads __table = {};

	rank_threads(&threads, graph);
	for (size_t i = 0; threads.count > 1 && i < min(threads.count, (size_t)MOST_THREADS); i++)
		vector_push(&page->threads, threads.items[i].key.thread);
	u64_vector_make_set(&page->threads);
	buffer_add_string(page->flame.out, "<metadata class=\"threads\">");
	vector_for_each(id, &page->threads) {
		markup_add_text(page->flame.out, call_graph_thread(graph, *id)->label);
		buffer_add_string(page->flame.out, "\n");
	}
	buffer_add_string(page->flame.out, "</metadata>\n");
}

static void choose_sources(struct page_writer *page, u32 column)
{
	const struct call_graph *graph = &page->flame.view->graph;

	flame_sum_functions(&page->flame, column);
	table_for_each(routine, &graph->routines) {
		struct frame_identity key = routine_identity(graph, routine, false);
		const struct flame_function *function = table_find(&page->flame.functions, &key);

		page->wanted[routine - graph->routines.items] |=
			function &&
			percent(function->totals[SIDE_NEW].weight,
				graph->columns.items[column].weight) >= LEAST_WITH_SOURCE;
	}
}

static void find_lines(const struct page_writer *page, rollup_table *lines)
{
	const struct call_graph *graph = &page->flame.view->graph;

	for (u32 column = 0; column < graph->columns.count; column++) {
		rollup_table costs __table = {};

		rank_lines(&costs, graph, column, page->wanted, false);
		table_for_each(cost, &costs)
			if (*cost->key.file)
				table_get(lines, &cost->key);
	}
	rank_by_key(lines);
}

static void write_sources(struct page_writer *page)
{
	const struct call_graph *graph = &page->flame.view->graph;
	struct buffer *out = page->flame.out, text __buffer = {};
	rollup_table sampled __table = {};
	u64_vector lines __vector = {};

	find_lines(page, &sampled);
	buffer_add_string(out, "<metadata class=\"sources\">");
	for (struct line_part part = {}; line_part_next(&part, &sampled);) {
		const struct source_file *file = source_files_find(&page->sources, &part);

		source_file_choose_lines(file, graph, &part, &lines);
		vector_for_each(line, &lines) {
			buffer_printf(out, "%u\t%td\t%" PRIu64 "\t",
				      flame_function_of_routine(&page->flame, graph,
								part.items->key.routine),
				      table_find(&graph->files, &file->key) - graph->files.items,
				      *line);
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

static struct error *write_page(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct page_writer page __cleanup(page_writer_deinit) = {
		.flame = { .view = view, .out = out },
		.sources = view_source_files(view),
		.wanted = memory_calloc(view->graph.routines.count, sizeof(bool))
	};
	struct tree_settings settings = { .old = view_baseline(view) };

	buffer_printf(out, "%s<style>\n%s</style>\n<svg id=\"tables\" hidden>\n", head,
		      viewer_style);
	/* Neither thread IDs nor lines last from one recording to another. */
	if (!view->baseline) {
		for (u32 column = 0; column < view->graph.columns.count; column++)
			choose_sources(&page, column);
		write_threads(&page);
		write_sources(&page);
		settings.with_lines = page.wanted;
		settings.threads = &page.threads;
	}
	for (; settings.column < view->graph.columns.count; settings.column++) {
		struct call_tree tree __cleanup(call_tree_deinit) = {};

		flame_write_stacks(&page.flame, &settings, &tree);
	}
	flame_write_shared(&page.flame);
	buffer_printf(out, "</svg>\n<script>\n%s</script>\n</html>\n", viewer_script);
	return NULL;
}

static const struct format diff_html_format = {
	.name = "html",
	.model = &view_model,
	.write = write_page,
	.options = OPTIONS_NAMES,
	.about_calls = true,
	.hides_addresses = true,
};

const struct format html_format = {
	.name = "html",
	.model = &view_model,
	.write = write_page,
	.names = { "*.html", "*.htm" },
	.diff = &diff_html_format,
	.options = OPTIONS_SOURCE | OPTIONS_NAMES,
	.several_events = true,
	.about_calls = true,
	.by_thread = true,
	.hides_addresses = true,
};
