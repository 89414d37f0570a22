/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the word that a user most likely meant. */
#ifndef PROFGEN_SPELLING_H
#define PROFGEN_SPELLING_H

#include <profgen/base/compiler.h>

/* A zeroed guess has no word yet. */
struct guess {
	const char *word;
	size_t slips;
};

/* Takes @word as the guess if @typed is a near miss of it, and nearer than of the last guess. */
void guess_consider(struct guess *guess, const char *typed, const char *word);

#endif
