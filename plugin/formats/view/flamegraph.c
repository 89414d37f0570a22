// SPDX-License-Identifier: GPL-2.0-only
#include "flame_picture.h"

static struct error *write_flamegraph(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct buffer tables __buffer = {};
	struct flame_writer writer __cleanup(flame_writer_deinit) = { view, .out = &tables };
	struct tree_settings settings = { .old = view_baseline(view) };
	struct call_tree tree __cleanup(call_tree_deinit) = {};

	flame_write_stacks(&writer, &settings, &tree);
	if (view->baseline) {
		call_tree_deinit(&tree);
		settings.by_name = true;
		call_tree_fill(&tree, &view->graph, &settings);
		call_tree_blend(&tree, view->settings.absolute);
	}
	writer.out = out;
	buffer_add_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	flame_picture_write(&writer, &tree);
	buffer_append(out, &tables);
	flame_write_shared(&writer);
	buffer_add_string(out, "<script>\n");
	markup_add(out, viewer_script);
	buffer_add_string(out, "</script>\n</svg>\n");
	return NULL;
}

const struct format flamegraph_format = {
	.name = "flamegraph",
	.model = &view_model,
	.write = write_flamegraph,
	.names = { "*.svg" },
	.diff = &flamegraph_format,
	.options = OPTIONS_NAMES,
	.about_calls = true,
	.names_only = true,
	.hides_addresses = true,
};
