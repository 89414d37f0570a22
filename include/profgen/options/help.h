/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of -h, --help-all and --version. */
#ifndef PROFGEN_HELP_H
#define PROFGEN_HELP_H

#include <profgen/options/options.h>

/* Prints the one that @options ask for. */
__must_check struct error *help_print(const struct options *options);

#endif
