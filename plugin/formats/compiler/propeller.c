// SPDX-License-Identifier: GPL-2.0-only
/* The file of clang's -fbasic-block-sections=list, in version 1. */
#include <inttypes.h>

#include <profgen/models/layout_model.h>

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
