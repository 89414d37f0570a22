/* SPDX-License-Identifier: GPL-2.0-only */
/* Runs `perf script` with the plugin, and sees that a failure is explained. */
#ifndef PROFGEN_SCRIPT_H
#define PROFGEN_SCRIPT_H

#include <profgen/options/options.h>

/* A recording in the making. Its owner handles the signals. */
struct stream_feed {
	ssize_t (*read)(struct stream_feed *feed, void *block, size_t room);
	/* Called at the end of the stream. After a failure, no profile is written. */
	struct error *(*finish)(struct stream_feed *feed);
	bool has_spe;
};

/*
 * @options are what @argv parsed to. Without an error, @status is what to exit with: the plugin
 * has then said all there is to say. A @feed, if given, is the input.
 * Unless it is -1, @output is where "-" leads.
 */
__must_check struct error *script_run(const struct options *options, int argc, char *const *argv,
				      struct stream_feed *feed, int output, int *status);

#endif
