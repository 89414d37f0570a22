// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <inttypes.h>

#include <profgen/base/path.h>
#include <profgen/symbols/line_table.h>

#define DWARF64_ESCAPE 0xffffffff

struct line_reader {
	struct line_table *table;
	const struct line_sections *sections;
	const struct image *image;

	u16 version;
	u8 offset_size, instruction_length, line_range, opcode_base;
	s32 line_base;
	const u8 *operand_counts;
	string_vector directories;

	struct line_row row;
	bool keeps_views, starts_as_statement;
	size_t sequence_first;
};

static const char *string_at(struct cursor section, u64 offset)
{
	cursor_bytes(&section, offset);
	return cursor_string(&section);
}

/* One field of a DWARF 5 directory or file entry: a number, or else @text, or bytes there. */
static u64 read_field(struct line_reader *reader, struct cursor *in, u64 form, const char **text)
{
	switch (form) {
	case DW_FORM_string:
		*text = cursor_string(in);
		return 0;
	case DW_FORM_line_strp:
		*text = string_at(reader->sections->line_str,
				  cursor_integer(in, reader->offset_size));
		return 0;
	case DW_FORM_strp:
		*text = string_at(reader->sections->str, cursor_integer(in, reader->offset_size));
		return 0;
	case DW_FORM_udata:
		return cursor_uleb(in);
	case DW_FORM_data1:
		return cursor_integer(in, 1);
	case DW_FORM_data2:
		return cursor_integer(in, 2);
	case DW_FORM_data4:
		return cursor_integer(in, 4);
	case DW_FORM_data8:
		return cursor_integer(in, 8);
	case DW_FORM_data16:
		*text = (const char *)cursor_bytes(in, SOURCE_MD5_SIZE);
		return 0;
	case DW_FORM_block:
		cursor_bytes(in, cursor_uleb(in));
		return 0;
	default:
		cursor_fail(in);
		return 0;
	}
}

static void add_directory(struct line_reader *reader, struct line_file file, u64 directory __unused)
{
	vector_push(&reader->directories, file.name);
}

static void add_file(struct line_reader *reader, struct line_file file, u64 directory)
{
	file.directory =
		directory < reader->directories.count ? reader->directories.items[directory] : "";
	vector_push(&reader->table->files, file);
}

static void read_entries(struct line_reader *reader, struct cursor *in,
			 void (*add)(struct line_reader *, struct line_file, u64))
{
	u8 field_count = cursor_byte(in);
	struct cursor layout = *in;

	for (int i = 0; i < 2 * field_count; i++)
		cursor_uleb(in);

	u64 count = cursor_uleb(in);

	if (count > cursor_left(in))
		cursor_fail(in);
	for (; count && !in->failed; count--) {
		struct cursor fields = layout;
		struct line_file file = { .name = "" };
		u64 directory = 0;

		for (int i = 0; i < field_count; i++) {
			const char *text = "";
			u64 content = cursor_uleb(&fields), form = cursor_uleb(&fields);
			u64 number = read_field(reader, in, form, &text);

			if (form == DW_FORM_data16)
				file.md5 = content == DW_LNCT_MD5 ? (const u8 *)text : file.md5;
			else if (content == DW_LNCT_path)
				file.name = text;
			else if (content == DW_LNCT_directory_index)
				directory = number;
		}
		add(reader, file, directory);
	}
}

static void read_old_file(struct line_reader *reader, const char *name, struct cursor *in)
{
	add_file(reader, (struct line_file){ .name = name }, cursor_uleb(in));
	cursor_uleb(in); /* time */
	cursor_uleb(in); /* size */
}

/* Before DWARF 5, numbering starts at 1. */
static void read_old_entries(struct line_reader *reader, struct cursor *in)
{
	vector_push(&reader->directories, "");
	for (const char *name; *(name = cursor_string(in));)
		vector_push(&reader->directories, name);
	add_file(reader, (struct line_file){ .name = "" }, 0);
	for (const char *name; *(name = cursor_string(in));)
		read_old_file(reader, name, in);
}

