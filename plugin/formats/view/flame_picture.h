/* SPDX-License-Identifier: GPL-2.0-only */
/* The still flame graph, for where no script runs. viewer/graph.js draws the same. */
#ifndef PROFGEN_FLAME_PICTURE_H
#define PROFGEN_FLAME_PICTURE_H

#include "flame_writer.h"

/* Opens the <svg>, and draws @tree. That of a comparison is by name, and blended. */
void flame_picture_write(struct flame_writer *writer, const struct call_tree *tree);

#endif
