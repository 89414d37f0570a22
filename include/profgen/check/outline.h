/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a compiler matches a profile to its source by: each function's lines, counted from its
 * declaration, and the calls on them; or with probes, a checksum. A profile and a binary each have
 * one. Inlined copies are added to their function. A zeroed outline is empty.
 */
#ifndef PROFGEN_OUTLINE_H
#define PROFGEN_OUTLINE_H

#include <profgen/base/error.h>
#include <profgen/base/string_pool.h>

#define NO_CALL 0
#define ANY_CALLEE 1 /* of an indirect call */

struct outline_function {
	u64 key;	  /* its GUID, as a profile may have nothing else */
	const char *name; /* or NULL */
	u64 checksum;
	bool has_checksum;
};

/* A line, or a call on it. */
struct outline_point {
	struct outline_key {
		u64 function, offset;
		u64 callee; /* a GUID, or one of the two above */
	} key;
	u64 samples; /* of a line; 0 for a call */
	u64 sites;   /* of a call: those whose first callee this is */
};

/* Discriminators tell the call sites of one line apart. */
struct outline_site {
	struct outline_site_key {
		u64 function, offset, discriminator;
	} key;
};

struct outline_guid {
	u64 key;
};

struct outline {
	TABLE(struct outline_function) functions;
	TABLE(struct outline_point) points;
	TABLE(struct outline_site) sites;	/* only of a profile */
	TABLE(struct outline_guid) undescribed; /* a binary's functions that lack debug info */
	struct string_pool names;
	bool by_probes; /* only of a profile */
	bool for_gcc;	/* set first: GCC drops all from a name's first dot */
};

void outline_deinit(struct outline *outline);

/* The GUID by which @outline knows the function @name. */
u64 outline_guid(struct outline *outline, const char *name);

/* Finds or adds it. @name may be NULL. */
struct outline_function *outline_function(struct outline *outline, u64 guid, const char *name);

void outline_add(struct outline *outline, struct outline_key key, u64 samples);
void outline_add_call(struct outline *outline, struct outline_key key, u64 discriminator);

static inline bool outline_has(const struct outline *outline, struct outline_key key)
{
	return table_find(&outline->points, &key);
}

#endif
