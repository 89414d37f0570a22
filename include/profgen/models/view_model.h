/* SPDX-License-Identifier: GPL-2.0-only */
/* Profiles for people: the call graph of all objects. */
#ifndef PROFGEN_VIEW_MODEL_H
#define PROFGEN_VIEW_MODEL_H

#include <profgen/jobs/request.h>
#include <profgen/view/name_coverage.h>

struct view {
	struct call_graph graph;
	struct view_settings settings;
	const struct view *baseline;   /* for diff, the old one; else NULL */
	struct name_coverage coverage; /* for diff */
	struct account cut_stacks;     /* its notes say why some lack callers, and what to do */
	const struct account *account;
	const struct catalog *catalog;
};

static inline const struct call_graph *view_baseline(const struct view *view)
{
	return view->baseline ? &view->baseline->graph : NULL;
}

static inline struct source_files view_source_files(const struct view *view)
{
	return (struct source_files){ .graph = &view->graph,
				      .settings = &view->settings.source,
				      .catalog = view->catalog };
}

extern const struct model view_model;

#endif
