/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds a struct bolt_profile. */
#ifndef PROFGEN_BOLT_MODEL_H
#define PROFGEN_BOLT_MODEL_H

#include <profgen/address/bolt_profile.h>
#include <profgen/jobs/model.h>

extern const struct model bolt_model;

#endif
