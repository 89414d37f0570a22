/* SPDX-License-Identifier: GPL-2.0-only */
/* A stream cannot be read again. So if its profiles fail, its counts are saved for merge. */
#ifndef PROFGEN_RESCUE_H
#define PROFGEN_RESCUE_H

#include <profgen/options/options.h>
#include <profgen/symbols/catalog.h>

struct rescue {
	const struct options *options;
	string_vector words; /* that they were parsed from */
	const struct counts *counts;
	struct catalog *catalog;
};

/* The enum need bits that make a counts file of @event, beside those that the profiles have. */
unsigned int rescue_needs(const struct event *event);

/*
 * Saves the sorted counts in a new private file, if they have samples. Returns @err, with the name
 * of that file and the command that makes the same profiles from it.
 */
__must_check struct error *rescue_counts(const struct rescue *rescue, struct error *err);

#endif