/* Leaves @unit at the start of the program. */
static bool read_header(struct line_reader *reader, struct cursor *unit)
{
	reader->version = cursor_integer(unit, 2);
	if (reader->version < 2 || reader->version > 5)
		return false;
	if (reader->version >= 5)
		cursor_bytes(unit, 2); /* address and segment sizes */

	struct cursor header = cursor_slice(unit, cursor_integer(unit, reader->offset_size));

	reader->instruction_length = cursor_byte(&header);
	if (reader->version >= 4)
		cursor_byte(&header); /* operations in a VLIW instruction */
	reader->starts_as_statement = cursor_byte(&header);
	reader->line_base = (cursor_byte(&header) ^ 0x80) - 0x80;
	reader->line_range = cursor_byte(&header);
	reader->opcode_base = cursor_byte(&header);
	if (!reader->line_range || !reader->opcode_base)
		return false;
	reader->operand_counts = cursor_bytes(&header, reader->opcode_base - 1);
	if (reader->version >= 5) {
		read_entries(reader, &header, add_directory);
		read_entries(reader, &header, add_file);
	} else {
		read_old_entries(reader, &header);
	}
	return !header.failed;
}

static void start_sequence(struct line_reader *reader)
{
	reader->row = (struct line_row){ .line = 1,
					 .file = 1,
					 .is_statement = reader->starts_as_statement };
	reader->sequence_first = reader->table->rows.count;
}

static __always_inline void add_row(struct line_reader *reader)
{
	struct line_table *table = reader->table;
	struct line_row *last =
		table->rows.count > reader->sequence_first ? vector_last(&table->rows) : NULL;
	/* By member: a wide load would have to wait for the narrow stores that just set them. */
	struct line_row row = { reader->row.address, reader->row.line, reader->row.discriminator,
				reader->row.file, false };

	if (reader->keeps_views)
		vector_push(&table->rows, reader->row);
	else if (last && last->address == row.address)
		*last = row;
	else if (!last || last->line != row.line || last->file != row.file ||
		 last->discriminator != row.discriminator)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it grows first */
		vector_push(&table->rows, row);
	reader->row.discriminator = 0;
}

static void end_sequence(struct line_reader *reader)
{
	struct line_table *table = reader->table;
	struct line_sequence sequence = {
		.end = reader->row.address,
		.first = reader->sequence_first,
		.count = table->rows.count - reader->sequence_first,
	};

	sequence.start = sequence.count ? table->rows.items[sequence.first].address : sequence.end;
	if (sequence.start < sequence.end && image_section(reader->image, sequence.start))
		vector_push(&table->sequences, sequence);
	else
		table->rows.count = sequence.first;
	start_sequence(reader);
}

static void run_extended(struct line_reader *reader, struct cursor *program)
{
	struct cursor operands = cursor_slice(program, cursor_uleb(program));

	switch (cursor_byte(&operands)) {
	case DW_LNE_end_sequence:
		end_sequence(reader);
		break;
	case DW_LNE_set_address:
		reader->row.address = cursor_integer(&operands, cursor_left(&operands));
		break;
	case DW_LNE_define_file:
		read_old_file(reader, cursor_string(&operands), &operands);
		break;
	case DW_LNE_set_discriminator:
		reader->row.discriminator = cursor_uleb(&operands);
		break;
	}
}

static void advance(struct line_reader *reader, u64 instructions)
{
	reader->row.address += instructions * reader->instruction_length;
}

