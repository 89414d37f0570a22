/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds a counts file, or what a perf of our own counts in a recording, to a session. */
#ifndef PROFGEN_COUNTS_INPUT_H
#define PROFGEN_COUNTS_INPUT_H

#include <profgen/session/session.h>

/* How the inputs so far were sampled. */
struct rates {
	bool some_vary;	   /* within one file */
	const char *apart; /* a file whose period is far from that of the first */
};

/* Refuses what counts cannot give. @way_out ends the advice. */
__must_check struct error *counts_input_check(const struct options *options, const char *way_out);

/* @name is a counts file, or "-". */
__must_check struct error *counts_input_add(struct session *session, const char *name, u64 weight,
					    struct rates *rates);

/* @name is either kind of file. If perf fails and has said why, only @status tells. */
__must_check struct error *counts_input_add_any(struct session *session, const char *name,
						int *status);

#endif
