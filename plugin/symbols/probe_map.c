// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/guid.h>
#include <profgen/base/path.h>
#include <profgen/binary/name_suffix.h>
#include <profgen/symbols/probe_map.h>

#define PROBE_KIND 0x0f
#define PROBE_SENTINEL 0x20
#define PROBE_HAS_DISCRIMINATOR 0x40
#define PROBE_RELATIVE 0x80
#define TREES_AHEAD 8

struct named_address {
	u64 guid, address;
	u64 size;
	const char *name;
	size_t uses; /* in the first of a name: how many functions of that name have come */
};

struct decoder {
	struct probe_map *map;
	const struct function_index *index;
	const bool *wanted;
	struct string_pool *strings;
	struct code *code;
	TABLE(struct probe_descriptor) descriptors;
	VECTOR(struct named_address) symbols;
	struct cursor cursor;
	u64 address;
	u64 last_symbol, last_root; /* GUIDs, of the last tree */
	const char *holder;	    /* the symbol whose code the tree in hand describes, if known */
	bool keeps;		    /* that tree is wanted, and goes into the map */
	bool is_chained;	    /* that tree has the layout of LLVM 15 and older */
	bool too_deep;
};

/* A trial reading of what is left of a tree. */
struct lookahead {
	struct cursor cursor;
	u64 guid;    /* of its root */
	u64 probes;  /* of the scope in hand */
	u64 callees; /* known so far */
	u64 address; /* that the next step starts from */
};

enum layout {
	LAYOUT_CHAINED,
	LAYOUT_UNCHAINED,
	LAYOUT_EITHER
};

static void decoder_deinit(struct decoder *decoder)
{
	table_deinit(&decoder->descriptors);
	vector_deinit(&decoder->symbols);
}

struct probe_descriptor probe_descriptor_read(struct cursor *cursor)
{
	struct probe_descriptor descriptor = { .key = cursor_integer(cursor, sizeof(u64)) };

	descriptor.checksum = cursor_integer(cursor, sizeof(u64));
	descriptor.name = cursor_slice(cursor, cursor_uleb(cursor));
	return descriptor;
}

static void read_descriptors(struct decoder *decoder)
{
	while (cursor_left(&decoder->cursor)) {
		struct probe_descriptor descriptor = probe_descriptor_read(&decoder->cursor);
		struct probe_descriptor *row = table_get(&decoder->descriptors, &descriptor.key);

		if (!row->name.at)
			*row = descriptor;
	}
}

static int symbol_order(const void *left, const void *right)
{
	const struct named_address *a = left, *b = right;

	return compare(a->guid, b->guid) ?: compare(a->address, b->address);
}

static void list_symbols(struct decoder *decoder, const struct image *image)
{
	vector_for_each(symbol, &image->symbols.symbols)
		vector_push(&decoder->symbols,
			    (struct named_address){ .guid = guid_of(symbol->name),
						    .address = symbol->address,
						    .size = symbol->size,
						    .name = symbol->name });
	vector_sort(&decoder->symbols, symbol_order);
}

static bool is_wanted(const struct decoder *decoder, u64 address)
{
	const struct function_range *range = function_index_find(decoder->index, address);

	return range && decoder->wanted[range->function];
}

static bool has_guid(const struct decoder *decoder, size_t symbol, u64 guid)
{
	return symbol < decoder->symbols.count && decoder->symbols.items[symbol].guid == guid;
}

/*
 * The linker keeps functions of one name, and their trees, in the same order. A function has
 * several trees, by rising GUID, if inlined code has lost its call site.
 */
static void start_from_symbol(struct decoder *decoder, u64 guid, u64 root)
{
	struct named_address *symbols = decoder->symbols.items;
	size_t first = vector_bisect(&decoder->symbols, symbol, symbol->guid < guid);
	bool same_function = guid == decoder->last_symbol && root > decoder->last_root;

	decoder->keeps = false;
	decoder->last_symbol = guid;
	decoder->last_root = root;
	if (!has_guid(decoder, first, guid))
		return;
	symbols[first].uses += !same_function;

	size_t at = first + symbols[first].uses - 1;

	if (!has_guid(decoder, at, guid))
		return;
	decoder->address = symbols[at].address;
	decoder->holder = symbols[at].name;
	decoder->keeps = is_wanted(decoder, decoder->address);
}

