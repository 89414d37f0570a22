// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/counts/counts_file.h>
#include <profgen/models/counts_model.h>

static struct error *write_counts(const void *counts, struct buffer *out)
{
	counts_file_write(counts, out);
	return NULL;
}

const struct format counts_format = {
	.name = "counts",
	.model = &counts_model,
	.write = write_counts,
	.names = { "*.counts" },
	.binary = true,
	.several_events = true,
};
