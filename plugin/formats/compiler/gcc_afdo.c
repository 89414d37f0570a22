// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include <profgen/base/path.h>
#include <profgen/models/compiler_model.h>
#include <profgen/source/profile_magic.h>
#include <profgen/source/summary.h>

#include "name_table.h"

#define INDIRECT_CALL_HISTOGRAM 7
#define NO_FILE UINT32_MAX

/* GCC keeps 61 bits of a count, and adds counts up in a signed word. */
#define MAX_COUNT (1ULL << 52)

/* Name 0 is empty. The plain names follow, and then one for each function that has a file. */
struct afdo_writer {
	const struct source_profile *profile;
	u32 version;
	struct name_table names;
	TABLE(struct name_number) files; /* each once, as GCC knows only the last of a name */
	struct buffer section;
};

static void writer_deinit(struct afdo_writer *writer)
{
	name_table_deinit(&writer->names);
	table_deinit(&writer->files);
	buffer_deinit(&writer->section);
}

static void add_word(struct buffer *out, u32 value)
{
	buffer_add_integer(out, value, 4);
}

static void add_count(struct buffer *out, u64 count)
{
	buffer_add_integer(out, min(count, MAX_COUNT), 8);
}

static void add_string(struct afdo_writer *writer, const char *text)
{
	size_t size = strlen(text) + 1, padding = writer->version == 1 ? -size % 4 : 0;

	add_word(&writer->section, writer->version == 1 ? (size + padding) / 4 : size);
	buffer_add(&writer->section, text, size);
	buffer_add_repeated(&writer->section, 0, padding);
}

static void finish_section(struct afdo_writer *writer, u32 tag, struct buffer *out)
{
	add_word(out, tag);
	add_word(out, writer->section.bytes.count / (writer->version == 1 ? 4 : 1));
	buffer_append(out, &writer->section);
	writer->section.bytes.count = 0;
}

static void write_summary(const struct source_profile *profile, struct buffer *out)
{
	struct summary summary;

	summary_compute(profile, &summary);

	const u64 figures[] = { summary.sum,	summary.largest,   summary.largest_head,
				summary.counts, summary.functions, SUMMARY_CUTOFFS };

	add_word(out, AFDO_SUMMARY);
	array_for_each(figure, figures)
		add_count(out, *figure);
	array_for_each(cutoff, summary.cutoffs) {
		add_word(out, cutoff->parts_per_million);
		add_count(out, cutoff->least);
		add_count(out, cutoff->needed);
	}
}

static void add_name(struct afdo_writer *writer, const char *name, u32 file)
{
	add_string(writer, name);
	if (writer->version >= 3)
		add_word(&writer->section, file);
}

/* GCC finds a name's file by the name, so each gets the suffix that link-time optimisation gives.
 */
static void add_name_with_file(struct afdo_writer *writer, const char *name, u32 file)
{
	char *unique __free = path_format("%s.lto_priv.%u", name, file);

	if (unique)
		add_name(writer, unique, file);
}

static const struct name_number *file_of(struct afdo_writer *writer,
					 const struct instance *function)
{
	struct name_number wanted = { .key.name = function->file };
	struct name_number *file = table_get(&writer->files, &wanted.key);

	if (file)
		file->number = file - writer->files.items;
	return file;
}

static void write_names(struct afdo_writer *writer)
{
	u32 with_file = 0;

	vector_for_each(function, &writer->profile->functions) {
		if ((*function)->file && !file_of(writer, *function))
			return;
		with_file += !!(*function)->file;
	}
	if (writer->version >= 3)
		add_word(&writer->section, writer->files.count);
	table_for_each(file, &writer->files)
		add_string(writer, file->key.name);
	add_word(&writer->section, 1 + writer->names.sorted.count + with_file);
	add_name(writer, "", NO_FILE);
	vector_for_each(name, &writer->names.sorted)
		add_name(writer, *name, NO_FILE);
	vector_for_each(function, &writer->profile->functions)
		if ((*function)->file)
			add_name_with_file(writer, (*function)->name,
					   file_of(writer, *function)->number);
}

static u32 number_of(const struct afdo_writer *writer, const char *name)
{
	return 1 + name_table_number(&writer->names, name);
}

static void add_location(struct buffer *out, struct location location)
{
	add_word(out, location.offset << 16 | location.discriminator);
}

static void write_instance(struct afdo_writer *writer, const struct instance *instance, u32 name)
{
	struct buffer *out = &writer->section;

	add_word(out, name);
	add_word(out, instance->lines.count);
	add_word(out, instance->inlined.count);
	vector_for_each(line, &instance->lines) {
		add_location(out, line->location);
		add_word(out, line->targets.count);
		add_count(out, line->count);
		vector_for_each(target, &line->targets) {
			add_word(out, INDIRECT_CALL_HISTOGRAM);
			buffer_add_integer(out, number_of(writer, target->name), 8);
			add_count(out, target->count);
		}
	}
	vector_for_each(inlined, &instance->inlined) {
		add_location(out, (*inlined)->call_site);
		write_instance(writer, *inlined, number_of(writer, (*inlined)->name));
	}
}

static void write_functions(struct afdo_writer *writer)
{
	u32 next_with_file = 1 + writer->names.sorted.count;

	add_word(&writer->section, writer->profile->functions.count);
	vector_for_each(function, &writer->profile->functions) {
		add_count(&writer->section, (*function)->head);
		/* When it first ran, which counts that can be added do not know. */
		if (writer->version >= 3)
			add_count(&writer->section, 0);
		write_instance(writer, *function,
			       (*function)->file ? next_with_file++ :
						   number_of(writer, (*function)->name));
	}
}

static struct error *write_gcc(const void *data, struct buffer *out)
{
	const struct compiler_profile *profile = data;
	struct afdo_writer writer __cleanup(writer_deinit) = {
		.profile = &profile->source,
		.version = 1 + (profile->gcc_version >= 12) + (profile->gcc_version >= 16),
	};

	if (!name_table_init(&writer.names, writer.profile))
		return &error_no_memory;
	add_word(out, AFDO_MAGIC);
	add_word(out, writer.version);
	add_word(out, 0);
	if (writer.version >= 3)
		write_summary(writer.profile, out);
	write_names(&writer);
	finish_section(&writer, AFDO_NAMES, out);
	write_functions(&writer);
	finish_section(&writer, AFDO_FUNCTIONS, out);
	add_word(&writer.section, 0);
	finish_section(&writer, AFDO_MODULES, out);
	return NULL;
}

const struct format gcc_format = {
	.name = "gcc",
	.model = &source_model,
	.write = write_gcc,
	.names = { "*.gcov" },
	.suffix = ".gcov",
	.binary = true,
	.for_gcc = true,
};
