// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <profgen/base/path.h>
#include <profgen/base/task.h>
#include <profgen/binary/name_suffix.h>
#include <profgen/symbols/debug_info.h>

#include "package_link.h"

/* From `this` to its class there are only a pointer and qualifiers. */
#define MAX_TYPE_DEPTH 8

struct error *debug_info_init(struct debug_info *info, const struct image *image,
			      const string_vector *debug_dirs)
{
	struct error *err;

	*info = (struct debug_info){ .image = image,
				     .scope_reader = { &info->dwarf, .strings = &info->strings } };
	if ((err = dwarf_file_init(&info->dwarf, image, debug_dirs)) ||
	    (err = function_index_init(&info->index, &info->dwarf, image, &info->strings)))
		return err;
	info->scopes = memory_calloc(function_index_slots(&info->index) + 1, sizeof(*info->scopes));
	info->line_hints =
		memory_calloc(function_index_slots(&info->index) + 1, sizeof(*info->line_hints));
	info->lines = memory_calloc(info->index.units.count + 1, sizeof(*info->lines));
	return NULL;
}

void debug_info_deinit(struct debug_info *info)
{
	for (size_t i = 0; info->scopes && i < function_index_slots(&info->index); i++)
		scope_map_deinit(&info->scopes[i]);
	for (size_t i = 0; info->lines && i < info->index.units.count; i++) {
		line_table_deinit(&info->lines[i].table);
		line_table_deinit(&info->lines[i].views);
	}
	table_deinit(&info->first_lines);
	free(info->scopes);
	free(info->line_hints);
	free(info->lines);
	function_index_deinit(&info->index);
	dwarf_file_deinit(&info->dwarf);
	string_pool_deinit(&info->strings);
	scope_reader_deinit(&info->scope_reader);
}

static const char *unit_string(struct unit *unit, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(&unit->die, name, &attribute));
}

/* A profile without these functions would tell the compiler that they are cold. */
static struct error *check_not_lost(struct debug_info *info, u64 address)
{
	const struct lost_range *lost =
		vector_find_last(&info->index.lost, range, range->start <= address);

	if (!lost || address >= lost->end)
		return NULL;

	struct unit *unit = &info->index.units.items[lost->unit];
	const char *path = info->dwarf.file->path;
	const char *name = first_of(unit_string(unit, DW_AT_dwo_name),
				    unit_string(unit, DW_AT_GNU_dwo_name), "a .dwo file");
	char *real __free = path_resolved(path);
	char *package __free = info->image->package ? memory_strdup(info->image->package) :
						      path_format("%s.dwp", real);
	bool reads_packages = package_is_readable();

	if (!reads_packages && !access(package, F_OK))
		return error_failure(
			"cannot read %s from %s: a .dwp package needs elfutils 0.191 or later (this is %s); or put the .dwo files back",
			name, package, dwfl_version(NULL));
	return error_failure(
		"part of the debug info of %s is in %s, which is missing or from another build; put it back in %s, or beside the binary%s%s",
		path, name, unit_string(unit, DW_AT_comp_dir) ?: "the build folder",
		reads_packages ? ", or put this build's package at " : "",
		reads_packages ? package : "");
}

/* All that a line table needs from libdw, which only one thread may call. */
struct line_source {
	struct unit_lines *lines; /* NULL if there is nothing to read */
	u64 offset;
	const char *folder;
};

static struct line_source find_lines(struct debug_info *info, u32 index)
{
	struct unit *unit = &info->index.units.items[index];
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (!dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute))
		return (struct line_source){};
	/* libdw refuses an offset that is past the section, and line_table_init() then does too. */
	if (dwarf_formudata(&attribute, &offset))
		offset = cursor_left(&info->dwarf.sections.lines.line);
	return (struct line_source){ &info->lines[index], offset,
				     unit_string(unit, DW_AT_comp_dir) ?: "" };
}

static struct error *load_lines(const struct debug_info *info, struct line_source source)
{
	if (!source.lines || source.lines->loaded)
		return NULL;

	struct error *err = line_table_init(&source.lines->table, &info->dwarf.sections.lines,
					    source.offset, source.folder, info->image, false);

	source.lines->loaded = !err;
	return err ? error_wrap(err, "%s", info->dwarf.file->path) : NULL;
}

