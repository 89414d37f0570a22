/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line of `perf profgen record`: what to record, and which profiles to stream. */
#ifndef PROFGEN_RECORD_OPTIONS_H
#define PROFGEN_RECORD_OPTIONS_H

#include <profgen/options/options.h>

/* A zeroed one is empty. It points into the words that it was parsed from. */
struct record_options {
	struct options own;  /* only its `record` and its --pid matter */
	string_vector words; /* the options that it shares with `perf profgen` */
	struct options shared;
	char *const *command; /* NULL if there is none */
	bool streams;
	bool refuses_branch_stacks; /* by --branch-any=0 */
};

__must_check struct error *record_options_parse(struct record_options *options, int argc,
						char *const *argv);
void record_options_deinit(struct record_options *options);

/* Whether @word is -NAME or --NAME, with or without a value. */
bool word_is_option(const char *word, const char *name);

#endif
