/* SPDX-License-Identifier: GPL-2.0-only */
/* The profile of both models is a struct code_layout. */
#ifndef PROFGEN_LAYOUT_MODEL_H
#define PROFGEN_LAYOUT_MODEL_H

#include <profgen/jobs/model.h>
#include <profgen/layout/code_layout.h>

/* It needs a block address map. */
extern const struct model cluster_model;

/* It uses one if there is one. */
extern const struct model symbol_order_model;

#endif