/* A function's tree starts in the code of another, if that inlined it and lost the call site. */
static void start_from_address(struct decoder *decoder, u64 guid, u64 address)
{
	const struct symbol *holder = image_symbol(decoder->code->image, address);

	decoder->holder = holder ? holder->name : NULL;
	decoder->keeps = is_wanted(decoder, address);
	vector_for_each_match(symbol, &decoder->symbols, compare(symbol->guid, guid))
		decoder->keeps |= holder && is_wanted(decoder, symbol->address);
}

/* Moves @address on to the probe, unless it is a sentinel. Returns its flags. */
static u8 next_probe(struct cursor *cursor, u64 *address, struct probe *probe)
{
	probe->index = cursor_uleb(cursor);

	u8 flags = cursor_byte(cursor);

	probe->address = flags & PROBE_RELATIVE ? *address + cursor_sleb(cursor) :
						  cursor_integer(cursor, sizeof(u64));
	probe->discriminator = flags & PROBE_HAS_DISCRIMINATOR ? cursor_uleb(cursor) : 0;
	probe->is_call = flags & PROBE_KIND;
	if (!(flags & PROBE_SENTINEL))
		*address = probe->address;
	return flags;
}

static bool enter_scope(struct lookahead *ahead, u64 *guid)
{
	*guid = cursor_integer(&ahead->cursor, sizeof(u64));
	ahead->probes = cursor_uleb(&ahead->cursor);
	ahead->callees += cursor_uleb(&ahead->cursor);
	return !ahead->cursor.failed;
}

/* Moves on to the next inlined scope, at any depth. False at the end of the tree. */
static bool next_callee(struct lookahead *ahead)
{
	u64 guid;

	if (!ahead->callees)
		return false;
	ahead->callees--;
	cursor_uleb(&ahead->cursor);
	return enter_scope(ahead, &guid);
}

/* The flags of a tree's first probe, which may be in a callee. Its address counts from 0. */
static u8 first_probe(struct lookahead ahead, struct probe *probe)
{
	*probe = (struct probe){};
	while (!ahead.probes)
		if (!next_callee(&ahead))
			return PROBE_RELATIVE;
	return next_probe(&ahead.cursor, &(u64){ 0 }, probe);
}

/* Reads on through a tree, counting the probes that are inside an instruction or call nothing. */
static u64 count_misfits(struct code *code, struct lookahead *ahead)
{
	struct probe probe;
	u64 count = 0;

	do {
		for (; ahead->probes && !ahead->cursor.failed; ahead->probes--) {
			if (next_probe(&ahead->cursor, &ahead->address, &probe) & PROBE_SENTINEL)
				continue;

			const struct instruction *insn = code_at(code, probe.address);

			count += !insn || (probe.is_call && !instruction_is_branch(insn));
		}
	} while (next_callee(ahead));
	return count;
}

/* A function called @guid that @step stays within, from @from or, if that is NULL, its start. */
static const struct named_address *symbol_reached(const struct decoder *decoder, u64 guid,
						  const u64 *from, u64 step)
{
	vector_for_each_match(symbol, &decoder->symbols, compare(symbol->guid, guid))
		if (step + (from ? *from - symbol->address : 0) < symbol->size)
			return symbol;
	return NULL;
}

/* Which way a tree fits the code better. On LAYOUT_EITHER, @ahead has passed it as a chain. */
static enum layout likelier_layout(const struct decoder *decoder, struct lookahead *ahead)
{
	struct probe first;

	if (!(first_probe(*ahead, &first) & PROBE_RELATIVE))
		return LAYOUT_UNCHAINED;

