// SPDX-License-Identifier: GPL-2.0-only
#include <unistd.h>

#include <profgen/formats/format.h>
#include <profgen/options/help.h>

#include "option_table.h"

#define HELP_COLUMN 28
#define HELP_WIDTH 80

static void describe(struct buffer *out, const struct option_spec *spec)
{
	size_t start = out->bytes.count;

	if (spec->type == OPTION_HEADING) {
		buffer_printf(out, "\n%s:\n", spec->help);
		return;
	}
	buffer_add_string(out, "  ");
	if (spec->alias && !spec->alias[1])
		buffer_printf(out, "-%s, ", spec->alias);
	buffer_printf(out, "--%s", spec->name);
	if (spec->value)
		buffer_printf(out, spec->type == OPTION_PERF_OPTIONAL_VALUE ? "[=%s]" : "=%s",
			      spec->value);

	int width = (int)(out->bytes.count - start);

	if (width + 2 > HELP_COLUMN) {
		buffer_add_string(out, "\n");
		width = 0;
	}
	buffer_printf(out, "%*s%s\n", HELP_COLUMN - width, "", spec->help);
}

static void describe_formats(struct buffer *out)
{
	struct buffer names __buffer = {};
	size_t line = 0;

	format_list(&names);
	buffer_add_string(out, "\nFormats:");
	for (const char *name = buffer_text(&names), *end; *name; name = end + !!*end) {
		end = strchrnul(name, ' ');
		if (!line || out->bytes.count - line + (end - name) >= HELP_WIDTH) {
			buffer_add_string(out, "\n ");
			line = out->bytes.count - 1;
		}
		buffer_printf(out, " %.*s", (int)(end - name), name);
	}
	buffer_add_string(out, "\n");
}

struct error *help_print(const struct options *options)
{
	struct buffer out __buffer = { .has_sink = true, .sink = STDOUT_FILENO };

	if (!options->help) {
		buffer_add_string(&out, "perf-profgen " PROFGEN_VERSION "\n");
		return buffer_finish(&out);
	}
	buffer_add_string(
		&out,
		"usage: perf profgen [OPTIONS] [-o FILE] [--next OPTIONS -o FILE]...\n"
		"       perf profgen record [--misses] [OPTIONS] -- COMMAND\n"
		"       perf profgen merge FILE... [OPTIONS]\n"
		"\n"
		"Turns a perf recording into profiles. With no options, prints a report on\n"
		"perf.data. Options take one dash or two, and their value after '=' or a space.\n"
		"Switches take only =0, =1, =true or =false.\n"
		"\n"
		"record runs COMMAND under the best events that this machine has; --misses adds\n"
		"branch misses. It streams into the profiles that OPTIONS ask for, or without\n"
		"any, writes perf.data or the file that -i names.\n"
		"\n"
		"merge adds up files that --format=counts wrote, and makes profiles of the sum.\n");
	for (size_t i = 0; i < option_table_size; i++)
		if (option_table[i].help)
			describe(&out, &option_table[i]);
	describe_formats(&out);
	return buffer_finish(&out);
}
