/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * An output file that appears whole or not at all. A regular file is written with no name, or else
 * a temporary one, and then put in place, through any symbolic link. Standard output ("-"), a
 * device or a FIFO is written in place, so write those after the others.
 */
#ifndef PROFGEN_OUTPUT_H
#define PROFGEN_OUTPUT_H

#include <sys/stat.h>

#include <profgen/base/buffer.h>

enum output_kind {
	OUTPUT_FILE,
	OUTPUT_SPECIAL,
	OUTPUT_STANDARD
};

struct output {
	enum output_kind kind;
	char *name;	    /* as the user gave it */
	char *target;	    /* absolute, with links resolved */
	char *temporary;    /* the name that the new file takes if it needs one */
	bool has_temporary; /* a file of that name is ours to remove */
	char *nameless;	    /* leads to the new file, through /proc, while that has no name */
	bool existed;
	struct stat status; /* of the target, if it existed */
	struct buffer buffer;
	struct memory_hook hook;
};

/* Checks that @name can be written, and changes nothing. Needs output_deinit() even on failure. */
__must_check struct error *output_init(struct output *output, const char *name);
void output_deinit(struct output *output);

static inline const char *output_label(const struct output *output)
{
	return output->kind == OUTPUT_STANDARD ? "standard output" : output->name;
}

/* Between these, write to `buffer`. @standard is the descriptor that serves as standard output. */
__must_check struct error *output_open(struct output *output, int standard);
__must_check struct error *output_close(struct output *output);

/*
 * Puts a closed output in its place, or returns false and sets errno. output_retract() undoes
 * that, until output_commit(). None of the three allocates, so lack of memory cannot part them.
 */
__must_check bool output_publish(struct output *output);
void output_retract(struct output *output);
void output_commit(struct output *output);

/* The error for the failure to write @output that errno holds. */
__error struct error *output_error(const struct output *output);

#endif
