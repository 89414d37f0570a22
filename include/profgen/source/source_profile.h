/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A profile in a compiler's terms: for each function, counts by line within a tree of inlined
 * calls. Its names all come from one string pool, its own or another. A zeroed one is empty.
 */
#ifndef PROFGEN_SOURCE_PROFILE_H
#define PROFGEN_SOURCE_PROFILE_H

#include <profgen/address/context_path.h>
#include <profgen/base/string_pool.h>
#include <profgen/base/table.h>

struct call_target {
	const char *name;
	u64 count;
};

struct source_line {
	struct location location;
	u64 count;
	VECTOR(struct call_target) targets;
};

/* As LLVM numbers them. */
enum instance_attribute {
	INSTANCE_WAS_INLINED = 1 << 0,
	INSTANCE_SHOULD_BE_INLINED = 1 << 1,
};

/* A function, or one inlined copy of it. */
struct instance {
	const char *name;
	const char *file; /* of a function that shares its name, if the compiler can tell by that */
	struct location call_site; /* of an inlined copy */
	context_path context;	   /* of a function in a bracketed profile */
	u64 total, head;
	u64 checksum; /* of its control flow, in a profile by probes */
	u32 attributes;
	VECTOR(struct source_line) lines;  /* by location */
	VECTOR(struct instance *) inlined; /* by call site, then name */
};

struct profiled_function {
	struct {
		const char *name, *file;
	} key;
	struct instance *instance;
};

struct source_profile {
	TABLE(struct profiled_function) by_name;
	VECTOR(struct instance *) functions;
	bool fs_discriminators, by_probes, preinlined, hashed_names;
	bool bracketed; /* a function comes once for each context, and `by_name` is empty */
	struct string_pool strings;
	string_vector symbol_list; /* sorted: every function of the binary, if asked for */
};

void source_profile_deinit(struct source_profile *profile);

/* An instance of no profile yet. */
struct instance *instance_create(const char *name);
void instance_destroy(struct instance *instance);

/* Adds the counts of @from to @into, clearing @cleared_bits in each discriminator. */
void instance_merge(struct instance *into, const struct instance *from, u32 cleared_bits);

struct instance *source_profile_find(const struct source_profile *profile, const char *name,
				     const char *file);

/* Takes over @function. The profile has none of that name and file yet. */
void source_profile_adopt(struct source_profile *profile, struct instance *function);

/* Each finds or adds. Adding a line moves the instance's other lines. */
struct instance *source_profile_function(struct source_profile *profile, const char *name,
					 const char *file);
struct instance *instance_inlined(struct instance *caller, struct location call_site,
				  const char *name);
struct source_line *instance_line(struct instance *instance, struct location location);

void source_line_add_target(struct source_line *line, const char *name, u64 count);

/* Adds the counts of @function to those of its name. */
void source_profile_add(struct source_profile *profile, const struct instance *function);

/* Each gives NULL if there is none. */
struct source_line *instance_find_line(const struct instance *instance, struct location location);
struct call_target *source_line_target(const struct source_line *line, const char *name);

/* Adds @count to the line and the total, and to the target @callee unless that is NULL. */
void instance_add_call(struct instance *caller, struct location call_site, const char *callee,
		       u64 count);

/* Puts @callee in the place of its calls at @call_site. Takes it over. */
void instance_inline(struct instance *caller, struct location call_site, struct instance *callee);

/* A line ran at least as often as it called. Like llvm-profgen, this leaves inlined lines alone. */
void instance_raise_to_calls(struct instance *instance);

/* Removes the functions that @unwanted names, and with @inlined_too their inlined copies. */
void source_profile_remove(struct source_profile *profile,
			   bool (*unwanted)(const struct instance *, u64), u64 argument,
			   bool inlined_too);

/* Makes every total the sum of the line counts below it. */
void instance_sum_totals(struct instance *instance);

/* Puts the functions and call targets in the order of writing: hottest first, then by name. */
void source_profile_sort(struct source_profile *profile);

#endif
