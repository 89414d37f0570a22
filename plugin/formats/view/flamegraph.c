// SPDX-License-Identifier: GPL-2.0-only
#include "flame_writer.h"

static struct error *write_flamegraph(const void *data, struct buffer *out)
{
	struct flame_writer writer __cleanup(flame_writer_deinit) = { .view = data, .out = out };
	struct flame_layout layout __cleanup(flame_layout_deinit) = {};

	flame_lay_out(&writer, &layout, &(struct stack_choice){}, MOST_FRAMES);
	buffer_add_string(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
	flame_write_picture(&writer, &layout, 0);
	flame_write_tables(&writer, &layout, writer.view->graph.columns.items, "");
	flame_write_functions(&writer);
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
	.about_calls = true,
	.names_only = true,
	.hides_addresses = true,
};
