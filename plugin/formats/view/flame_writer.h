/* SPDX-License-Identifier: GPL-2.0-only */
/* What the SVG and the page share: the tables that the script in viewer/ reads. */
#ifndef PROFGEN_FLAME_WRITER_H
#define PROFGEN_FLAME_WRITER_H

#include <profgen/models/view_model.h>
#include <profgen/view/call_tree.h>
#include <profgen/view/comparison.h>

/* The build makes these from viewer/. */
extern const char viewer_script[], viewer_style[];

/* Tables refer to these two by their indices. */
struct flame_function {
	struct frame_identity key;
	struct function_total {
		u64 weight, samples;
		const struct stack *last_stack;
	} totals[SIDES];
};

struct flame_site {
	struct flame_site_key {
		const char *file; /* or NULL */
		u32 line, function;
		u64 inlined;
	} key;
};

/* Set the first two members, and zero the rest. */
struct flame_writer {
	const struct view *view;
	struct buffer *out;
	TABLE(struct flame_function) functions;
	TABLE(struct flame_site) sites;
};

void flame_writer_deinit(struct flame_writer *writer);

/* These escape @text for XML or HTML. The second also makes it printable. */
void markup_add(struct buffer *out, const char *text);
void markup_add_text(struct buffer *out, const char *text);

/* The index of the function of a frame, or of a @routine of @graph. It is added if it is new. */
u32 flame_function_of(struct flame_writer *writer, struct frame_identity identity);
u32 flame_function_of_routine(struct flame_writer *writer, const struct call_graph *graph,
			      u32 routine);

/* Gives each function its total cost in @column. */
void flame_sum_functions(struct flame_writer *writer, u32 column);

/* Writes the tables of one column, and leaves their frames in the zeroed @tree. */
void flame_write_stacks(struct flame_writer *writer, const struct tree_settings *settings,
			struct call_tree *tree);

/* Writes the tables that all columns share. Call it last. */
void flame_write_shared(struct flame_writer *writer);

#endif