/* A corrupt table gives an empty one; load_lines() is what reports it. */
static const struct line_table *views_of(struct debug_info *info, u32 unit)
{
	struct unit_lines *lines = &info->lines[unit];

	if (!lines->has_views) {
		struct line_source source = find_lines(info, unit);

		if (source.lines)
			error_destroy(line_table_init(&lines->views, &info->dwarf.sections.lines,
						      source.offset, "", info->image, true));
		lines->has_views = true;
	}
	return &lines->views;
}

static struct scope_map *scopes_of(struct debug_info *info, const struct function_range *range)
{
	return &info->scopes[function_index_slot(&info->index, range)];
}

static struct error *load_scopes(struct debug_info *info, const struct function_range *range)
{
	struct scope_map *scopes = scopes_of(info, range);

	if (scopes->cells.count)
		return NULL;

	const struct function_range *kept =
		range->is_folded ? function_index_find(&info->index, range->start) : NULL;

	return scope_map_init(scopes, range, kept, &info->scope_reader);
}

struct read_ahead {
	struct debug_info *info;
	VECTOR(const struct function_range *) ranges;
	VECTOR(struct line_source) units;
};

static void read_unit(void *argument, size_t index)
{
	const struct read_ahead *ahead = argument;
	struct line_source source = ahead->units.items[index];

	if (source.lines && !atomic_exchange(&source.lines->taken, true))
		error_destroy(load_lines(ahead->info, source));
}

/* Several threads may be at this. */
static void read_units(void *argument)
{
	tasks_for_each(((struct read_ahead *)argument)->units.count, read_unit, argument);
}

static void expect_range(struct read_ahead *ahead, const struct function_range *range)
{
	struct debug_info *info = ahead->info;

	vector_push(&ahead->ranges, range);
	if (!info->lines[range->unit].expected)
		vector_push(&ahead->units, find_lines(info, range->unit));
	info->lines[range->unit].expected = true;
}

static int dwarf_order(const void *left, const void *right)
{
	const struct function_range *const *a = left, *const *b = right;

	return compare((*a)->order, (*b)->order);
}

void debug_info_read_ahead(struct debug_info *info, const u64_vector *addresses)
{
	const struct function_index *index = &info->index;
	bool *sampled __free = memory_calloc(index->functions.count + 1, sizeof(*sampled));
	struct read_ahead ahead = { .info = info };
	struct task helper = {};

	vector_for_each(address, addresses)
		function_index_mark(index, *address, sampled);
	vector_for_each(range, &index->ranges)
		if (sampled[range->function] && !scopes_of(info, range)->cells.count)
			expect_range(&ahead, range);
	vector_sort(&ahead.ranges, dwarf_order);
	/* Only this thread may call libdw. Another takes the line tables as soon as it is free. */
	vector_for_each(range, &ahead.ranges) {
		if (!helper.started && ahead.units.count)
			task_start(&helper, read_units, &ahead);
		error_destroy(load_scopes(info, *range));
	}
	read_units(&ahead);
	task_wait(&helper);
	vector_deinit(&ahead.ranges);
	vector_deinit(&ahead.units);
}

struct error *debug_info_locate(struct debug_info *info, u64 address, struct position *position)
{
	const struct function_range *range = function_index_find(&info->index, address);

	*position = (struct position){};
	return range ? debug_info_locate_in(info, range, address, position) :
		       check_not_lost(info, address);
}

struct error *debug_info_locate_in(struct debug_info *info, const struct function_range *range,
				   u64 address, struct position *position)
{
	struct line_hint *hint = &info->line_hints[function_index_slot(&info->index, range)];
	struct error *err;

	*position = (struct position){};
	if ((err = load_scopes(info, range)) ||
	    (!info->lines[range->unit].loaded &&
	     (err = load_lines(info, find_lines(info, range->unit)))))
		return err;
	if (range->is_shared && !hint->choice)
		hint->choice = line_table_choose(views_of(info, range->unit), range->start,
						 die_number(range->die, DW_AT_decl_line));

	const struct line_row *row =
		line_table_find(&info->lines[range->unit].table, address, hint);

	*position = (struct position){
		.scope = scope_map_find(scopes_of(info, range), address),
		.line = row ? row->line : 0,
		.discriminator = row ? row->discriminator : 0,
		.unit = range->unit,
		.file = row ? row->file : UINT32_MAX,
	};
	if (!position->scope->name)
		*position = position_to_caller(position);
	return NULL;
}

