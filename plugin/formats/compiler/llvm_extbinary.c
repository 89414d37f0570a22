// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/guid.h>
#include <profgen/models/compiler_model.h>
#include <profgen/source/profile_magic.h>
#include <profgen/source/summary.h>

#include "name_table.h"

#define HEADER_SIZE (9 + 1 + 8 + SECTIONS * 4 * 8)

/* In the order in which the reader needs them. */
enum {
	SUMMARY,
	NAMES,
	CONTEXTS,
	OFFSETS,
	PROFILES,
	SYMBOLS,
	METADATA,
	SECTIONS
};

struct section {
	u64 type, flags, offset;
	struct buffer contents;
};

static void write_summary(struct buffer *out, const struct summary *summary)
{
	const u64 figures[] = { summary->sum,	 summary->largest,   summary->largest_head,
				summary->counts, summary->functions, SUMMARY_CUTOFFS };

	array_for_each(figure, figures)
		buffer_add_uleb(out, *figure);
	array_for_each(cutoff, summary->cutoffs) {
		buffer_add_uleb(out, cutoff->parts_per_million);
		buffer_add_uleb(out, cutoff->least);
		buffer_add_uleb(out, cutoff->needed);
	}
}

static void write_names(struct section *section, const name_table *names, bool hashed)
{
	buffer_add_uleb(&section->contents, names->count);
	if (hashed)
		section->flags |= NAMES_ARE_HASHES | NAMES_HAVE_ONE_SIZE;
	table_for_each(name, names) {
		if (hashed)
			buffer_add_integer(&section->contents, guid_of(name->key), sizeof(u64));
		else
			buffer_add(&section->contents, name->key, strlen(name->key) + 1);
		if (strstr(name->key, ".__uniq."))
			section->flags |= NAMES_ARE_UNIQUE;
	}
}

static void write_location(struct buffer *out, struct location location)
{
	buffer_add_uleb(out, location.offset);
	buffer_add_uleb(out, location.discriminator);
}

static void write_instance(struct buffer *out, const struct instance *instance,
			   const name_table *names)
{
	buffer_add_uleb(out, instance->total);
	buffer_add_uleb(out, instance->lines.count);
	vector_for_each(line, &instance->lines) {
		write_location(out, line->location);
		buffer_add_uleb(out, line->count);
		buffer_add_uleb(out, line->targets.count);
		vector_for_each(target, &line->targets) {
			buffer_add_uleb(out, name_table_number(names, target->name));
			buffer_add_uleb(out, target->count);
		}
	}
	buffer_add_uleb(out, instance->inlined.count);
	vector_for_each(inlined, &instance->inlined) {
		write_location(out, (*inlined)->call_site);
		buffer_add_uleb(out, name_table_number(names, (*inlined)->name));
		write_instance(out, *inlined, names);
	}
}

static void write_metadata(struct section *section, const struct instance *instance,
			   const name_table *names, bool bracketed)
{
	struct buffer *out = &section->contents;

	if (section->flags & METADATA_HAS_CHECKSUMS)
		buffer_add_uleb(out, instance->checksum);
	if (section->flags & METADATA_HAS_ATTRIBUTES)
		buffer_add_uleb(out, instance->attributes);
	if (bracketed)
		return;
	buffer_add_uleb(out, instance->inlined.count);
	vector_for_each(inlined, &instance->inlined) {
		write_location(out, (*inlined)->call_site);
		buffer_add_uleb(out, name_table_number(names, (*inlined)->name));
		write_metadata(section, *inlined, names, false);
	}
}

static void write_context(struct buffer *out, const context_path *context, const name_table *names)
{
	buffer_add_uleb(out, context->count);
	vector_for_each(frame, context) {
		buffer_add_uleb(out, name_table_number(names, frame->name));
		write_location(out, frame->location);
	}
}

static int context_order(const void *left, const void *right)
{
	const struct instance *a = *(struct instance *const *)left,
			      *b = *(struct instance *const *)right;

	return context_path_order(&a->context, &b->context);
}

