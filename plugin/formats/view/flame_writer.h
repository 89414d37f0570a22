/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the SVG and the page share: a still picture of the frames wide enough to see, tables with
 * finer ones, and the script in viewer/ that replaces the picture with one made from those.
 */
#ifndef PROFGEN_FLAME_WRITER_H
#define PROFGEN_FLAME_WRITER_H

#include <profgen/models/view_model.h>
#include <profgen/view/flame_layout.h>

/* Beyond this, a table loses its thinnest frames so that the file stays quick to open. */
#define MOST_FRAMES 100000

/* The build makes these from viewer/. */
extern const char viewer_script[], viewer_style[];

/* Set the first two members, and zero the rest. */
struct flame_writer {
	const struct view *view;
	struct buffer *out;
	flame_function_table functions;
	VECTOR(u32) listed; /* the indices of those that a table refers to */
};

void flame_writer_deinit(struct flame_writer *writer);

/* These escape @text for XML or HTML. The second also makes it printable. */
void markup_add(struct buffer *out, const char *text);
void markup_add_text(struct buffer *out, const char *text);

/* Fills a zeroed @layout. */
void flame_lay_out(struct flame_writer *writer, struct flame_layout *layout,
		   const struct stack_choice *choice, size_t most_frames);

/* The number by which tables refer to the function with this @index. */
u32 flame_function_number(struct flame_writer *writer, u32 index);

/* Opens the <svg>, and draws @layout, which is all of @column. */
void flame_write_picture(struct flame_writer *writer, const struct flame_layout *layout,
			 u32 column);

/* The tables of the last layout. @thread is "" for all. */
void flame_write_tables(struct flame_writer *writer, const struct flame_layout *layout,
			const struct column *column, const char *thread);

/* Call after all other tables. */
void flame_write_functions(struct flame_writer *writer);

#endif
