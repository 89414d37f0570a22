/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Addresses in, inline stacks out. All functions are indexed at once; inlined calls and line tables
 * are read only where an address falls. Everything returned lasts as long as the struct debug_info.
 */
#ifndef PROFGEN_DEBUG_INFO_H
#define PROFGEN_DEBUG_INFO_H

#include <stdatomic.h>

#include <profgen/symbols/scope_map.h>

struct unit_lines {
	bool loaded, expected;
	atomic_bool taken; /* by a thread that reads ahead */
	struct line_table table;
	bool has_views;
	struct line_table views; /* few units need it */
	struct line_hint view_hint;
};

struct first_line {
	const struct scope *key;
	u32 line;
};

struct debug_info {
	const struct image *image;
	struct dwarf_file dwarf;
	struct function_index index;
	struct scope_map *scopes;     /* one for each slot of the index */
	struct line_hint *line_hints; /* likewise */
	struct unit_lines *lines;     /* one for each unit */
	TABLE(struct first_line) first_lines;
	struct string_pool strings;
	struct scope_reader scope_reader;
};

/* A point in the source. Its callers follow from position_to_caller(). */
struct position {
	const struct scope *scope; /* NULL: the address is in no function */
	u32 line, discriminator;
	u32 unit, file; /* for debug_info_file() */
};

/* @image must outlive @info, which needs debug_info_deinit() even on failure. */
__must_check struct error *debug_info_init(struct debug_info *info, const struct image *image,
					   const string_vector *debug_dirs);
void debug_info_deinit(struct debug_info *info);

__must_check struct error *debug_info_locate(struct debug_info *info, u64 address,
					     struct position *position);

/* The same, for an address of @range, which may be a folded one. */
__must_check struct error *debug_info_locate_in(struct debug_info *info,
						const struct function_range *range, u64 address,
						struct position *position);

typedef VECTOR(struct position) position_vector;

/*
 * Replaces @starts with the statements that start at @address, whose code is at @code. Those of a
 * function that is not on that inline stack are left out.
 */
void debug_info_statements(struct debug_info *info, const struct position *code, u64 address,
			   position_vector *starts);

/*
 * The line on which GCC holds the function of @scope to start, or 0 if nothing tells. It declares
 * no line for those that it makes itself: lambdas, OpenMP regions, coroutines, implicit methods.
 */
u32 debug_info_first_line(struct debug_info *info, const struct scope *scope);

/*
 * If the file describes no function at all, as those of perf inject --jit, gives @position the line
 * of @address, with no scope.
 */
__must_check struct error *debug_info_locate_line(struct debug_info *info, u64 address,
						  struct position *position);

/*
 * Reads what locating the functions of @addresses will need, the units in parallel. It only saves
 * time: a failure is left for debug_info_locate() to meet again.
 */
void debug_info_read_ahead(struct debug_info *info, const u64_vector *addresses);

/* The canonical name of the function of @range, pooled. */
const char *debug_info_name(struct debug_info *info, const struct function_range *range);

/* The source file of a located position, or "". */
const char *debug_info_file(struct debug_info *info, const struct position *position);

/* The MD5 that the compiler recorded of that file, or NULL. */
const u8 *debug_info_file_md5(const struct debug_info *info, const struct position *position);

/* The same as debug_info_file(), for the declaration of the function of @range. */
const char *debug_info_declared_in(struct debug_info *info, const struct function_range *range);

/* Where the position's scope was inlined; its scope is NULL past the outermost. */
static inline struct position position_to_caller(const struct position *position)
{
	const struct scope *scope = position->scope;

	return (struct position){ scope->parent, scope->call_line, scope->call_discriminator,
				  position->unit, scope->call_file };
}

#endif
