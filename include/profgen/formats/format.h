/* SPDX-License-Identifier: GPL-2.0-only */
/* The table of output formats. Each is a struct format, defined beside the code that writes it. */
#ifndef PROFGEN_FORMAT_H
#define PROFGEN_FORMAT_H

#include <profgen/jobs/model.h>

/* What --skip-symbolization writes. It has no name for --format. */
extern const struct format unsymbolized_format;

/* Stands for GCC's format or LLVM's until the binary is known. */
extern const struct format format_by_compiler;

/* The format of this name, or an error that lists them. */
__must_check struct error *format_named(const char *name, const struct format **format);

/* Adds the names of all formats. */
void format_list(struct buffer *out);

/* The format that the name of an output calls for. @path is NULL if there is none. */
const struct format *format_for_output(const char *path);

/* Whether @path, as out.txt does, suggests a kind of file for which no format is chosen. */
bool format_belied_by(const char *path);

/* The first format of @model that heeds any of the enum option_group bits @groups, or NULL. */
const struct format *format_heeding(const struct model *model, unsigned int groups);

#endif
