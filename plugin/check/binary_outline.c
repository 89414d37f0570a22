// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/check/binary_outline.h>
#include <profgen/source/clone_set.h>
#include <profgen/symbols/demangle.h>
#include <profgen/symbols/probe_map.h>

struct known_guid {
	const char *key; /* a name in the debug info's pool */
	u64 guid;
};

struct outliner {
	struct outline *outline;
	const struct outline *profile;
	struct debug_info *info;
	TABLE(struct known_guid) guids;
};

static u64 guid_for(struct outliner *outliner, const char *name)
{
	if (!name)
		return 0;

	struct known_guid *known = table_get(&outliner->guids, &name);

	if (!known->guid)
		known->guid = outline_guid(outliner->outline, name);
	return known->guid;
}

static const char *name_of(struct outliner *outliner, const struct function_range *range)
{
	return (outliner->profile->for_gcc ? clone_name : debug_info_name)(outliner->info, range);
}

static u64 callee_of(struct outliner *outliner, const struct instruction *insn)
{
	if (insn->kind == INSN_INDIRECT_CALL || insn->kind == INSN_INDIRECT_JUMP)
		return ANY_CALLEE;
	if (insn->kind != INSN_CALL && !instruction_is_direct_jump(insn))
		return NO_CALL;

	const struct function_range *entry =
		function_index_entry(&outliner->info->index, instruction_target(insn));

	if (entry)
		return guid_for(outliner, name_of(outliner, entry));
	/* A stub may lead to any function, even one of this binary. */
	return function_index_find(&outliner->info->index, instruction_target(insn)) ? NO_CALL :
										       ANY_CALLEE;
}

/* Returns the function's GUID. */
static u64 add_line(struct outliner *outliner, const struct position *at, const char *name,
		    u64 callee)
{
	u32 first_line = outliner->profile->for_gcc ?
				 debug_info_first_line(outliner->info, at->scope) :
				 at->scope->declaration_line;
	struct outline_key key = { guid_for(outliner, name), (at->line - first_line) & 0xffff,
				   NO_CALL };

	if (outliner->info->index.units.items[at->unit].is_bare) {
		table_get(&outliner->outline->undescribed, &key.function);
	} else if (table_find(&outliner->profile->functions, &key.function)) {
		outline_function(outliner->outline, key.function, name);
		outline_add(outliner->outline, key, 0);
		key.callee = callee;
		outline_add(outliner->outline, key, 0);
	}
	return key.function;
}

/* GCC 16 knows some inlined constructors by another name than the versions before it. */
static const char *inlined_name(struct outliner *outliner, const char *name)
{
	u64 guid = guid_for(outliner, name);

	return outliner->profile->for_gcc && !table_find(&outliner->profile->functions, &guid) ?
		       demangle_base_variant(&outliner->info->strings, name) :
		       name;
}

static struct error *add_function(struct outliner *outliner, struct code *code,
				  const struct function_range *range)
{
	const char *name = name_of(outliner, range);
	string_vector aliases __vector = {};
	struct position at;
	struct error *err;

	if (outliner->profile->for_gcc)
		clone_aliases(outliner->info, source_policy_gcc(OLDEST_GCC), range, &aliases);
	code_for_each(insn, code, range->start, range->end) {
		u64 callee = callee_of(outliner, insn);

		if ((err = debug_info_locate_in(outliner->info, range, insn->address, &at)))
			return err;
		for (; at.scope && at.scope->parent; at = position_to_caller(&at))
			callee = add_line(outliner, &at, inlined_name(outliner, at.scope->name),
					  callee);
		if (!at.scope)
			continue;
		add_line(outliner, &at, name, callee);
		vector_for_each(alias, &aliases)
			add_line(outliner, &at, *alias, callee);
	}
	return NULL;
}

static struct error *add_lines(struct outliner *outliner, struct code *code)
{
	const struct function_index *index = &outliner->info->index;
	struct error *err;

	vector_for_each(kept, &index->ranges)
		for (const struct function_range *range = kept; range;
		     range = function_index_next_folded(index, range))
			if ((err = add_function(outliner, code, range)))
				return err;
	return NULL;
}

static void add_undescribed(struct outliner *outliner, const struct symbol_table *table)
{
	vector_for_each(symbol, &table->symbols) {
		if (function_index_describes(&outliner->info->index, symbol->address))
			continue;

		u64 guid = outline_guid(outliner->outline, symbol->name);

		table_get(&outliner->outline->undescribed, &guid);
	}
}

static struct error *add_checksums(struct outline *outline, const struct binary *binary)
{
	const struct elf_file *file = image_probe_file(&binary->image);

	if (!file)
		return error_failure(
			"the profile is by pseudo probes, and %s has none; build it with -fpseudo-probe-for-profiling",
			binary_path(binary));

	struct cursor in = elf_file_contents(file, elf_file_section(file, ".pseudo_probe_desc"));

	while (cursor_left(&in)) {
		struct probe_descriptor descriptor = probe_descriptor_read(&in);

		if (in.failed)
			break;

		char *name __free = memory_strndup((const char *)descriptor.name.at,
						   cursor_left(&descriptor.name));
		struct outline_function *function =
			outline_function(outline, outline_guid(outline, name), name);

		/* As for the profile, the first of several namesakes counts. */
		if (!function->has_checksum) {
			function->checksum = descriptor.checksum;
			function->has_checksum = true;
		}
	}
	return in.failed ?
		       error_failure("the pseudo probes of %s are corrupt; copy or build it again",
				     file->path) :
		       NULL;
}

struct error *binary_outline(struct outline *outline, struct binary *binary,
			     const struct outline *profile)
{
	struct outliner outliner = { .outline = outline, .profile = profile };
	struct code *code;
	struct error *err;

	outline->for_gcc = profile->for_gcc;
	if (profile->by_probes)
		return add_checksums(outline, binary);
	if ((err = binary_code(binary, &code)) || (err = binary_debug_info(binary, &outliner.info)))
		return err;
	add_undescribed(&outliner, &binary->image.symbols);
	err = add_lines(&outliner, code);
	table_deinit(&outliner.guids);
	return err;
}
