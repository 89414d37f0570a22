/* SPDX-License-Identifier: GPL-2.0-only */
/* Source files, as far as they can be shown to be what a binary was built from. */
#ifndef PROFGEN_SOURCE_TEXT_H
#define PROFGEN_SOURCE_TEXT_H

#include <profgen/view/ranking.h>

struct source_settings {
	bool wanted;
	const char *directory; /* or NULL */
};

struct source_file {
	const char *key;  /* its path in the debug info, pooled in the graph */
	const char *note; /* why the text is missing or doubtful, to follow the path; or NULL */
	struct buffer text;
	u64_vector starts; /* of its lines in `text`; empty if it is not to be shown */
	bool tried;
};

/* Set the first three members, and zero the rest. */
struct source_files {
	const struct call_graph *graph;
	const struct source_settings *settings;
	const struct catalog *catalog;
	TABLE(struct source_file) files;
};

void source_files_deinit(struct source_files *files);

/* The file of @part, until the next call. */
const struct source_file *source_files_find(struct source_files *files,
					    const struct line_part *part);

/* Lists the lines to show of @part: those with a cost, and those around them that @file has. */
void source_file_choose_lines(const struct source_file *file, const struct call_graph *graph,
			      const struct line_part *part, u64_vector *lines);

/* Adds the text of @line, if there is any, printable and without tabs. */
void source_file_add_line(const struct source_file *file, u64 line, struct buffer *out);

#endif
