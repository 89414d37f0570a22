/* SPDX-License-Identifier: GPL-2.0-only */
/* The options there are. Parsing and --help-all both read this one table. */
#ifndef PROFGEN_OPTION_TABLE_H
#define PROFGEN_OPTION_TABLE_H

#include <profgen/options/options.h>

enum option_type {
	OPTION_HEADING, /* only for --help-all */
	OPTION_FLAG,
	OPTION_STRING,
	OPTION_COUNT, /* a whole number above 0 */
	OPTION_LIMIT, /* a whole number, or -1 for NO_LIMIT */
	OPTION_REAL,
	OPTION_FORMAT,
	OPTION_SKID,
	OPTION_CHOICE,	   /* one of the words in `value`, stored as its place from 1 */
	OPTION_LIST,	   /* may be repeated */
	OPTION_EVENT_LIST, /* the same, and split at commas */
	OPTION_PERF_VALUE, /* handed on to perf script */
	OPTION_PERF_IDS,   /* the same, as a list of numbers */
	OPTION_PERF_NAMES, /* the same, as a list of commands */
	OPTION_PERF_FLAG,
	OPTION_PERF_OPTIONAL_VALUE,
	OPTION_NEXT,
};

struct option_spec {
	const char *name, *alias;
	const char *value; /* what --help-all calls it */
	const char *help;  /* NULL: not for users */
	enum option_type type;
	enum command command; /* the only one that takes it, or 0 */
	size_t offset;
	unsigned int groups; /* the enum option_group bits, of which a format must heed one; or 0 */
	bool per_request;    /* whether `offset` is into struct request or struct options */
};

extern const struct option_spec option_table[];
extern const size_t option_table_size;

/* Why we lack the llvm-profgen option @name, or NULL if that has no such option either. */
const char *option_absence(const char *name);

/* The same for a name that only sounds like one of LLVM's many hidden options. */
const char *option_of_llvm(const char *name);

#endif
