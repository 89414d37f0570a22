/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, the same for every way in. The options own their strings. */
#ifndef PROFGEN_OPTIONS_H
#define PROFGEN_OPTIONS_H

#include <profgen/format.h>
#include <profgen/skid.h>
#include <profgen/symbolizer.h>

/* One profile to write: the options between two --next. */
struct request {
	const char *output, *output_dir; /* just one is set */
	const struct format *format;
	bool format_guessed; /* from the name of the output */
	const char *binary, *debug_binary;
	bool kernel;
	string_vector events;
	const char *unsymbolized_profile;
	bool from_counts;  /* by merge, so that no recording is at hand */
	u64 sample_period; /* 0: not given */
	u64 gcc_version;   /* the same */
	struct skid_settings skid;
	struct symbolizer_settings symbolizer;
	bool skip_symbolization, use_offset, use_first_loadable_segment_as_base;
	bool ignore_stack_samples, use_dwarf_correlation;
	struct view_settings view;
	const char *weight, *filter;
	const char *field; /* `weight`, if that names one */
	bool inline_frames;
	bool show_density;
	double profile_density_threshold;
	u64 profile_density_cutoff_hot;
};

struct options {
	bool help, version, quiet;
	bool driven; /* our driver started perf, and gave it `input` and `perf_arguments` */
	const char *input;
	string_vector perf_arguments; /* as perf script spells them */
	string_vector debug_dirs;
	struct {
		string_vector files, weighted, lists;
	} merge;
	VECTOR(struct request) requests;
	struct string_pool strings;
};

/* Needs options_deinit() even on failure. With `help` or `version` set, the rest is unchecked. */
__must_check struct error *options_parse(struct options *options, int argc, char *const *argv);
void options_deinit(struct options *options);

/* The same for the words after "merge", among which are its files. */
__must_check struct error *options_parse_merge(struct options *options, int argc,
					       char *const *argv);

/* Whether @word, which starts with a dash, is an option that takes the next word for its value. */
bool option_awaits_value(const char *word);

/* Whether any profile is made from samples. */
bool options_need_recording(const struct options *options);

/* Whether any profile uses the symbols that perf finds. */
bool options_need_perf_symbols(const struct options *options);

/* Whether the driver can have perf show every change of the mappings; see map_watch.h. */
bool options_show_mappings(const struct options *options);

/* Prints what -h or --version asked for. */
__must_check struct error *options_print_help(const struct options *options);

#endif
