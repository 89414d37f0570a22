// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>
#include <errno.h>

#include <profgen/binary/name_suffix.h>
#include <profgen/symbols/die_walk.h>
#include <profgen/symbols/function_index.h>

struct scan {
	struct function_index *index;
	const struct dwarf_file *dwarf;
	const struct image *image;
	struct string_pool *strings;
	struct die_walk walk;
	VECTOR(struct function_range) unplaced; /* discarded or folded: only a unit and a DIE */
};

/* A symbol at the start of a range that has another name. */
struct alias {
	const char *key;
	struct function_range *range; /* NULL once it has its function */
};

static struct function *function_named(struct function_index *index, struct string_pool *strings,
				       const char *name, size_t length)
{
	struct function wanted = { .key.name = string_pool_add_bytes(strings, name, length) };

	return table_get(&index->functions, &wanted.key);
}

static void add_range(struct function_index *index, struct function *function,
		      struct function_range range)
{
	range.function = function - index->functions.items;
	range.order = index->ranges.count;
	vector_push(&function->extents, (struct extent){ range.start, range.end });
	vector_push(&index->ranges, range);
}

static struct error *add_subprogram(struct scan *scan, Dwarf_Die *die)
{
	struct function_index *index = scan->index;
	struct unit *unit = &index->units.items[index->units.count - 1];
	struct function *function = NULL;
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	unit->is_bare = unit->is_bare && !dwarf_hasattr_integrate(die, DW_AT_decl_line);
	while ((next = dwarf_ranges(die, next, &base, &start, &end)) > 0) {
		/* Linkers park discarded functions at or near 0. */
		if (end <= start || !image_section(scan->image, start))
			continue;
		if (!function) {
			const char *name = die_function_name(die);

			if (!name)
				return NULL;
			function = function_named(index, scan->strings, name, strlen(name));
		}

		struct function_range range = { start, end, .unit = index->units.count - 1,
						.die = *die };

		add_range(index, function, range);
	}
	if (!function)
		vector_push(&scan->unplaced,
			    (struct function_range){ .unit = index->units.count - 1, .die = *die });
	return next < 0 ? dwarf_file_error(scan->dwarf) : NULL;
}

static bool may_hold_functions(struct die_kind kind, bool in_function)
{
	switch (kind.tag) {
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_subprogram:
	case DW_TAG_lexical_block:
		return true;
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		/*
		 * Types are most of the DWARF. GCC defines methods inside them only in local
		 * classes, and it alone gives the sibling link that makes skipping a gain.
		 */
		return in_function || !kind.has_sibling;
	default:
		return false;
	}
}

static struct error *scan_children(struct scan *scan, bool has_children, int depth,
				   bool in_function)
{
	struct die_entry entry;
	struct error *err;
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH)
		return dwarf_file_too_deep(scan->dwarf);
	while (has_children && die_walk_next(&scan->walk, &entry)) {
		bool is_function = entry.kind.tag == DW_TAG_subprogram;

		if (is_function && entry.kind.has_code && die_walk_get(&scan->walk, &entry, &die) &&
		    (err = add_subprogram(scan, &die)))
			return err;
		if (!may_hold_functions(entry.kind, in_function))
			die_walk_skip(&scan->walk, &entry);
		else if ((err = scan_children(scan, entry.kind.has_children, depth + 1,
					      in_function || is_function)))
			return err;
	}
	return NULL;
}

static struct error *scan_unit(struct scan *scan, Dwarf_Die *root)
{
	bool has_children = die_walk_start(&scan->walk, scan->dwarf, root);

	return scan_children(scan, has_children, 0, false) ?:
							     die_walk_check(&scan->walk, scan->dwarf);
}

static void add_lost_unit(struct function_index *index, Dwarf_Die *skeleton)
{
	struct lost_range range = { .unit = index->units.count - 1 };
	Dwarf_Addr base;

	for (ptrdiff_t next = 0;
	     (next = dwarf_ranges(skeleton, next, &base, &range.start, &range.end)) > 0;)
		vector_push(&index->lost, range);
}

static struct error *scan_units(struct scan *scan)
{
	Dwarf_CU *cu = NULL;
	Dwarf_Die die, split;
	struct error *err;
	u8 type;
	int status;

