/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One unit's part of .debug_line, DWARF 2 to 5. We read it ourselves because libdw keeps only 24
 * bits of a discriminator, and mixes the sequences of discarded functions into live code.
 */
#ifndef PROFGEN_LINE_TABLE_H
#define PROFGEN_LINE_TABLE_H

#include <profgen/base/string_pool.h>
#include <profgen/binary/image.h>

/* The sections that a line table draws on. They must outlive it. */
struct line_sections {
	struct cursor line, line_str, str;
};

struct line_row {
	u64 address;
	u32 line, discriminator, file;
	bool is_statement; /* only in a table with views */
};

struct line_sequence {
	u64 start, end;
	size_t first, count; /* its rows */
};

#define SOURCE_MD5_SIZE 16

struct line_file {
	const char *directory, *name;
	const char *path; /* joined on first use */
	const u8 *md5;	  /* of its text, or NULL */
};

struct line_table {
	const char *unit_directory;
	VECTOR(struct line_file) files;
	VECTOR(struct line_row) rows;
	VECTOR(struct line_sequence) sequences;
};

struct line_hint {
	u32 sequence, row; /* where the last search ended; any values will do */
	/* Functions that the linker folded each keep a sequence. Which one, from 1; or 0. */
	u32 choice;
};

/*
 * Reads the table at @offset, keeping the sequences that start in the code of @image. With
 * @keeps_views it keeps every row of an address, and not just the last. A failure leaves it empty.
 */
__must_check struct error *line_table_init(struct line_table *table,
					   const struct line_sections *sections, u64 offset,
					   const char *unit_directory, const struct image *image,
					   bool keeps_views);
void line_table_deinit(struct line_table *table);

/* The row in force at @address, or NULL. */
const struct line_row *line_table_find(const struct line_table *table, u64 address,
				       struct line_hint *hint);

/* The rows of @views at exactly @address. */
struct line_rows {
	const struct line_row *items;
	size_t count;
} line_table_rows_at(const struct line_table *views, u64 address, struct line_hint *hint);

/* The line of row number @view at @address, or 0. @is_start: a function starts there. */
u32 line_table_view(const struct line_table *views, u64 address, u64 view, bool is_start);

/* The `choice` of the function at @address that is declared on @line. */
u32 line_table_choose(const struct line_table *views, u64 address, u32 line);

/* The path of file number @index, kept in @strings, or "". */
const char *line_table_path(struct line_table *table, u64 index, struct string_pool *strings);

/* Steps over the next length-prefixed part of a DWARF section, and returns its contents. */
struct cursor debug_section_next(struct cursor *section, u8 *offset_size);

#endif
