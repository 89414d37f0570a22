/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The bytes of machine code that a function took in the profiled binary, for each way in which it
 * was inlined. They are kept in a context tree that runs from callee to caller.
 */
#ifndef PROFGEN_CONTEXT_SIZES_H
#define PROFGEN_CONTEXT_SIZES_H

#include <profgen/binary/code.h>
#include <profgen/context/context_tree.h>
#include <profgen/symbols/debug_info.h>
#include <profgen/symbols/probe_map.h>

/* Adds the code of @function. With @by_probes, a call site is the index of its probe. */
__must_check struct error *context_sizes_add_code(struct context_tree *sizes,
						  const struct function *function,
						  struct code *code, struct debug_info *info,
						  bool by_probes);

/* Adds the size 0 for each inlined call that has probes, which may be all that is left of it. */
void context_sizes_add_probes(struct context_tree *sizes, const struct probe_map *probes,
			      const struct function_index *index);

/* The size in the way of inlining that is most like @context. */
u64 context_sizes_find(const struct context_tree *sizes, const struct context *context);

#endif
