/* SPDX-License-Identifier: GPL-2.0-only */
/* Stands in for stdout or stderr, which perf shares with us, to see each call that prints there. */
#ifndef PROFGEN_STREAM_TAP_H
#define PROFGEN_STREAM_TAP_H

#include <stdio.h>

/* A zeroed tap is stopped. */
struct stream_tap {
	FILE **standard, *replaced, *stream;
};

/* @standard is &stdout or &stderr. Call these only while no other thread can print there. */
void stream_tap_start(struct stream_tap *tap, FILE **standard, cookie_write_function_t *hear,
		      void *owner);
void stream_tap_stop(struct stream_tap *tap);

#endif
