/* SPDX-License-Identifier: GPL-2.0-only */
/* The words of a command that a message tells the user to run. */
#ifndef PROFGEN_SHELL_WORD_H
#define PROFGEN_SHELL_WORD_H

#include <profgen/base/buffer.h>

/* Adds a blank and @word, quoted if the shell needs that. */
void shell_word_add(struct buffer *out, const char *word);

#endif
