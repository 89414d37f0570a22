/* SPDX-License-Identifier: GPL-2.0-only */
/* Profiles for people: the call graph of all objects. */
#ifndef PROFGEN_VIEW_MODEL_H
#define PROFGEN_VIEW_MODEL_H

#include <profgen/models/model.h>
#include <profgen/view/report_model.h>

struct view_settings {
	struct report_settings report;
	size_t width; /* of the terminal; 0 if the output is none */
	u64 top;      /* how many stacks to list */
};

struct view {
	struct call_graph graph;
	struct view_settings settings;
};

extern const struct model view_model;

#endif
