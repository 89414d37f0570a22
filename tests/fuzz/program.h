/* SPDX-License-Identifier: GPL-2.0-only */
/* For the fuzzers that need a binary: ./program, which is read once, and profiles of it. */
#ifndef FUZZ_PROGRAM_H
#define FUZZ_PROGRAM_H

#include <profgen/jobs/job.h>
#include <profgen/options/option_parser.h>

#include "fuzz.h"

static inline struct catalog *program_catalog(void)
{
	static const string_vector no_folders;
	static struct catalog catalog = { .debug_dirs = &no_folders };
	struct binary *binary;

	if (!catalog.named.count)
		require(succeeded(catalog_add(&catalog, "program", NULL, &binary)));
	catalog_forget_numbers(&catalog);
	return &catalog;
}

static inline struct binary *program(void)
{
	return program_catalog()->named.items[0];
}

/* Has libelf give @contents for the section @name, until the next call for it. */
static inline void program_replace(const char *name, struct cursor contents)
{
	Elf_Scn *section = elf_file_section(program()->image.executable, name);
	Elf_Data *views[] = { elf_getdata(section, NULL), elf_rawdata(section, NULL) };

	array_for_each(view, views) {
		require(*view);
		(*view)->d_buf = (void *)contents.at;
		(*view)->d_size = cursor_left(&contents);
	}
}

/* Makes the profile that the options in @words ask for, in memory. False if it is refused. */
static inline bool program_profile(const char *words, const struct counts *counts,
				   struct buffer *out)
{
	char *copy __free = strdup(words), *rest = copy;
	char *argv[16] = { "--binary=program", "--output=/dev/null" };
	struct options options __cleanup(options_deinit);
	struct catalog *catalog = program_catalog();
	job_vector jobs __vector = {};
	int argc = 2;

	while (rest)
		argv[argc++] = strsep(&rest, " ");
	require(succeeded(options_parse(&options, argc, argv)));

	struct job *job = job_add(&jobs, options.requests.items, counts, catalog);

	require(succeeded(job_prepare(job)));

	bool made = succeeded(job_build(job)) && succeeded(job->format->write(job->profile, out));

	job_destroy(job);
	return made;
}

#endif
