/* SPDX-License-Identifier: GPL-2.0-only */
/* One profile to write: the options between two --next. It owns none of its strings. */
#ifndef PROFGEN_REQUEST_H
#define PROFGEN_REQUEST_H

#include <profgen/jobs/model.h>
#include <profgen/skid/skid.h>
#include <profgen/source/symbolizer_settings.h>
#include <profgen/view/report_rows.h>
#include <profgen/view/source_text.h>

struct view_settings {
	struct report_settings report;
	size_t width; /* of the terminal; 0 if the output is not one */
	u64 top;      /* how many stacks or functions to list */
	struct source_settings source;
	const char *objdump;
	bool disassemble, absolute, full_names;
};

struct request {
	const char *output, *output_dir; /* just one is set */
	const struct format *format;
	bool format_guessed; /* from the name of the output */
	bool kernel;
	string_vector binaries;
	const char *binary; /* the first of those, or NULL */
	const char *debug_binary, *dwp;
	string_vector events;
	const char *unsymbolized_profile;
	bool compares;	   /* it is for diff */
	bool from_counts;  /* by merge, so that no recording is at hand */
	u64 sample_period; /* 0: not given */
	u64 gcc_version;   /* the same */
	struct skid_settings skid;
	struct symbolizer_settings symbolizer;
	bool skip_symbolization, use_offset, use_first_loadable_segment_as_base;
	bool ignore_stack_samples, use_dwarf_correlation;
	bool estimate_edges;
	u64 bolt_version; /* 0 if not given */
	struct view_settings view;
	const char *weight, *filter, *focus, *ignore;
	const char *field; /* `weight`, if that names one */
	bool inline_frames;
	bool show_density;
	double profile_density_threshold; /* negative if it was not given */
	u64 profile_density_cutoff_hot;
};

#endif
