// SPDX-License-Identifier: GPL-2.0-only
/* Writes ranges and branches by address, as llvm-profgen's --skip-symbolization does. */
#include <inttypes.h>

#include <profgen/models/compiler_model.h>

struct titled_profile {
	const char *title;
	const struct raw_profile *raw;
};

static void write_table(struct buffer *out, const raw_table *table, const char *indent,
			const char *separator, u64 base)
{
	buffer_printf(out, "%s%zu\n", indent, table->count);
	table_for_each(row, table)
		buffer_printf(out, "%s%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n", indent,
			      row->key.from - base, separator, row->key.to - base, row->count);
}

static void write_profile(struct buffer *out, const struct raw_profile *raw, const char *indent,
			  u64 base)
{
	write_table(out, &raw->ranges, indent, "-", base);
	write_table(out, &raw->branches, indent, "->", base);
}

static void write_contexts(const raw_contexts *contexts, u64 base, struct buffer *out)
{
	struct string_pool titles __cleanup(string_pool_deinit) = {};
	VECTOR(struct titled_profile) blocks __vector = {};
	context_path path __vector = {};

	table_for_each(context, contexts) {
		struct buffer text __buffer = {};

		if (raw_profile_is_empty(&context->raw))
			continue;
		raw_contexts_path(contexts, context, &path);
		context_path_print(&path, base, &text);

		struct titled_profile block = { string_pool_add(&titles, buffer_text(&text)),
						&context->raw };

		vector_push(&blocks, block);
	}
	vector_sort(&blocks, string_order);
	vector_for_each(block, &blocks) {
		buffer_printf(out, "[%s]\n", block->title);
		write_profile(out, block->raw, "  ", base);
	}
}

static struct error *write_unsymbolized(const void *data, struct buffer *out)
{
	const struct compiler_profile *profile = data;

	if (profile->contexts.count)
		write_contexts(&profile->contexts, profile->raw_base, out);
	else
		write_profile(out, &profile->raw, "", profile->raw_base);
	return NULL;
}

const struct format unsymbolized_format = {
	.name = "unsymbolized",
	.model = &raw_model,
	.write = write_unsymbolized,
	.suffix = ".raw",
};
