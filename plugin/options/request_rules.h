/* SPDX-License-Identifier: GPL-2.0-only */
/* What a request has unless told otherwise, and which of its values go together. */
#ifndef PROFGEN_REQUEST_RULES_H
#define PROFGEN_REQUEST_RULES_H

#include <profgen/jobs/request.h>

extern const struct request request_defaults;

/* Settles the format and the output, and refuses values that do not go together. */
__must_check struct error *request_finish(struct request *request);

#endif
