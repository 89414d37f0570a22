/* SPDX-License-Identifier: GPL-2.0-only */
/* g++ calls every lambda that it inlines operator(), with no mangled name to tell them apart. */
#ifndef PROFGEN_LAMBDA_NAME_H
#define PROFGEN_LAMBDA_NAME_H

#include <profgen/base/buffer.h>
#include <profgen/symbols/scope_map.h>

struct lambda {
	void *key;	  /* the address of its declaration's DIE */
	const char *name; /* as HOST::{lambda at LINE:COLUMN}::operator() */
	u32 line;
};

/* A zeroed one is empty. */
typedef TABLE(struct lambda) lambda_table;

/* The lambda of an inlined @scope that is such an operator, or NULL. Its name is in @strings. */
const struct lambda *lambda_find(lambda_table *lambdas, const struct scope *scope,
				 struct string_pool *strings);

#endif
