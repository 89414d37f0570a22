/* SPDX-License-Identifier: GPL-2.0-only */
/* The output formats. Each one serializes a finished model, and counts nothing. */
#ifndef PROFGEN_FORMAT_H
#define PROFGEN_FORMAT_H

#include <profgen/address/bolt_profile.h>
#include <profgen/address/raw_contexts.h>
#include <profgen/address/raw_profile.h>
#include <profgen/source/source_profile.h>
#include <profgen/view/report_model.h>

enum model {
	MODEL_RAW = 1 << 0,
	MODEL_SOURCE = 1 << 1,
	MODEL_GRAPH = 1 << 2,
	MODEL_BOLT = 1 << 3,
	MODEL_COUNTS = 1 << 4,
};

struct view_settings {
	struct report_settings report;
	size_t width; /* of the terminal; 0 if the output is none */
	u64 top;      /* how many stacks to list */
};

/* What a format is given. Only its own model is filled in. */
struct models {
	struct raw_profile raw;
	raw_contexts contexts; /* the same by context, if the profile has contexts */
	u64 raw_base;	       /* subtracted from the addresses of the raw profile */
	struct source_profile source;
	unsigned int gcc_version; /* whose rules the source profile follows; 0 for those of LLVM */
	struct bolt_profile bolt;
	struct call_graph graph;
	struct view_settings view;
	const struct counts *counts; /* to be saved */
};

/* Failures of the buffer are left in the buffer. */
typedef struct error *format_writer(const struct models *models, struct buffer *out);

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits the table of formats */
struct format {
	const char *name;
	enum model model;
	format_writer *write;
	bool binary;		/* not for a terminal */
	bool several_events;	/* it keeps them apart, so none need be chosen */
	bool about_calls;	/* without call chains it would mislead */
	bool names_only;	/* it shows no files or lines */
	const char *names[3];	/* patterns of the file names that call for it */
	const char *options[3]; /* of those for people, the ones that no other format heeds */
	const char *suffix;	/* of its files in --output-dir */
};

format_writer llvm_text_write, llvm_extbinary_write, gcc_afdo_write, bolt_text_write,
	raw_text_write;
format_writer report_write, folded_write, stacks_write;
format_writer flamegraph_write, callgrind_write, cachegrind_write, pprof_write;
format_writer counts_write;

/* What --skip-symbolization writes. It has no name for --format. */
extern const struct format format_unsymbolized;

/* Stands for format_for_compiler() until the binary is known. */
extern const struct format format_by_compiler;

const struct format *format_for_compiler(bool gcc);

/* The format of this name, or an error that lists them. */
__must_check struct error *format_named(const char *name, const struct format **format);

/* Adds the names of all formats. */
void format_list(struct buffer *out);

/* The format that the name of an output calls for. @path is NULL if there is none. */
const struct format *format_for_output(const char *path);

/* Whether @path, as out.txt does, suggests a kind of file for which no format is chosen. */
bool format_belied_by(const char *path);

/* The format that alone heeds the option @name, or NULL. */
const struct format *format_heeding(const char *name);

/* Reads what raw_text_write() makes into @models, whose `raw_base` is set. */
__must_check struct error *raw_text_read(const char *path, struct models *models);

#endif
