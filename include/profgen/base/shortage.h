/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Whether memory ever ran out, in any thread. A search, libelf and libdw give one answer for "there
 * is none" and for "no memory". The run goes on after that answer, but must not write the poorer
 * profile, nor blame its input.
 */
#ifndef PROFGEN_SHORTAGE_H
#define PROFGEN_SHORTAGE_H

#include <errno.h>

#include <profgen/base/compiler.h>

void shortage_note(void);
bool shortage_seen(void);

/* The value of @call, which is zero or NULL if it fails. A failure for lack of memory is noted. */
#define shortage_watch(call)                     \
	({                                       \
		errno = 0;                       \
		__auto_type _result = (call);    \
		if (!_result && errno == ENOMEM) \
			shortage_note();         \
		_result;                         \
	})

#endif
