/* SPDX-License-Identifier: GPL-2.0-only */
/* The start of perf.data, after perf's Documentation/perf.data-file-format.txt. */
#ifndef PROFGEN_FILE_HEADER_H
#define PROFGEN_FILE_HEADER_H

#include <profgen/base/compiler.h>

#define RECORDING_MAGIC 0x32454c4946524550ULL /* "PERFILE2" */

struct file_section {
	u64 offset, size;
};

struct file_header {
	u64 magic, size, attr_size;
	struct file_section attrs, data, event_types;
	u64 features[4];
};

#endif