	for (errno = 0;
	     !(status = dwarf_get_units(scan->dwarf->dwarf, cu, &cu, NULL, &type, &die, &split));
	     errno = 0) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;

		Dwarf_Die *root = type == DW_UT_skeleton ? &split : &die;
		struct unit unit = { .die = die };
		Dwarf_Attribute attribute;

		if (root == &split && split.addr)
			dwarf_new_oom_handler(dwarf_cu_getdwarf(split.cu), memory_fail);
		else if (root == &split && errno == ENOMEM)
			memory_fail();
		if (root->addr)
			unit.producer =
				dwarf_formstring(dwarf_attr(root, DW_AT_producer, &attribute));
		/* add_subprogram() clears this at the first function that has a line. */
		unit.is_bare =
			unit.producer && (strstr(unit.producer, "clang") || unit_is_rust(&unit));
		vector_push(&scan->index->units, unit);
		if (!root->addr)
			add_lost_unit(scan->index, &die);
		else if ((err = scan_unit(scan, root)))
			return err;
	}
	return status < 0 ? dwarf_file_error(scan->dwarf) : NULL;
}

static bool is_entry(const struct function_range *range, const struct function *function,
		     const struct symbol_table *table)
{
	vector_for_each_match(symbol, &table->symbols,
			      compare_to_range(symbol->address, range->start, range->end)) {
		size_t length = canonical_length(symbol->name);

		if (function->extents.count == 1 ||
		    (!strncmp(function->key.name, symbol->name, length) &&
		     !function->key.name[length]))
			return true;
	}
	return !table->complete && range->start == function->extents.items[0].start;
}

static int range_order(const void *left, const void *right)
{
	const struct function_range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->order, b->order);
}

static u64 range_start(const void *range)
{
	return ((const struct function_range *)range)->start;
}

/* The ranges are sorted. */
static void settle_ranges(struct function_index *index, const struct image *image)
{
	vector_filter(&index->ranges, range,
		      range == index->ranges.items || range->start != range[-1].start);
	vector_for_each(range, &index->ranges)
		range->is_entry = is_entry(range, function_of(index, range), &image->symbols);
	address_hints_init(&index->hints, &index->ranges, range_start);
}

/* gold leaves a folded function the address of its replacement, and settle_ranges() drops it. */
static void set_doubles_aside(struct scan *scan)
{
	vector_for_each(range, &scan->index->ranges)
		if (range != scan->index->ranges.items && range->start == range[-1].start)
			vector_push(&scan->unplaced, *range);
}

static void add_folded(struct function_index *index, struct alias *alias,
		       const struct function_range *unplaced)
{
	struct function wanted = { .key.name = alias->key };
	struct function *function = table_get(&index->functions, &wanted.key);
	struct function_range *kept = take(alias->range), range = *kept;

	range.function = function - index->functions.items;
	range.unit = unplaced->unit;
	range.die = unplaced->die;
	range.order = index->folded.count;
	range.is_folded = range.is_shared = kept->is_shared = true;
	vector_push(&index->folded, range);
}

/* Only its symbol tells where a folded function went. */
static void find_folded(struct scan *scan)
{
	const struct symbol_table *table = &scan->image->symbols;
	struct function_index *index = scan->index;
	TABLE(struct alias) aliases __table = {};

	for (size_t i = 0; scan->unplaced.count && i < table->symbols.count; i++) {
		const struct symbol *symbol = &table->symbols.items[i];
		const struct function_range *range =
			symbol_has_alias(table, symbol) ?
				function_index_find(index, symbol->address) :
				NULL;

		if (!range || range->start != symbol->address)
			continue;

		const char *name = string_pool_add_bytes(scan->strings, symbol->name,
							 canonical_length(symbol->name));

		if (name != function_of(index, range)->key.name)
			table_get(&aliases, &name)->range =
				&index->ranges.items[range - index->ranges.items];
	}
	for (size_t i = 0; aliases.count && i < scan->unplaced.count; i++) {
		struct function_range *unplaced = &scan->unplaced.items[i];
		const char *name =
			string_pool_add(scan->strings, die_function_name(&unplaced->die) ?: "");
		struct alias *alias = table_find(&aliases, &name);

		if (alias && alias->range)
			add_folded(index, alias, unplaced);
	}
	vector_sort(&index->folded, range_order);
}

