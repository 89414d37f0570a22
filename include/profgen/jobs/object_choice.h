/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the recorded objects a compiler profile is of. */
#ifndef PROFGEN_OBJECT_CHOICE_H
#define PROFGEN_OBJECT_CHOICE_H

#include <profgen/address/profiled_binary.h>
#include <profgen/symbols/catalog.h>

/*
 * Fills in the objects and binary of @profiled. @path is what --binary said, or NULL for the
 * recorded program or @kernel; `profiled->binary` is that file already, unless it does not exist.
 * With @by_branches, a branch into an object is a sample of it, as the sampled IP always is.
 */
__must_check struct error *object_choose(struct profiled_binary *profiled, struct catalog *catalog,
					 const char *path, const char *debug_path, bool kernel,
					 bool by_branches);

/*
 * The numbers of the files, or with @kernel of vmlinux and the modules, that hold at least @least
 * percent of its events' samples, hottest first.
 */
void object_list_hot(const struct profiled_binary *profiled, bool kernel, double least,
		     u64_vector *objects);

#endif
