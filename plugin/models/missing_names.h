/* SPDX-License-Identifier: GPL-2.0-only */
/* Tells the user which sampled code has no names, why, and how to get them. */
#ifndef PROFGEN_MISSING_NAMES_H
#define PROFGEN_MISSING_NAMES_H

#include <profgen/counts/account.h>
#include <profgen/symbols/catalog.h>

/*
 * Notes in @account the objects of @counts, which is sorted, that have none. For counts that are
 * being saved @catalog is NULL: their files are looked for later, but nothing else can be.
 */
void missing_names_note(const struct counts *counts, const event_vector *events,
			const struct catalog *catalog, struct account *account);

#endif
