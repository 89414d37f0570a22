// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include <profgen/symbols/die_walk.h>

#define VARIABLE_SIZE (-1)
#define READ_AHEAD 1024
#define CACHE_LINE 64
#define FORM_LLVM_ADDRX_OFFSET 0x2001

void die_walk_deinit(struct die_walk *walk)
{
	table_deinit(&walk->abbreviations);
	vector_deinit(&walk->runs);
}

static int form_size(const struct die_walk *walk, u64 form)
{
	static const u8 sizes[] = {
		[DW_FORM_flag] = 1,	[DW_FORM_data1] = 1,	[DW_FORM_data2] = 2,
		[DW_FORM_data4] = 4,	[DW_FORM_data8] = 8,	[DW_FORM_data16] = 16,
		[DW_FORM_ref1] = 1,	[DW_FORM_ref2] = 2,	[DW_FORM_ref4] = 4,
		[DW_FORM_ref8] = 8,	[DW_FORM_ref_sig8] = 8, [DW_FORM_ref_sup4] = 4,
		[DW_FORM_ref_sup8] = 8, [DW_FORM_strx1] = 1,	[DW_FORM_strx2] = 2,
		[DW_FORM_strx3] = 3,	[DW_FORM_strx4] = 4,	[DW_FORM_addrx1] = 1,
		[DW_FORM_addrx2] = 2,	[DW_FORM_addrx3] = 3,	[DW_FORM_addrx4] = 4,
	};

	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_addr:
		return walk->address_size;
	case DW_FORM_ref_addr:
		return walk->version == 2 ? walk->address_size : walk->offset_size;
	case DW_FORM_sec_offset:
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return walk->offset_size;
	default:
		return form < ARRAY_SIZE(sizes) && sizes[form] ? sizes[form] : VARIABLE_SIZE;
	}
}

/* Steps over a value. Returns it if it is a reference within the unit, and else 0. */
static u64 read_value(struct die_walk *walk, u64 form)
{
	struct cursor *in = &walk->in;

	while (form == DW_FORM_indirect)
		form = cursor_uleb(in);
	switch (form) {
	case DW_FORM_ref1 ... DW_FORM_ref8:
		return cursor_integer(in, 1 << (form - DW_FORM_ref1));
	case DW_FORM_ref_udata:
		return cursor_uleb(in);
	case DW_FORM_sdata:
	case DW_FORM_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		while (cursor_byte(in) & 0x80)
			;
		break;
	case DW_FORM_string:
		cursor_string(in);
		break;
	case DW_FORM_block1:
		cursor_bytes(in, cursor_byte(in));
		break;
	case DW_FORM_block2:
	case DW_FORM_block4:
		cursor_bytes(in, cursor_integer(in, form == DW_FORM_block2 ? 2 : 4));
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_bytes(in, cursor_uleb(in));
		break;
	default:
		walk->met_address_offset |= form == FORM_LLVM_ADDRX_OFFSET;
		if (form_size(walk, form) == VARIABLE_SIZE)
			cursor_fail(in);
		else
			cursor_bytes(in, form_size(walk, form));
	}
	return 0;
}

bool die_walk_get(struct die_walk *walk, const struct die_entry *entry, Dwarf_Die *die)
{
	if (dwarf_die_addr_die(dwarf_cu_getdwarf(walk->unit), (void *)entry->start, die))
		return true;
	cursor_fail(&walk->in);
	return false;
}

/* Reads on in the unit's table of abbreviations until it has @code. NULL if it lacks that. */
static struct abbreviation *find_abbreviation(struct die_walk *walk, u64 code)
{
	struct abbreviation *row;

	while (!(row = table_find(&walk->abbreviations, &code))) {
		size_t size;
		Dwarf_Abbrev *next =
			memory_watch(dwarf_getabbrev(&walk->die, walk->table_offset, &size));

		if (!next || next == DWARF_END_ABBREV)
			return NULL;
		table_get(&walk->abbreviations, &(u64){ dwarf_getabbrevcode(next) })->source = next;
		walk->table_offset += size;
	}
	return row;
}

