/* SPDX-License-Identifier: GPL-2.0-only */
/* A calling context as a list of frames, outermost first. It does not own its names. */
#ifndef PROFGEN_CONTEXT_PATH_H
#define PROFGEN_CONTEXT_PATH_H

#include <profgen/base/buffer.h>

/* Deeper contexts lose their outermost callers. */
#define MAX_CONTEXT_DEPTH 4096
#define NO_LIMIT UINT64_MAX

struct location {
	u32 offset; /* of the line, from the function's declaration; or the index of a probe */
	u32 discriminator;
};

static inline int location_order(struct location a, struct location b)
{
	return compare(a.offset, b.offset) ?: compare(a.discriminator, b.discriminator);
}

/* A function and where it calls the next; or, with no name, the address of a call. */
struct context_frame {
	const char *name;
	union {
		struct location location;
		u64 address;
	};
};

typedef VECTOR(struct context_frame) context_path;

/* Any of these may be NO_LIMIT. */
struct context_limits {
	u64 repeat; /* the longest run of frames whose repeats collapse */
	u64 depth;  /* how many of the innermost callers stay */
};

/* Makes @path, which may be zeroed, a copy of @original. */
void context_path_copy(context_path *path, const context_path *original);

/* Collapses recursion among @callers, and then cuts them to the depth. */
void context_path_shorten(context_path *callers, struct context_limits limits);

/* Compares two paths. All their frames must have names. */
int context_path_order(const context_path *a, const context_path *b);

/* Adds `main:2 @ work:1.3 @ leaf`, or the addresses less @base. */
void context_path_print(const context_path *path, u64 base, struct buffer *out);

#endif
