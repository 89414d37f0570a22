/* SPDX-License-Identifier: GPL-2.0-only */
/* The syntax of each type of option's value. */
#ifndef PROFGEN_OPTION_VALUE_H
#define PROFGEN_OPTION_VALUE_H

#include "option_table.h"

/* Parses @value, which is NULL if none was given, into @field. Texts go into @strings. */
__must_check struct error *option_value_store(const struct option_spec *spec, const char *value,
					      void *field, struct string_pool *strings);

#endif
