/* SPDX-License-Identifier: GPL-2.0-only */
/* `perf profgen record`: records a command, to a file or straight into profiles. */
#ifndef PROFGEN_RECORD_H
#define PROFGEN_RECORD_H

#include <profgen/base/error.h>

/* @argv is what follows "record", and ends in NULL. @status is as for script_run(). */
__must_check struct error *record_run(int argc, char *const *argv, int *status);

#endif