static int lost_order(const void *left, const void *right)
{
	const struct lost_range *a = left, *b = right;

	return compare(a->start, b->start) ?: compare(a->unit, b->unit);
}

struct error *function_index_init(struct function_index *index, const struct dwarf_file *dwarf,
				  const struct image *image, struct string_pool *strings)
{
	struct scan scan = { index, dwarf, image, .strings = strings };

	*index = (struct function_index){};

	struct error *err = scan_units(&scan);

	if (!err) {
		vector_sort(&index->lost, lost_order);
		vector_sort(&index->ranges, range_order);
		set_doubles_aside(&scan);
		settle_ranges(index, image);
		find_folded(&scan);
	}
	die_walk_deinit(&scan.walk);
	vector_deinit(&scan.unplaced);
	return err;
}

static bool is_sized_function(const struct symbol *symbol)
{
	return symbol->type == STT_FUNC && symbol->size;
}

/* Of the aliases of @first, llvm-profgen takes the one that the file lists first. */
static const struct symbol *earliest_alias(const struct symbol_table *table,
					   const struct symbol *first)
{
	const struct symbol *earliest = first;

	symbol_for_each_at(alias, table, first->address)
		if (is_sized_function(alias) && alias->number < earliest->number)
			earliest = alias;
	return earliest;
}

static void add_symbols(struct function_index *index, const struct function_index *dwarf,
			const struct image *image, struct string_pool *strings)
{
	u64 covered = 0;

	vector_for_each(first, &image->symbols.symbols) {
		if (!is_sized_function(first) || first->address < covered ||
		    function_index_describes(dwarf, first->address))
			continue;

		const struct symbol *symbol = earliest_alias(&image->symbols, first);
		struct function_range range = { .start = symbol->address,
						.end = saturating_add(symbol->address,
								      symbol->size) };
		struct function *function = function_named(index, strings, symbol->name,
							   whole_function_length(symbol->name));

		add_range(index, function, range);
		covered = range.end;
	}
}

void function_index_extend(struct function_index *index, const struct function_index *dwarf,
			   const struct image *image, bool by_symbols, struct string_pool *strings)
{
	*index = (struct function_index){};
	for (size_t i = 0; dwarf && i < dwarf->functions.count; i++) {
		const struct function *original = &dwarf->functions.items[i];
		const char *name = original->key.name;

		vector_for_each(extent, &original->extents) {
			struct function_range range = { .start = extent->start,
							.end = extent->end };

			/* A bare unit would make one function of all the overloads of a name. */
			if (!by_symbols || function_index_describes(dwarf, range.start))
				add_range(index, function_named(index, strings, name, strlen(name)),
					  range);
		}
	}
	if (by_symbols)
		add_symbols(index, dwarf, image, strings);
	vector_sort(&index->ranges, range_order);
	settle_ranges(index, image);
}

void function_index_deinit(struct function_index *index)
{
	table_for_each(function, &index->functions)
		vector_deinit(&function->extents);
	table_deinit(&index->functions);
	vector_deinit(&index->units);
	vector_deinit(&index->ranges);
	address_hints_deinit(&index->hints);
	vector_deinit(&index->folded);
	vector_deinit(&index->lost);
}

const struct function_range *function_index_find(const struct function_index *index, u64 address)
{
	const struct function_range *range = vector_find_last_near(
		&index->ranges, address_hint(&index->hints, address), item, item->start <= address);

	return range && address < range->end ? range : NULL;
}

const struct function_range *function_index_entry(const struct function_index *index, u64 address)
{
	const struct function_range *range = function_index_find(index, address);

	return range && range->start == address && range->is_entry ? range : NULL;
}

const struct function_range *function_index_next_folded(const struct function_index *index,
							const struct function_range *range)
{
	if (!range->is_shared)
		return NULL;

	size_t next = range->is_folded ?
			      (size_t)(range - index->folded.items) + 1 :
			      vector_bisect(&index->folded, item, item->start < range->start);

	return next < index->folded.count && index->folded.items[next].start == range->start ?
		       &index->folded.items[next] :
		       NULL;
}

bool function_index_describes(const struct function_index *index, u64 address)
{
	const struct function_range *range = index ? function_index_find(index, address) : NULL;

	return range && !index->units.items[range->unit].is_bare;
}
