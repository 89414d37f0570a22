/* SPDX-License-Identifier: GPL-2.0-only */
/* Sets of this machine's CPUs, in words. */
#ifndef PROFGEN_CPU_LIST_H
#define PROFGEN_CPU_LIST_H

#include <sched.h>

#include <profgen/base/buffer.h>

/* Adds them as taskset and perf take them: 0-3,8. */
void cpu_list_print(const cpu_set_t *cpus, struct buffer *out);

/* Adds " (PMU)" for each kind of core among them, on a machine that has several. */
void cpu_list_print_kinds(const cpu_set_t *cpus, struct buffer *out);

/* Whether sysfs shows that no CPU has a PMU, as on most cloud machines. */
bool cpus_lack_counters(void);

#endif