static void run_standard(struct line_reader *reader, struct cursor *program, u8 opcode)
{
	switch (opcode) {
	case DW_LNS_copy:
		add_row(reader);
		break;
	case DW_LNS_advance_pc:
		advance(reader, cursor_uleb(program));
		break;
	case DW_LNS_advance_line:
		reader->row.line += (u32)cursor_sleb(program);
		break;
	case DW_LNS_set_file:
		reader->row.file = cursor_uleb(program);
		break;
	case DW_LNS_negate_stmt:
		reader->row.is_statement = !reader->row.is_statement;
		break;
	case DW_LNS_const_add_pc:
		advance(reader, (255 - reader->opcode_base) / reader->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		reader->row.address += cursor_integer(program, 2);
		break;
	default:
		for (int i = 0; i < reader->operand_counts[opcode - 1]; i++)
			cursor_uleb(program);
	}
}

static bool run_program(struct line_reader *reader, struct cursor *program)
{
	start_sequence(reader);
	while (cursor_left(program)) {
		u8 opcode = cursor_byte(program);

		if (opcode >= reader->opcode_base) {
			u8 special = opcode - reader->opcode_base;

			advance(reader, special / reader->line_range);
			reader->row.line += reader->line_base + special % reader->line_range;
			add_row(reader);
		} else if (opcode) {
			run_standard(reader, program, opcode);
		} else {
			run_extended(reader, program);
		}
	}
	return !program->failed;
}

static int sequence_order(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return compare(a->end, b->end) ?: compare(a->first, b->first);
}

struct cursor debug_section_next(struct cursor *section, u8 *offset_size)
{
	u64 length = cursor_integer(section, 4);

	*offset_size = length == DWARF64_ESCAPE ? 8 : 4;
	return cursor_slice(section,
			    length == DWARF64_ESCAPE ? cursor_integer(section, 8) : length);
}

struct error *line_table_init(struct line_table *table, const struct line_sections *sections,
			      u64 offset, const char *unit_directory, const struct image *image,
			      bool keeps_views)
{
	struct line_reader reader = { table, sections, image, .keeps_views = keeps_views };
	struct cursor section = sections->line;

	*table = (struct line_table){ .unit_directory = unit_directory };
	cursor_bytes(&section, offset);

	struct cursor unit = debug_section_next(&section, &reader.offset_size);
	bool sound = read_header(&reader, &unit) && run_program(&reader, &unit);

	vector_deinit(&reader.directories);
	if (!sound) {
		line_table_deinit(table);
		return error_failure("the line table at offset %#" PRIx64
				     " is corrupt, or newer than DWARF 5; build again",
				     offset);
	}
	vector_sort(&table->sequences, sequence_order);
	return NULL;
}

void line_table_deinit(struct line_table *table)
{
	vector_deinit(&table->files);
	vector_deinit(&table->rows);
	vector_deinit(&table->sequences);
}

const struct line_row *line_table_find(const struct line_table *table, u64 address,
				       struct line_hint *hint)
{
	size_t index = vector_bisect_near(&table->sequences, hint->sequence, sequence,
					  sequence->end <= address);

	hint->sequence = index;
	index += hint->choice - !!hint->choice;
	if (index >= table->sequences.count)
		return NULL;

	const struct line_sequence *sequence = &table->sequences.items[index];
	const struct {
		const struct line_row *items;
		size_t count;
	} rows = { &table->rows.items[sequence->first], sequence->count };

	hint->row = vector_bisect_near(&rows, hint->row, row, row->address <= address);
	return vector_before(&rows, hint->row);
}

struct line_rows line_table_rows_at(const struct line_table *views, u64 address,
				    struct line_hint *hint)
{
	const struct line_row *last = line_table_find(views, address, hint), *first = last;

	if (!last || last->address != address)
		return (struct line_rows){};
	for (u32 before = hint->row - 1; before && first[-1].address == address; before--)
		first--;
	return (struct line_rows){ first, last + 1 - first };
}

u32 line_table_view(const struct line_table *views, u64 address, u64 view, bool is_start)
{
	struct line_rows rows = line_table_rows_at(views, address, &(struct line_hint){});

	/* The function before may end with rows that have no code. */
	for (; is_start && rows.count > 1 && !rows.items->is_statement; rows.count--)
		rows.items++;
	return view < rows.count ? rows.items[view].line : 0;
}

u32 line_table_choose(const struct line_table *views, u64 address, u32 line)
{
	size_t first = vector_bisect(&views->sequences, sequence, sequence->end <= address);
	u32 choice = 1, nearest = UINT32_MAX;

	for (size_t i = first;
	     i < views->sequences.count && views->sequences.items[i].start == address; i++) {
		/* A line before the declaration wraps around, and is far. */
		u32 distance = views->rows.items[views->sequences.items[i].first].line - line;

		if (distance < nearest) {
			nearest = distance;
			choice = 1 + i - first;
		}
	}
	return choice;
}

const char *line_table_path(struct line_table *table, u64 index, struct string_pool *strings)
{
	if (index >= table->files.count || !*table->files.items[index].name)
		return "";

	struct line_file *file = &table->files.items[index];

	if (file->path)
		return file->path;

	const char *directory = file->name[0] == '/' ? "" : file->directory;
	bool rooted = file->name[0] == '/' || directory[0] == '/' ||
		      !strcmp(directory, table->unit_directory);
	const char *root = rooted ? "" : table->unit_directory;
	char *path __free = path_format("%s%s%s%s%s", root, *root ? "/" : "", directory,
					*directory ? "/" : "", file->name);

	file->path = string_pool_add(strings, path);
	return file->path;
}