	const struct named_address *symbol =
		symbol_reached(decoder, ahead->guid, NULL, first.address);
	struct lookahead unchained = *ahead;

	if (!symbol)
		return LAYOUT_CHAINED;
	unchained.address = symbol->address;

	u64 in_chain = count_misfits(decoder->code, ahead);
	u64 from_symbol = count_misfits(decoder->code, &unchained);

	if (in_chain == from_symbol)
		return LAYOUT_EITHER;
	return in_chain < from_symbol ? LAYOUT_CHAINED : LAYOUT_UNCHAINED;
}

/*
 * Where an object of LLVM 16 or later follows an older one, only the addresses can tell. A small
 * tree may fit either way, and then a later one can show that the chain goes on.
 */
static bool chain_ends(const struct decoder *decoder, struct lookahead ahead, u64 step)
{
	bool stays_inside = symbol_reached(decoder, ahead.guid, &ahead.address, step);
	enum layout layout = likelier_layout(decoder, &ahead);

	if (layout != LAYOUT_EITHER)
		return layout == LAYOUT_UNCHAINED;
	for (int i = 0;
	     i < TREES_AHEAD && layout == LAYOUT_EITHER && enter_scope(&ahead, &ahead.guid); i++)
		layout = likelier_layout(decoder, &ahead);
	return layout != LAYOUT_CHAINED && !stays_inside;
}

/*
 * Addresses are steps from the function's symbol. A part that was split off or renamed starts with
 * a sentinel that names its own. Before LLVM 16, a section's first address was written out, and
 * the steps went on from there through all of its functions.
 */
static void find_start(struct decoder *decoder, u64 guid, u64 probes, u64 children)
{
	struct lookahead ahead = { decoder->cursor, guid, probes, children, decoder->address };
	struct probe first;
	u8 flags = first_probe(ahead, &first);
	u64 value = first.address;
	bool is_step = flags & PROBE_RELATIVE;

	decoder->is_chained = is_step ? decoder->is_chained && !chain_ends(decoder, ahead, value) :
					!(flags & PROBE_SENTINEL);
	if (decoder->is_chained)
		start_from_address(decoder, guid, is_step ? decoder->address + value : value);
	else
		start_from_symbol(decoder, is_step ? guid : value, guid);
}

/* Cold code outlined as NAME.cold.N has no descriptor, and its probes are numbered as NAME's. */
static const struct probe_descriptor *find_outlined_from(struct decoder *decoder)
{
	const char *suffix = decoder->holder ? strstr(decoder->holder, ".cold.") : NULL;

	if (!suffix)
		return NULL;

	char *name __free = memory_strndup(decoder->holder, suffix - decoder->holder);

	name[canonical_length(name)] = '\0';
	return table_find(&decoder->descriptors, &(u64){ guid_of(name) });
}

static struct probe_scope *add_scope(struct decoder *decoder, const struct probe_scope *parent,
				     u64 guid, u32 call_index)
{
	const struct probe_descriptor *descriptor = table_find(&decoder->descriptors, &guid);

	if (!descriptor && !parent)
		descriptor = find_outlined_from(decoder);
	if (!descriptor) {
		cursor_fail(&decoder->cursor);
		return NULL;
	}

	const char *name = (const char *)descriptor->name.at;
	struct probe_scope *scope = arena_allocate(&decoder->map->arena, sizeof(*scope));

	name = string_pool_add_bytes(decoder->strings, name,
				     strnlen(name, cursor_left(&descriptor->name)));
	*scope = (struct probe_scope){ parent, name, descriptor->checksum, call_index,
				       .first = decoder->map->probes.count };
	return scope;
}

static void read_probe(struct decoder *decoder, struct probe_scope *scope)
{
	struct probe probe = { .scope = scope };

	if (!(next_probe(&decoder->cursor, &decoder->address, &probe) & PROBE_SENTINEL) && scope) {
		vector_push(&decoder->map->probes, probe);
		scope->count++;
	}
}

