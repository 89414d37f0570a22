// SPDX-License-Identifier: GPL-2.0-only
/* Parts: .debug_line, .debug_line_str, .debug_str, and anything to make them big-endian. */
#include <profgen/symbols/line_table.h>

#include "fuzz.h"

static void look_up(struct line_table *table, struct string_pool *strings)
{
	struct line_hint hint = {};

	vector_for_each(sequence, &table->sequences) {
		require(sequence->count && sequence->first + sequence->count <= table->rows.count);
		line_table_find(table, sequence->end - 1, &hint);
		line_table_find(table, sequence->end, &hint);
	}
	vector_for_each(row, &table->rows) {
		const struct line_row *found = line_table_find(table, row->address, &hint);

		require(!found || found->address <= row->address);
		require(line_table_path(table, row->file, strings));
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct parts in __parts = parts_split(data, size);
	struct line_sections sections = { in.part[0], in.part[1], in.part[2] };
	struct code_section text = { ".text", 0x1000, 1ULL << 32, NULL };
	struct image image = { .sections = { &text, 1, 1 } };
	struct string_pool strings __cleanup(string_pool_deinit) = {};
	u8 offset_size;

	sections.line.big_endian = cursor_left(&in.part[3]);
	for (struct cursor rest = sections.line; cursor_left(&rest);
	     debug_section_next(&rest, &offset_size)) {
		struct line_table table;

		if (succeeded(line_table_init(&table, &sections, rest.at - sections.line.at,
					      "/source", &image, false)))
			look_up(&table, &strings);
		line_table_deinit(&table);
	}
	return 0;
}