/* A compiler loads a context with those that follow it, so callees have to follow their callers. */
static void write_functions(struct section *sections, const struct source_profile *profile,
			    const name_table *names)
{
	struct buffer *offsets = &sections[OFFSETS].contents,
		      *profiles = &sections[PROFILES].contents;
	VECTOR(const struct instance *) functions __vector = {};

	vector_for_each(function, &profile->functions)
		vector_push(&functions, *function);
	if (profile->bracketed)
		vector_sort(&functions, context_order);
	buffer_add_uleb(&sections[CONTEXTS].contents, profile->bracketed ? functions.count : 0);
	buffer_add_uleb(offsets, functions.count);
	for (size_t i = 0; i < functions.count; i++) {
		const struct instance *function = functions.items[i];
		size_t number = profile->bracketed ? i : name_table_number(names, function->name);

		if (profile->bracketed)
			write_context(&sections[CONTEXTS].contents, &function->context, names);
		buffer_add_uleb(offsets, number);
		buffer_add_uleb(offsets, profiles->bytes.count);
		buffer_add_uleb(profiles, function->head);
		buffer_add_uleb(profiles, number);
		write_instance(profiles, function, names);
		if (sections[METADATA].flags) {
			buffer_add_uleb(&sections[METADATA].contents, number);
			write_metadata(&sections[METADATA], function, names, profile->bracketed);
		}
	}
}

static void set_flags(struct section *sections, const struct source_profile *profile)
{
	sections[SUMMARY].flags = (profile->bracketed ? SUMMARY_IS_BRACKETED : 0) |
				  (profile->fs_discriminators ? SUMMARY_HAS_FS_DISCRIMINATORS : 0) |
				  (profile->preinlined ? SUMMARY_IS_PREINLINED : 0);
	sections[OFFSETS].flags = profile->bracketed ? OFFSETS_ARE_ORDERED : 0;
	sections[METADATA].flags =
		(profile->by_probes ? METADATA_HAS_CHECKSUMS : 0) |
		(profile->bracketed || profile->preinlined ? METADATA_HAS_ATTRIBUTES : 0);
}

/* Consumes the sections. The reader takes the end of the last one in the file for the end. */
static void write_container(struct buffer *out, struct section *sections)
{
	static const int file_order[SECTIONS] = { SUMMARY, NAMES,   CONTEXTS, PROFILES,
						  SYMBOLS, OFFSETS, METADATA };
	u64 offset = HEADER_SIZE;

	array_for_each(index, file_order) {
		sections[*index].offset = offset;
		offset += sections[*index].contents.bytes.count;
	}
	buffer_add_uleb(out, EXTBINARY_MAGIC);
	buffer_add_uleb(out, EXTBINARY_VERSION);
	buffer_add_integer(out, SECTIONS, 8);
	for (const struct section *section = sections; section < sections + SECTIONS; section++) {
		buffer_add_integer(out, section->type, 8);
		buffer_add_integer(out, section->flags, 8);
		buffer_add_integer(out, section->offset, 8);
		buffer_add_integer(out, section->contents.bytes.count, 8);
	}
	array_for_each(index, file_order) {
		buffer_append(out, &sections[*index].contents);
		buffer_deinit(&sections[*index].contents);
	}
}

static struct error *write_extbinary(const void *data, struct buffer *out)
{
	const struct source_profile *profile = &((const struct compiler_profile *)data)->source;
	struct section sections[SECTIONS] = {
		[SUMMARY] = { .type = SECTION_SUMMARY },   [NAMES] = { .type = SECTION_NAMES },
		[CONTEXTS] = { .type = SECTION_CONTEXTS }, [OFFSETS] = { .type = SECTION_OFFSETS },
		[PROFILES] = { .type = SECTION_PROFILES }, [SYMBOLS] = { .type = SECTION_SYMBOLS },
		[METADATA] = { .type = SECTION_METADATA },
	};
	name_table names __table = {};
	struct summary summary;

	name_table_fill(&names, profile);
	summary_compute(profile, &summary);
	set_flags(sections, profile);
	write_summary(&sections[SUMMARY].contents, &summary);
	write_names(&sections[NAMES], &names, profile->hashed_names);
	write_functions(sections, profile, &names);
	vector_for_each(symbol, &profile->symbol_list)
		buffer_add(&sections[SYMBOLS].contents, *symbol, strlen(*symbol) + 1);
	write_container(out, sections);
	return NULL;
}

const struct format extbinary_format = {
	.name = "extbinary",
	.model = &source_model,
	.write = write_extbinary,
	.suffix = ".prof",
	.binary = true,
	.hashes_names = true,
};
