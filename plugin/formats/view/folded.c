// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/models/view_model.h>
#include <profgen/view/call_tree.h>

/* The format has no way to quote its separator. Its other writers use a colon too. */
static void add_frame(struct buffer *line, const char *name)
{
	size_t start = line->bytes.count;

	buffer_add_printable(line, name);
	for (size_t i = start; i < line->bytes.count; i++)
		if (line->bytes.items[i] == ';')
			line->bytes.items[i] = ':';
}

static struct error *write_folded(const void *data, struct buffer *out)
{
	const struct view *view = data;
	struct call_tree tree __cleanup(call_tree_deinit) = {};
	struct buffer line __buffer = {};
	VECTOR(size_t) ends __vector = {}; /* of the line, at each depth */

	call_tree_fill(&tree, &view->graph,
		       &(struct tree_settings){ .old = view_baseline(view), .by_name = true });
	vector_for_each(frame, &tree.frames) {
		ends.count = frame->depth;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): parents come first */
		line.bytes.count = ends.count ? *vector_last(&ends) : 0;
		if (frame->depth > 1)
			buffer_add_string(&line, ";");
		if (frame->depth)
			add_frame(&line, frame_identity_of(&tree, frame)->name);
		vector_push(&ends, line.bytes.count);
		if (frame->self_weight || (view->baseline && frame->old_self_weight)) {
			buffer_append(out, &line);
			if (view->baseline)
				buffer_printf(out, " %" PRIu64, frame->old_self_weight);
			buffer_printf(out, " %" PRIu64 "\n", frame->self_weight);
		}
	}
	return NULL;
}

const struct format folded_format = {
	.name = "folded",
	.model = &view_model,
	.write = write_folded,
	.names = { "*.folded" },
	.diff = &folded_format,
	.about_calls = true,
	.names_only = true,
	.hides_addresses = true,
};
