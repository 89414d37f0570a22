// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>

#include <profgen/base/path.h>
#include <profgen/formats/format.h>

/* clang-format off */
static const struct format formats[] = {
	{ "extbinary", MODEL_SOURCE, llvm_extbinary_write, .binary = true, .suffix = ".prof" },
	{ "text", MODEL_SOURCE, llvm_text_write, .suffix = ".prof" },
	{ "gcc", MODEL_SOURCE, gcc_afdo_write, .binary = true, .names = { "*.gcov" },
	  .suffix = ".gcov" },
	{ "bolt", MODEL_BOLT, bolt_text_write, .names = { "*.preagg" }, .suffix = ".preagg" },
	{ "report", MODEL_GRAPH, report_write, .several_events = true,
	  .options = { "children", "group-by", "percent-limit" } },
	{ "folded", MODEL_GRAPH, folded_write, .about_calls = true, .names_only = true,
	  .names = { "*.folded" } },
	{ "flamegraph", MODEL_GRAPH, flamegraph_write, .about_calls = true, .names_only = true,
	  .names = { "*.svg" } },
	{ "stacks", MODEL_GRAPH, stacks_write, .several_events = true, .about_calls = true,
	  .options = { "top" } },
	{ "callgrind", MODEL_GRAPH, callgrind_write, .several_events = true, .about_calls = true,
	  .names = { "callgrind.out*" } },
	{ "cachegrind", MODEL_GRAPH, cachegrind_write, .several_events = true,
	  .names = { "cachegrind.out*" } },
	{ "pprof", MODEL_GRAPH, pprof_write, .several_events = true,
	  .names = { "*.pb.gz", "*.pprof" } },
	{ "counts", MODEL_COUNTS, counts_write, .binary = true, .several_events = true,
	  .names = { "*.counts" } },
};
/* clang-format on */

const struct format format_unsymbolized = { "unsymbolized", MODEL_RAW, raw_text_write,
					    .suffix = ".raw" };
const struct format format_by_compiler = { "gcc or extbinary", MODEL_SOURCE, .binary = true };

static const struct format *find(const char *name)
{
	array_for_each(format, formats)
		if (!strcmp(format->name, name))
			return format;
	return NULL;
}

struct error *format_named(const char *name, const struct format **result)
{
	struct buffer names __buffer = {};

	if ((*result = find(name)))
		return NULL;
	format_list(&names);
	return error_usage("there is no format '%s'; choose from %s", name, buffer_text(&names));
}

void format_list(struct buffer *out)
{
	array_for_each(format, formats)
		buffer_printf(out, "%s%s", format == formats ? "" : ", ", format->name);
}

const struct format *format_for_output(const char *path)
{
	if (!path)
		return find("report");
	if (!fnmatch("*.afdo", path, FNM_CASEFOLD))
		return &format_by_compiler;
	array_for_each(format, formats)
		array_for_each(pattern, format->names)
			if (*pattern && !fnmatch(*pattern, path_name(path), FNM_CASEFOLD))
				return format;
	return find("extbinary");
}

bool format_belied_by(const char *path)
{
	static const char *const endings[] = {
		"txt",	  "text",      "log",	    "md",	  "csv",	"tsv",	 "json",
		"xml",	  "yaml",      "html",	    "htm",	  "png",	"pdf",	 "dot",
		"gz",	  "pb",	       "data",	    "fdata",	  "raw",	"flame", "report",
		"stacks", "collapsed", "callgrind", "cachegrind", "flamegraph",
	};
	const char *dot = strrchr(path_name(path), '.');

	array_for_each(ending, endings)
		if (dot && !strcasecmp(dot + 1, *ending))
			return format_for_output(path) == find("extbinary");
	return false;
}

const struct format *format_heeding(const char *name)
{
	array_for_each(format, formats)
		array_for_each(option, format->options)
			if (*option && !strcmp(*option, name))
				return format;
	return NULL;
}

const struct format *format_for_compiler(bool gcc)
{
	return find(gcc ? "gcc" : "extbinary");
}
