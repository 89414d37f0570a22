/* SPDX-License-Identifier: GPL-2.0-only */
/* What the report is for `perf profgen diff`. */
#ifndef PROFGEN_DIFF_REPORT_H
#define PROFGEN_DIFF_REPORT_H

#include <profgen/jobs/model.h>

extern const struct format diff_report_format;

#endif