/*
 * Inlined code that has lost its call site counts for an outlined copy that ran. As in
 * llvm-profgen, it makes no function of its own.
 */
static bool is_stray(const struct decoder *decoder, const char *root)
{
	const struct function_index *index = decoder->index;
	struct function wanted = { .key.name = root };
	const struct function *function = table_find(&index->functions, &wanted.key);

	if (function && decoder->wanted[function - index->functions.items])
		return false;
	return decoder->holder &&
	       !(has_prefix(decoder->holder, root) && strchr(".", decoder->holder[strlen(root)]));
}

static void read_tree(struct decoder *decoder, const struct probe_scope *parent, int depth)
{
	struct cursor *cursor = &decoder->cursor;
	u32 call_index = depth ? cursor_uleb(cursor) : 0;
	u64 guid = cursor_integer(cursor, sizeof(u64));
	u64 probes = cursor_uleb(cursor), children = cursor_uleb(cursor);

	if (depth > MAX_DIE_DEPTH) {
		decoder->too_deep = true;
		cursor_fail(cursor);
	}
	if (!depth)
		find_start(decoder, guid, probes, children);

	struct probe_scope *scope =
		decoder->keeps ? add_scope(decoder, parent, guid, call_index) : NULL;

	if (scope && !depth && is_stray(decoder, scope->name)) {
		decoder->keeps = false;
		scope = NULL;
	}
	for (; probes && !cursor->failed; probes--)
		read_probe(decoder, scope);
	for (; children && !cursor->failed; children--)
		read_tree(decoder, scope, depth + 1);
}

static void read_trees(struct decoder *decoder)
{
	while (cursor_left(&decoder->cursor))
		read_tree(decoder, NULL, 0);
}

static struct error *read_section(struct decoder *decoder, const struct elf_file *file,
				  const char *name, void (*read)(struct decoder *))
{
	decoder->cursor = elf_file_contents(file, elf_file_section(file, name));
	read(decoder);
	if (decoder->too_deep)
		return error_failure(
			"the probes of %s nest more than %d deep, which is the limit; inline less",
			file->path, MAX_DIE_DEPTH);
	if (decoder->cursor.failed)
		return error_failure(
			"the section %s of %s is corrupt; build it again, or add --use-dwarf-correlation",
			name, file->path);
	return NULL;
}

static int probe_order(const void *left, const void *right)
{
	const struct probe *a = *(struct probe *const *)left, *b = *(struct probe *const *)right;

	return compare(a->address, b->address) ?: compare(a, b);
}

struct error *probe_map_init(struct probe_map *map, struct code *code,
			     const struct function_index *index, const bool *wanted,
			     struct string_pool *strings)
{
	struct decoder decoder __cleanup(decoder_deinit) = { map, index, wanted, .strings = strings,
							     .code = code };
	const struct elf_file *file = image_probe_file(code->image);
	struct error *err;

	*map = (struct probe_map){};
	list_symbols(&decoder, code->image);
	if ((err = read_section(&decoder, file, ".pseudo_probe_desc", read_descriptors)) ||
	    (err = read_section(&decoder, file, ".pseudo_probe", read_trees)))
		return err;
	vector_for_each(probe, &map->probes)
		vector_push(&map->by_address, probe);
	vector_sort(&map->by_address, probe_order);
	return NULL;
}

void probe_map_deinit(struct probe_map *map)
{
	vector_deinit(&map->probes);
	vector_deinit(&map->by_address);
	arena_deinit(&map->arena);
}

const struct probe *probe_map_first(const struct probe_map *map, const struct function_range *range)
{
	size_t at = probe_map_from(map, range->start);

	return at < map->by_address.count && map->by_address.items[at]->address < range->end ?
		       map->by_address.items[at] :
		       NULL;
}

const struct probe *probe_map_call(const struct probe_map *map, u64 address)
{
	vector_for_each_match(probe, &map->by_address, compare((*probe)->address, address))
		if ((*probe)->is_call)
			return *probe;
	return NULL;
}
