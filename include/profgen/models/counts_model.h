/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a struct counts that can be saved: of the chosen events, and the same on any host. */
#ifndef PROFGEN_COUNTS_MODEL_H
#define PROFGEN_COUNTS_MODEL_H

#include <profgen/jobs/model.h>

extern const struct model counts_model;

#endif
