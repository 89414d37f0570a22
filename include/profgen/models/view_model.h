/* SPDX-License-Identifier: GPL-2.0-only */
/* Profiles for people: the call graph of all objects. */
#ifndef PROFGEN_VIEW_MODEL_H
#define PROFGEN_VIEW_MODEL_H

#include <profgen/models/request.h>

struct view {
	struct call_graph graph;
	struct view_settings settings;
};

extern const struct model view_model;

#endif
