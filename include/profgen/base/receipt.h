/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The plugin's word to the driver on how the run ended. perf's exit status will not do: it is 0
 * after some refusals, and $PERF may name anything.
 */
#ifndef PROFGEN_RECEIPT_H
#define PROFGEN_RECEIPT_H

#include <profgen/base/error.h>

/* Any other word is an exit status, and then the plugin has said all there is to say. */
#define RECEIPT_NONE (-1)
#define RECEIPT_STARTED 255

/* The driver's side. */
struct receipt {
	int ends[2];
	char *address; /* for receipt_open() */
};

/* Starts zeroed. Call just before perf is started, which inherits the pipe. */
__must_check struct error *receipt_init(struct receipt *receipt);
void receipt_deinit(struct receipt *receipt);

/* The last word, once perf has ended. */
int receipt_read(const struct receipt *receipt);

/* The plugin's side. With no @address, @fd is -1 and words go nowhere. */
__must_check struct error *receipt_open(const char *address, int *fd);
void receipt_write(int fd, u8 word);

#endif
