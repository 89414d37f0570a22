/* SPDX-License-Identifier: GPL-2.0-only */
/* What the command line asks for. The options own their strings. */
#ifndef PROFGEN_OPTIONS_H
#define PROFGEN_OPTIONS_H

#include <profgen/jobs/request.h>

#define COMM_LENGTH 15 /* what the kernel keeps of a command's name */

enum command {
	COMMAND_PROFILES,
	COMMAND_RECORD, /* only the options that are its own */
	COMMAND_MERGE,	/* from here on, a word that is no option is one of `files` */
	COMMAND_CHECK,
	COMMAND_DIFF,
	COMMAND_FLAGS,
	COMMAND_COUNT
};

/* What `perf profgen record` records. */
struct record_settings {
	const char *pids, *cgroup; /* each may be NULL */
	bool all_cpus, misses, off_cpu;
	double seconds;	       /* negative: no limit */
	u64 frequency, period; /* 0: not given */
	const char *call_graph;
	const char *mmap_pages;
	bool branch_stacks;
	u64 burst_rate; /* 0: not given */
};

/* Whether the command itself is recorded. With --pid or --all-cpus it only sets the duration. */
static inline bool record_follows_command(const struct record_settings *settings)
{
	return !settings->pids && !settings->all_cpus;
}

/* The build that `perf profgen flags` is asked about. */
struct flags_settings {
	const char *compiler; /* or NULL */
	bool probes, thinlto, frame_pointers;
};

struct options {
	bool help, help_all, version, quiet, verbose, strict;
	bool driven;	/* our driver started perf, and gave it `input` and `perf_arguments` */
	bool restarted; /* by perf_options_restart() */
	struct {
		const char *status_pipe;  /* see status_pipe.h */
		const char *pager;	  /* the user's, as perf is told to use none */
		const char *file;	  /* what perf reads, unless that is a stream */
		const char *stream_start; /* else a file with a copy, up to the first sample */
		const char *cache;	  /* of build IDs, which perf forgets under --symfs */
	} driver;
	string_vector inputs;
	const char *input; /* the first of those, or NULL */
	const char *symfs;
	string_vector perf_arguments; /* as perf script spells them */
	string_vector debug_dirs;
	u64 threads;	     /* 0: not given */
	string_vector files; /* that a command takes beside its options */
	struct {
		string_vector weighted, lists;
	} merge;
	struct record_settings record;
	struct flags_settings flags;
	VECTOR(struct request) requests;
	struct string_pool strings;
};

void options_deinit(struct options *options);

static inline bool options_ask_for_help(const struct options *options)
{
	return options->help || options->help_all || options->version;
}

/* The first of `perf_arguments` that starts with @prefix, or NULL. */
const char *options_for_perf(const struct options *options, const char *prefix);

/* For a perf that gave up before any sample: names the options that it may have refused, or NULL.
 */
__must_check struct error *options_explain_refusal(const struct options *options);

/* Whether any profile is made from samples. */
bool options_need_recording(const struct options *options);

/* Whether any profile uses the symbols that perf finds. */
bool options_need_perf_symbols(const struct options *options);

#define MAP_WATCH_OPTIONS "--show-mmap-events", "--show-task-events", "--show-lost-events"

/* Whether the driver can have perf show every change of the mappings; see map_watch.h. */
bool options_show_mappings(const struct options *options);

#endif
