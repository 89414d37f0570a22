/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf names another machine's kernel code from this machine's /proc/kallsyms if the recording has
 * no build ID, and perf 7 even if it has one. It does the like for the vdso.
 */
#ifndef PROFGEN_HOST_NAMES_H
#define PROFGEN_HOST_NAMES_H

#include <profgen/counts/counts.h>
#include <profgen/perfdata/recording.h>

/* Removes such names. */
void host_names_drop_foreign(struct counts *counts, const struct recording *recording);

#endif
