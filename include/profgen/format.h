/* SPDX-License-Identifier: GPL-2.0-only */
/* The output formats. Each one serializes a finished model, and counts nothing. */
#ifndef PROFGEN_FORMAT_H
#define PROFGEN_FORMAT_H

#include <profgen/raw_profile.h>
#include <profgen/source_profile.h>

enum model {
	MODEL_RAW = 1 << 0,
	MODEL_SOURCE = 1 << 1,
};

/* What a format is given. Only its own model is filled in. */
struct models {
	struct raw_profile raw;
	u64 raw_base; /* subtracted from the addresses of the raw profile */
	struct source_profile source;
};

/* Failures of the buffer are left in the buffer. */
typedef struct error *format_writer(const struct models *models, struct buffer *out);

struct format {
	const char *name;
	enum model model;
	bool binary; /* not for a terminal */
	format_writer *write;
};

format_writer llvm_text_write, llvm_extbinary_write, raw_text_write;

/* What --skip-symbolization writes. It has no name for --format. */
extern const struct format format_unsymbolized;

/* The format of this name, or an error that lists them. */
__must_check struct error *format_named(const char *name, const struct format **format);

/* The format that the name of an output calls for. */
const struct format *format_for_output(const char *path);

/* Reads the file that raw_text_write() makes, adding @base to its addresses. */
__must_check struct error *raw_text_read(const char *path, u64 base, struct raw_profile *raw);

#endif