static bool die_follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die);
}

/* GCC starts each function, and marks the start of most inlined calls, with a row of that line. */
static u32 entry_line(struct debug_info *info, const struct scope *scope)
{
	Dwarf_Addr base, entry, end;
	Dwarf_Attribute attribute;
	Dwarf_Die die = scope->die;

	if (scope->parent ? dwarf_formaddr(dwarf_attr(&die, DW_AT_entry_pc, &attribute), &entry) :
			    dwarf_ranges(&die, 0, &base, &entry, &end) <= 0)
		return 0;
	return line_table_view(views_of(info, scope->range->unit), entry,
			       die_number(die, DW_AT_GNU_entry_view),
			       !scope->parent || entry == scope->range->start);
}

/* A lambda or an implicit method starts where its class does, unless the captures span lines. */
static u32 class_line(const struct scope *scope)
{
	Dwarf_Die die = scope->die;

	if (!die_follow(&die, DW_AT_object_pointer))
		return 0;
	for (int depth = 0; depth < MAX_TYPE_DEPTH && die_follow(&die, DW_AT_type); depth++)
		if (dwarf_hasattr(&die, DW_AT_decl_line))
			return die_number(die, DW_AT_decl_line);
	return 0;
}

u32 debug_info_first_line(struct debug_info *info, const struct scope *scope)
{
	if (scope->declaration_line)
		return scope->declaration_line;

	struct first_line *known = table_get(&info->first_lines, &scope);

	if (!known->line)
		known->line = entry_line(info, scope) ?: class_line(scope);
	return known->line;
}

void debug_info_statements(struct debug_info *info, const struct position *code, u64 address,
			   position_vector *starts)
{
	struct line_rows rows = line_table_rows_at(views_of(info, code->unit), address,
						   &info->lines[code->unit].view_hint);

	starts->count = 0;
	vector_for_each(row, &rows) {
		struct position start = { NULL, row->line, row->discriminator, code->unit,
					  row->file };
		u32 nearest = 0;

		/* A row names no scope. It is in the last function to start above it. */
		for (struct position at = *code; row->is_statement && at.scope;
		     at = position_to_caller(&at)) {
			u32 first = debug_info_first_line(info, at.scope);

			if (at.file == row->file && first > nearest && first <= row->line) {
				nearest = first;
				start.scope = at.scope;
			}
		}
		if (start.scope)
			vector_push(starts, start);
	}
}

struct error *debug_info_locate_line(struct debug_info *info, u64 address,
				     struct position *position)
{
	if (info->index.ranges.count || info->index.lost.count)
		return NULL;
	for (u32 unit = 0; unit < info->index.units.count; unit++) {
		struct error *err = load_lines(info, find_lines(info, unit));
		const struct line_row *row =
			line_table_find(&info->lines[unit].table, address, info->line_hints);

		if (row)
			*position = (struct position){ .line = row->line,
						       .unit = unit,
						       .file = row->file };
		if (err || row)
			return err;
	}
	return NULL;
}

const u8 *debug_info_file_md5(const struct debug_info *info, const struct position *position)
{
	const struct line_table *table = &info->lines[position->unit].table;

	return position->file < table->files.count ? table->files.items[position->file].md5 : NULL;
}

const char *debug_info_file(struct debug_info *info, const struct position *position)
{
	return line_table_path(&info->lines[position->unit].table, position->file, &info->strings);
}

/* dwarf_decl_file() fails on a wide discriminator, so it is used only for another unit's file. */
const char *debug_info_declared_in(struct debug_info *info, const struct function_range *range)
{
	Dwarf_Die die = range->die;
	Dwarf_Attribute attribute;
	Dwarf_Word file;

	if (dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &file))
		return "";
	if (attribute.cu != die.cu)
		return memory_watch(dwarf_decl_file(&die)) ?: "";

	/* A table that is corrupt fails the run only if its unit has samples. */
	error_destroy(load_lines(info, find_lines(info, range->unit)));
	return line_table_path(&info->lines[range->unit].table, file, &info->strings);
}

const char *debug_info_name(struct debug_info *info, const struct function_range *range)
{
	struct function *function = &info->index.functions.items[range->function];
	const char *name = function->key.name;

	if (!function->canonical_name)
		function->canonical_name =
			string_pool_add_bytes(&info->strings, name, unsplit_length(name));
	return function->canonical_name;
}
