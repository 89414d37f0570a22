/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The samples as people want to see them: weighted stacks of named frames, over all objects. Every
 * view is derived from this. All its numbers and orders follow from the counts alone, so a view
 * that keeps to them gives the same bytes for the same counts. Its names are untrusted text.
 */
#ifndef PROFGEN_CALL_GRAPH_H
#define PROFGEN_CALL_GRAPH_H

#include <profgen/address/hit.h>
#include <profgen/counts/account.h>
#include <profgen/symbols/catalog.h>

#define NO_SITE UINT32_MAX

/* A function, or the inlined copies of one, in one object. */
struct routine {
	struct routine_key {
		const char *linkage_name; /* NULL if unknown */
		/*
		 * The symbol's address; 0 if inlined. With no name, the offset of the function or,
		 * if nothing tells where that starts, of a single address.
		 */
		u64 start;
		u32 object; /* its number in the counts */
		u32 inlined;
		/* Where it is declared, only if it is inlined and its name may not be unique. */
		const char *file;
		u64 line;
	} key;
	const char *name; /* demangled and pooled; if unknown, OBJECT+0xOFFSET */
	const char *file; /* of its first instruction, or of the first seen; "" if unknown */
	u32 line;	  /* of its declaration; 0 if unknown */
};

/*
 * One frame at one address. The frames of an address are adjacent, innermost first, and all but the
 * last belong to inlined routines.
 */
struct site {
	u32 routine;
	u32 line;	  /* 0 if unknown */
	const char *file; /* "" if unknown. Equal names have equal pointers */
	u64 offset;  /* as sampled: in the object's file, or the address where there is no file */
	u64 address; /* the link-time address, if the binary is at hand; else `offset` */
	bool is_return; /* the address follows a call, and the rest describes that call */
};

/* A frame of the hits, by the same number. A caller's number is below its callee's. */
struct node {
	u32 site; /* the innermost; NO_SITE if no stack of this graph has the node */
	u32 caller;
};

struct stack {
	struct stack_key {
		const char *command;
		u32 site, caller; /* of the sampled instruction, and a node or 0 */
		u32 column;
		u32 thread; /* 0 unless the view keeps threads apart */
	} key;
	u64 samples, period, weight;
};

struct thread {
	u64 key;	   /* its ID */
	const char *name;  /* the one that most of its samples have */
	const char *label; /* ID:NAME, as in perf report */
	u64 samples;	   /* with that name */
};

/* A source file, and the first binary that was seen to be built from it. */
struct built_file {
	const char *key;
	const struct binary *binary;
	const u8 *md5; /* or NULL */
	u32 object;    /* the number of the binary's */
};

/* An event, or several that count as one. */
struct column {
	const char *name;
	const char *unit; /* of the weights: "samples", "nanoseconds", "events" or a field */
	u64 samples, period, weight;
	u64 step;	/* the mean weight of a sample that fell by chance; 0 if none did */
	u64 callerless; /* samples with no caller, or with one in unmapped memory */
	bool has_callers, weighs_field;
	bool measures_execution; /* time or instructions */
};

struct call_graph {
	const struct counts *counts; /* for the objects */
	VECTOR(struct column) columns;
	TABLE(struct stack) stacks; /* by column */
	VECTOR(struct node) nodes;  /* number 0 is unused */
	VECTOR(struct site) sites;
	TABLE(struct routine) routines;
	TABLE(struct thread) threads;
	TABLE(struct built_file) files; /* only `for_source` */
	struct string_pool strings;
};

struct call_graph_settings {
	const struct frame_tree *frames; /* of the hits */
	const bool *names; /* for each name in the counts, whether it may be used; NULL: none */
	bool inline_frames;
	bool symbols_suffice; /* files and lines may be left out where a symbol gives the name */
	bool for_source;      /* the view shows source text */
	bool by_thread;	      /* the hits have threads */
	bool threads_as_commands; /* each stack has its thread's label for a command */
	bool weigh_samples;	  /* rather than periods */
};

void call_graph_deinit(struct call_graph *graph);

/* The index of the first stack of @column, or of a later one. */
static inline size_t column_start(const struct call_graph *graph, size_t column)
{
	return vector_bisect(&graph->stacks, stack, stack->key.column < column);
}

#define column_for_each(stack, graph, column)                                                 \
	for (const struct stack *                                                             \
		     stack = (graph)->stacks.items + column_start(graph, column),             \
		    *stack##_end = (graph)->stacks.items + column_start(graph, (column) + 1); \
	     stack < stack##_end; stack++)

/* Gives each column the sums of its stacks. */
void call_graph_sum_columns(struct call_graph *graph);

static inline const struct thread *call_graph_thread(const struct call_graph *graph, u64 id)
{
	return table_find(&graph->threads, &id);
}

/* Walks a stack from the sampled frame outwards, inlined frames included. */
struct frame_cursor {
	u32 site, caller;
};

static inline const struct routine *site_routine(const struct call_graph *graph, u32 site)
{
	return &graph->routines.items[graph->sites.items[site].routine];
}

static inline const struct object *routine_object(const struct call_graph *graph,
						  const struct routine *routine)
{
	return &graph->counts->objects.items[routine->key.object];
}

/* Passes over the other frames of the same address. */
static inline struct frame_cursor frame_cursor_to_caller(const struct call_graph *graph,
							 struct frame_cursor at)
{
	return (struct frame_cursor){ graph->nodes.items[at.caller].site,
				      graph->nodes.items[at.caller].caller };
}

static inline struct frame_cursor frame_cursor_next(const struct call_graph *graph,
						    struct frame_cursor at)
{
	if (site_routine(graph, at.site)->key.inlined)
		return (struct frame_cursor){ at.site + 1, at.caller };
	return frame_cursor_to_caller(graph, at);
}

static inline struct frame_cursor stack_top(const struct stack *stack)
{
	return (struct frame_cursor){ stack->key.site, stack->key.caller };
}

#define stack_for_each(at, graph, stack)                                    \
	for (struct frame_cursor at = stack_top(stack); at.site != NO_SITE; \
	     at = frame_cursor_next(graph, at))

/* Visits the innermost frame of the sampled address and then, if @with_callers, of each call. */
#define address_for_each(at, graph, stack, with_callers)                    \
	for (struct frame_cursor at = stack_top(stack); at.site != NO_SITE; \
	     at = (with_callers) ? frame_cursor_to_caller(graph, at) :      \
				   (struct frame_cursor){ .site = NO_SITE })

/* The frame, of the same address as @site, that is not inlined. */
static inline u32 site_outermost(const struct call_graph *graph, u32 site)
{
	while (site_routine(graph, site)->key.inlined)
		site++;
	return site;
}

/* The number of that frame's routine. */
static inline u32 site_host(const struct call_graph *graph, u32 site)
{
	return graph->sites.items[site_outermost(graph, site)].routine;
}

#endif
