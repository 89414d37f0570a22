// SPDX-License-Identifier: GPL-2.0-only
/* The file of clang's -fbasic-block-sections=list, in version 1. */
#include <inttypes.h>

#include <profgen/models/layout_model.h>

/* With these, clang finds the blocks again in changed code, and orders them by itself. */
static void write_weights(const struct placed_function *function, struct buffer *out)
{
	buffer_add_string(out, "g");
	vector_for_each(weight, &function->weights)
		buffer_printf(out, "%c%" PRIu32 ":%" PRIu64, weight->successor ? ',' : ' ',
			      (weight->successor ?: weight->block)->id, weight->count);
	buffer_add_string(out, "\nh");
	vector_for_each(weight, &function->weights)
		if (!weight->successor)
			buffer_printf(out, " %" PRIu32 ":%" PRIx64, weight->block->id,
				      weight->block->hash);
	buffer_add_string(out, "\n");
}

static struct error *write_clusters(const void *profile, struct buffer *out)
{
	const struct code_layout *layout = profile;

	buffer_add_string(out, "v1\n");
	vector_for_each(function, &layout->functions) {
		if (!function->cluster.count)
			continue;
		if (function->unit)
			buffer_printf(out, "m %s\n", function->unit);
		buffer_add_string(out, "f");
		vector_for_each(name, &function->names)
			buffer_printf(out, " %s", *name);
		buffer_add_string(out, "\nc");
		vector_for_each(id, &function->cluster)
			buffer_printf(out, " %" PRIu64, *id);
		buffer_add_string(out, "\n");
		if (function->weights.count)
			write_weights(function, out);
	}
	return NULL;
}

const struct format propeller_format = {
	.name = "propeller",
	.model = &cluster_model,
	.write = write_clusters,
	.names = { "*.clusters" },
	.suffix = ".clusters",
};
