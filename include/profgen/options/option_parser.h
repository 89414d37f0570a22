/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, which is the same for every way in. */
#ifndef PROFGEN_OPTION_PARSER_H
#define PROFGEN_OPTION_PARSER_H

#include <profgen/options/options.h>

/* Needs options_deinit() even on failure. With `help` or `version` set, the rest is unchecked. */
__must_check struct error *options_parse(struct options *options, int argc, char *const *argv);

/* As the user types them. COMMAND_PROFILES has no name. */
extern const char *const command_names[COMMAND_COUNT];

/* The same, for the words after a command's name. */
__must_check struct error *options_parse_for(enum command command, struct options *options,
					     int argc, char *const *argv);

/* Whether the option @word tells `record` what to record. */
bool option_is_for_record(const char *word);

/* Whether @word, which starts with a dash, is an option that takes the next word for its value. */
bool option_awaits_value(const char *word);

#endif
