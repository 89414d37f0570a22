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

static const char usage[] = "usage: perf profgen [OPTIONS] [-o FILE] [--next OPTIONS -o FILE]...\n"
			    "       perf profgen record [OPTIONS] [-- COMMAND]\n"
			    "       perf profgen merge FILE... [OPTIONS]\n"
			    "       perf profgen check PROFILE --binary=NEW [--strict]\n"
			    "       perf profgen diff OLD NEW [OPTIONS]\n"
			    "       perf profgen flags [PROFILE] [OPTIONS]\n"
			    "\n";

static const char tasks[] =
	"  record -- ./app                 record a command, into perf.data\n"
	"  record --pid=N --duration=30    record a running process\n"
	"  record --off-cpu -- ./app       also record where it waits\n"
	"  (no options)                    report on perf.data, or on -i FILE\n"
	"  -o app.html                     a page with a flame graph, a table and source\n"
	"  --format=annotate               the hottest functions, line by line\n"
	"  --focus=REGEX                   only the stacks with such a function\n"
	"  --full-names                    template arguments in place of <...>\n"
	"  --format=branches               the branches that miss most\n"
	"  diff old.data perf.data         what became slower\n"
	"  -o app.prof                     a profile for clang -fprofile-sample-use\n"
	"  -o app.gcov                     a profile for gcc -fauto-profile\n"
	"  flags [app.prof]                the compiler's flags, to record or to use that\n"
	"  check app.prof --binary=app     whether that still fits a new build\n"
	"\n"
	"--help-all lists every option and format; perf help profgen is the manual.\n";

static void describe_all(struct buffer *out)
{
	buffer_add_string(out,
			  "Options take one dash or two, and their value after '=' or a space.\n"
			  "Switches take only =0, =1, =true or =false.\n");
	for (size_t i = 0; i < option_table_size; i++)
		if (option_table[i].help)
			describe(out, &option_table[i]);
	describe_formats(out);
}

struct error *help_print(const struct options *options)
{
	struct buffer out __buffer = { .has_sink = true, .sink = STDOUT_FILENO };

	buffer_add_string(&out, options->version ? "perf-profgen " PROFGEN_VERSION "\n" : usage);
	if (options->help_all)
		describe_all(&out);
	else if (options->help)
		buffer_add_string(&out, tasks);
	return buffer_finish(&out);
}
