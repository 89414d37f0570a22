// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/models/compiler_model.h>
#include <profgen/source/profile_magic.h>
#include <profgen/source/summary.h>

#include "name_table.h"

#define INDIRECT_CALL_HISTOGRAM 7
#define NO_FILE UINT32_MAX

/* GCC keeps 61 bits of a count, and adds counts up in a signed word. */
#define MAX_COUNT (1ULL << 52)

/*
 * The vectoriser of GCC 11 to 13 divides by the count of each block of a loop, and crashes on a 0.
 * So a line that never ran gets a count that is tiny, yet survives rounding, and the others are
 * scaled up. A line that has lost its code, as an arm of a conditional move has, gets a filler.
 */
#define LAST_GCC_TO_DIVIDE 13
#define HEADROOM (1 << 20)
#define TINY_COUNT (1 << 10)
#define LONGEST_GAP 8
#define MAX_SCALED_TOTAL (1ULL << 48)

/*
 * GCC 16 takes its threshold of hotness from the summary. A loop must stay above it once it is
 * vectorised, which divides its count by up to this.
 */
#define LOOP_SHRINKAGE 64

/* Name 0 is empty. The plain names follow, and then one for each function that has a file. */
struct afdo_writer {
	const struct source_profile *profile;
	u32 version;
	u64 scale, least;
	bool fills_gaps;
	name_table names;
	name_table files; /* each once, as GCC knows only the last of a name */
	struct buffer section;
};

static void writer_deinit(struct afdo_writer *writer)
{
	table_deinit(&writer->names);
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

static void add_scaled(struct afdo_writer *writer, u64 count)
{
	add_count(&writer->section, max(saturating_multiply(count, writer->scale), writer->least));
}

static u64 choose_scale(const struct source_profile *profile)
{
	u64 largest = 1;

	vector_for_each(function, &profile->functions)
		largest = max(largest, (*function)->total);
	return min(MAX_SCALED_TOTAL / largest, (u64)HEADROOM) ?: 1;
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
		add_count(out, cutoff->least / LOOP_SHRINKAGE ?: !!cutoff->least);
		add_count(out, cutoff->needed);
	}
}

static void add_name(struct afdo_writer *writer, const char *name, u32 file)
{
	add_string(writer, name);
	if (writer->version >= 3)
		add_word(&writer->section, file);
}

/* GCC looks up the file by the name, so namesakes get the suffix that LTO would give them. */
static void add_name_with_file(struct afdo_writer *writer, const char *name, u32 file)
{
	char *unique __free = path_format("%s.lto_priv.%u", name, file);

	add_name(writer, unique, file);
}

static void write_names(struct afdo_writer *writer)
{
	u32 with_file = 0;

	vector_for_each(function, &writer->profile->functions) {
		if ((*function)->file)
			table_get(&writer->files, &(*function)->file);
		with_file += !!(*function)->file;
	}
	if (writer->version >= 3)
		add_word(&writer->section, writer->files.count);
	table_for_each(file, &writer->files)
		add_string(writer, file->key);
	add_word(&writer->section, 1 + writer->names.count + with_file);
	add_name(writer, "", NO_FILE);
	vector_for_each(name, &writer->names)
		add_name(writer, name->key, NO_FILE);
	vector_for_each(function, &writer->profile->functions)
		if ((*function)->file)
			add_name_with_file(writer, (*function)->name,
					   name_table_number(&writer->files, (*function)->file));
}

static u32 number_of(const struct afdo_writer *writer, const char *name)
{
	return 1 + name_table_number(&writer->names, name);
}

static void add_location(struct buffer *out, struct location location)
{
	add_word(out, location.offset << 16 | location.discriminator);
}

/* How many lines without a count come just before @line. */
static u32 gap_before(const struct afdo_writer *writer, const struct instance *instance,
		      const struct source_line *line)
{
	u32 gap = line->location.offset -
		  (line == instance->lines.items ? 0 : line[-1].location.offset + 1);

	return writer->fills_gaps && writer->least && gap <= LONGEST_GAP ? gap : 0;
}

static void write_fillers(struct afdo_writer *writer, const struct instance *instance,
			  const struct source_line *line)
{
	u64 neighbours = line == instance->lines.items ? 0 : min(line[-1].count, line->count);

	for (u32 back = gap_before(writer, instance, line); back; back--) {
		add_location(&writer->section,
			     (struct location){ line->location.offset - back, AFDO_FILLER });
		add_word(&writer->section, 0);
		add_scaled(writer, neighbours);
	}
}

static void write_instance(struct afdo_writer *writer, const struct instance *instance, u32 name)
{
	struct buffer *out = &writer->section;
	u32 lines = instance->lines.count;

	vector_for_each(line, &instance->lines)
		lines += gap_before(writer, instance, line);
	add_word(out, name);
	add_word(out, lines);
	add_word(out, instance->inlined.count);
	vector_for_each(line, &instance->lines) {
		write_fillers(writer, instance, line);
		add_location(out, line->location);
		add_word(out, line->targets.count);
		add_scaled(writer, line->count);
		vector_for_each(target, &line->targets) {
			add_word(out, INDIRECT_CALL_HISTOGRAM);
			buffer_add_integer(out, number_of(writer, target->name), 8);
			add_scaled(writer, target->count);
		}
	}
	vector_for_each(inlined, &instance->inlined) {
		add_location(out, (*inlined)->call_site);
		write_instance(writer, *inlined, number_of(writer, (*inlined)->name));
	}
}

static void write_functions(struct afdo_writer *writer)
{
	u32 next_with_file = 1 + writer->names.count;

	add_word(&writer->section, writer->profile->functions.count);
	vector_for_each(function, &writer->profile->functions) {
		writer->least = (*function)->total && writer->scale > 1 ?
					min(writer->scale / 2, (u64)TINY_COUNT) :
					0;
		add_scaled(writer, (*function)->head);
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
		.scale = profile->gcc_version > LAST_GCC_TO_DIVIDE ? 1 :
								     choose_scale(&profile->source),
		.fills_gaps = profile->gcc_version < 13,
	};

	name_table_fill(&writer.names, writer.profile);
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
