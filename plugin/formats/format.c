// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include <profgen/base/path.h>
#include <profgen/formats/format.h>
#include <profgen/models/compiler_model.h>

/* A row NAME stands for the NAME_format that some file defines. --help-all keeps this order. */
/* clang-format off */
#define FORMATS(ROW) \
	ROW(extbinary) \
	ROW(text) \
	ROW(gcc) \
	ROW(bolt) \
	ROW(propeller) \
	ROW(symbol_order) \
	ROW(report) \
	ROW(folded) \
	ROW(flamegraph) \
	ROW(html) \
	ROW(stacks) \
	ROW(annotate) \
	ROW(json) \
	ROW(csv) \
	ROW(branches) \
	ROW(callgrind) \
	ROW(cachegrind) \
	ROW(pprof) \
	ROW(counts)
/* clang-format on */

#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,

FORMATS(DECLARE)
static const struct format *const formats[] = { FORMATS(ADDRESS) };

const struct format format_by_compiler = {
	.name = "gcc or extbinary",
	.model = &source_model,
	.llvm = &extbinary_format,
	.gcc = &gcc_format,
	.binary = true,
};

struct error *format_named(const char *name, const struct format **result)
{
	struct buffer names __buffer = {};

	array_for_each(format, formats) {
		*result = *format;
		if (!strcmp((*format)->name, name))
			return NULL;
	}
	format_list(&names);
	return error_usage("there is no format '%s'; choose from %s", name, buffer_text(&names));
}

void format_list(struct buffer *out)
{
	array_for_each(format, formats)
		buffer_printf(out, "%s%s", format == formats ? "" : ", ", (*format)->name);
}

const struct format *format_for_output(const char *path)
{
	if (!path)
		return &report_format;
	if (!fnmatch("*.afdo", path, FNM_CASEFOLD))
		return &format_by_compiler;
	array_for_each(format, formats)
		array_for_each(pattern, (*format)->names)
			if (*pattern && !fnmatch(*pattern, path_name(path), FNM_CASEFOLD))
				return *format;
	return &extbinary_format;
}

bool format_belied_by(const char *path)
{
	static const char *const endings[] = {
		"txt",	     "text",	  "log",	"md",	      "tsv",	"xml",
		"yaml",	     "png",	  "pdf",	"dot",	      "gz",	"pb",
		"data",	     "fdata",	  "raw",	"flame",      "report", "stacks",
		"collapsed", "callgrind", "cachegrind", "flamegraph",
	};
	const char *dot = strrchr(path_name(path), '.');

	array_for_each(ending, endings)
		if (dot && !strcasecmp(dot + 1, *ending))
			return format_for_output(path) == &extbinary_format;
	return false;
}

const struct format *format_heeding(const struct model *model, unsigned int groups)
{
	array_for_each(format, formats)
		if ((*format)->model == model && (*format)->options & groups)
			return *format;
	return NULL;
}