/* Works out how to step over the entries of an abbreviation. False if it is invalid. */
static bool plan_runs(struct die_walk *walk, struct abbreviation *row)
{
	struct die_kind kind = { dwarf_getabbrevtag(row->source),
				 .has_children = dwarf_abbrevhaschildren(row->source) > 0 };
	struct attribute_run run = {};
	unsigned int name, form;

	row->first_run = walk->runs.count;
	for (size_t i = 0; !dwarf_getabbrevattr(row->source, i, &name, &form, NULL); i++) {
		int size = name == DW_AT_sibling ? VARIABLE_SIZE : form_size(walk, form);

		kind.has_sibling |= name == DW_AT_sibling;
		kind.has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
		if (size != VARIABLE_SIZE) {
			run.size += size;
			continue;
		}
		if (!form)
			return false;
		vector_push(&walk->runs,
			    (struct attribute_run){ run.size, form, name == DW_AT_sibling });
		run.size = 0;
	}
	vector_push(&walk->runs, run);
	row->kind = kind;
	return kind.tag;
}

bool die_walk_next(struct die_walk *walk, struct die_entry *entry)
{
	struct cursor *in = &walk->in;

	*entry = (struct die_entry){ .start = in->at };

	/* Jumps to siblings are too uneven for the processor to foresee. */
	__builtin_prefetch(in->at + READ_AHEAD);
	__builtin_prefetch(in->at + READ_AHEAD + CACHE_LINE);

	/* A unit may end without closing its open entries. */
	u64 code = cursor_left(in) ? cursor_uleb(in) : 0;

	if (!code)
		return false;

	struct abbreviation *abbreviation = find_abbreviation(walk, code);

	if (!abbreviation || (!abbreviation->kind.tag && !plan_runs(walk, abbreviation))) {
		cursor_fail(in);
		return false;
	}
	entry->kind = abbreviation->kind;
	for (const struct attribute_run *run = &walk->runs.items[abbreviation->first_run];; run++) {
		cursor_bytes(in, run->size);
		if (!run->form)
			return !in->failed;

		u64 reference = read_value(walk, run->form);

		if (run->is_sibling)
			entry->sibling = reference;
	}
}

/* Jumps over the children of @entry, which was just read. False if it has no link to jump by. */
static bool jump_children(struct die_walk *walk, const struct die_entry *entry)
{
	/* A link that leads backwards wraps around, and fails. */
	if (entry->kind.has_children && entry->sibling)
		cursor_bytes(&walk->in, entry->sibling - (walk->in.at - walk->unit_start));
	return !entry->kind.has_children || entry->sibling;
}

void die_walk_skip(struct die_walk *walk, const struct die_entry *entry)
{
	struct die_entry inner;

	for (size_t depth = !jump_children(walk, entry); depth;) {
		if (die_walk_next(walk, &inner))
			depth += !jump_children(walk, &inner);
		else
			depth--;
	}
}

static bool enter_unit(struct die_walk *walk, Dwarf_Die *die)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(die->cu);
	Dwarf_Off offset = dwarf_dieoffset(die), start = offset - dwarf_cuoffset(die), end;
	Dwarf_Die last;

	die_walk_deinit(walk);
	walk->unit = NULL;
	/* The length in a unit's header may pass the end of the section. */
	if (dwarf_next_unit(dwarf, start, &end, NULL, &walk->version, NULL, &walk->address_size,
			    &walk->offset_size, NULL, NULL) ||
	    end <= offset || !dwarf_offdie(dwarf, end - 1, &last))
		return false;
	walk->unit = die->cu;
	walk->die = *die;
	walk->table_offset = 0;
	walk->unit_start = (const u8 *)die->addr - (offset - start);
	walk->in = cursor_over(walk->unit_start, end - start);
	return true;
}

bool die_walk_start(struct die_walk *walk, const struct dwarf_file *dwarf, Dwarf_Die *parent)
{
	struct die_entry entry;

	if (parent->cu != walk->unit && !enter_unit(walk, parent)) {
		cursor_fail(&walk->in);
		return false;
	}
	walk->in.at = parent->addr;
	walk->in.failed = false;
	walk->in.big_endian = dwarf->sections.info.big_endian;
	return die_walk_next(walk, &entry) && entry.kind.has_children;
}

struct error *die_walk_check(const struct die_walk *walk, const struct dwarf_file *dwarf)
{
	if (walk->met_address_offset)
		return error_failure(
			"the debug info of %s uses DW_FORM_LLVM_addrx_offset, which libdw cannot read; build it without -mllvm -minimize-addr-in-v5=Form",
			dwarf->file->path);
	return walk->in.failed ? dwarf_file_unreadable(dwarf, "invalid DWARF") : NULL;
}
