/* SPDX-License-Identifier: GPL-2.0-only */
/* `perf profgen flags`: what a compiler needs for a build that is recorded, or uses a profile. */
#ifndef PROFGEN_FLAGS_H
#define PROFGEN_FLAGS_H

#include <profgen/options/options.h>

/* Runs the compiler to learn which it is, and prints one line for the shell. */
__must_check struct error *flags_run(const struct options *options);

#endif
