/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Errors are values. A function that can fail returns NULL or an error, which its caller then
 * owns. The text names the cause and, where there is one, the way out.
 */
#ifndef PROFGEN_ERROR_H
#define PROFGEN_ERROR_H

#include <profgen/base/memory.h>

/* Also the exit statuses, which scripts rely on. */
enum status {
	STATUS_FAILURE = 1,
	STATUS_USAGE = 2,
	STATUS_INTERRUPTED = 130,
	STATUS_READER_LEFT = 141,
};

struct error {
	enum status status;
	const char *text;
};

/* Callers know these by their addresses, and error_destroy() leaves them alone. */
extern struct error error_interrupted;
extern struct error error_reader_left; /* as `head` does; it is not printed */

#define __error __must_check __returns_nonnull

/* "%m" stands for the text of errno. */
__error __printf(2, 3) struct error *error_create(enum status status, const char *format, ...);
#define error_failure(...) error_create(STATUS_FAILURE, __VA_ARGS__)
#define error_usage(...) error_create(STATUS_USAGE, __VA_ARGS__)

/* Consumes @err, and puts "CONTEXT: " before its text. */
__error __printf(2, 3) struct error *error_wrap(struct error *err, const char *format, ...);

void error_destroy(struct error *err);

#endif
