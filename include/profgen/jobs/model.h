/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A model builds one kind of profile from the counts. A format names its model, and serializes the
 * profile. Nothing else knows one kind from another.
 */
#ifndef PROFGEN_MODEL_H
#define PROFGEN_MODEL_H

#include <profgen/base/buffer.h>
#include <profgen/counts/mask.h>

struct binary;
struct job;
struct request;

/* The options that have an effect only on some formats; see option_table.c. */
enum option_group {
	OPTIONS_SKID = 1 << 0,
	OPTIONS_ONE_BINARY = 1 << 1,
	OPTIONS_COMPILER = 1 << 2,
	OPTIONS_VIEW = 1 << 3,
	OPTIONS_ROWS = 1 << 4,
	OPTIONS_TOP = 1 << 5,
	OPTIONS_OUTPUT_DIR = 1 << 6, /* on any format that is given --output-dir */
	OPTIONS_BOLT = 1 << 7,
	OPTIONS_TREES = 1 << 8,
	OPTIONS_ANNOTATE = 1 << 9,
	OPTIONS_SOURCE = 1 << 10,
	OPTIONS_DIFF = 1 << 11, /* on any format that diff writes */
	OPTIONS_NAMES = 1 << 12,
};

/* To build on another model, put its profile in yours and call its operations. */
struct model {
	size_t size;	      /* of the profile, which starts zeroed */
	unsigned int options; /* the enum option_group bits that all its formats heed */
	bool perf_symbols;    /* it uses the symbols that perf finds, so perf must load them */
	bool all_objects;     /* it covers them all, so several binaries may be named */
	bool debug_info;      /* it reads DWARF, which can be loaded while the samples arrive */
	bool saves_counts;    /* profiles are made from it later, perhaps on another host */

	/* The enum need bits for @event. */
	unsigned int (*needs)(const struct request *request, const struct event *event);
	/* Fails if no samples at all could give @binary a profile. May be NULL. */
	struct error *(*check)(const struct request *request, struct binary *binary);
	/* Called now and then while samples arrive, to get ahead with the work. May be NULL. */
	void (*anticipate)(struct job *job, void *profile);
	/* The job's events are chosen already. It also fills in the job's description. */
	struct error *(*build)(struct job *job, void *profile);
	/* Also after build() failed, or was never called. */
	void (*deinit)(void *profile);
	/* Adds the user's next step to the closing account. May be NULL. */
	void (*advise)(const struct job *job, struct buffer *out);
};

struct format {
	const char *name;
	const struct model *model;
	/* @profile is the model's. Failures of the buffer are left in the buffer. */
	struct error *(*write)(const void *profile, struct buffer *out);
	const char *names[3]; /* patterns of the file names that call for it */
	const char *suffix;   /* of its files in --output-dir */
	/* If set, it stands for one of these two until the binary is known. */
	const struct format *llvm, *gcc;
	const struct format *diff; /* the one that diff writes for it, perhaps itself; or NULL */
	unsigned int options;	   /* the enum option_group bits that it heeds beyond its model's */
	bool binary;		   /* not for a terminal */
	bool several_events;	   /* it keeps them apart, so none need be chosen */
	bool about_calls;	   /* without call chains it would mislead */
	bool names_only;	   /* it shows no files or lines */
	bool hides_addresses;	   /* but for --group-by=instruction and --disassemble */
	bool by_thread;		   /* it keeps threads apart */
	bool hashes_names;	   /* with --use-md5 */
	bool for_go;		   /* its compiler reads it, and needs the caller of each leaf */
	bool for_gcc;		   /* the profile follows GCC's rules, and not LLVM's */
};

#endif
