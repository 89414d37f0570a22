/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of generated code, from /tmp/perf-PID.map. perf reads such a map at the first sample,
 * when a live runtime has written little or none of it, so we read it again after the last.
 */
#ifndef PROFGEN_JIT_MAP_H
#define PROFGEN_JIT_MAP_H

#include <profgen/counts/counts.h>

/* What perf calls the anonymous code of a process. */
#define JIT_MAP_PATH "/tmp/perf-%u.map"

/* Opens the map of the process @pid, or returns -1. @root is that of --symfs, or NULL. */
int jit_map_open(u32 pid, const char *root);

/* Replaces perf's names wherever a map can be read. The last line for an address wins. */
void jit_map_name_all(struct counts *counts, const char *root);

#endif
