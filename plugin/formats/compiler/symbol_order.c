// SPDX-License-Identifier: GPL-2.0-only
/* The file of lld's --symbol-ordering-file. */
#include <profgen/base/string_pool.h>
#include <profgen/models/layout_model.h>

static struct error *write_order(const void *profile, struct buffer *out)
{
	const struct code_layout *layout = profile;
	struct string_pool written __cleanup(string_pool_deinit) = {};

	/* A name places all its functions, and lld complains of a repeat. */
	vector_for_each(function, &layout->functions) {
		size_t known = written.strings.count;

		string_pool_add(&written, function->names.items[0]);
		if (written.strings.count > known)
			buffer_printf(out, "%s\n", function->names.items[0]);
	}
	/* Which of several aliases will name the cold part cannot be told. */
	vector_for_each(function, &layout->functions)
		if (placed_function_is_split(function) && function->names.count == 1)
			buffer_printf(out, "%s.cold\n", function->names.items[0]);
	return NULL;
}

const struct format symbol_order_format = {
	.name = "symbol-order",
	.model = &symbol_order_model,
	.write = write_order,
	.suffix = ".order",
};
