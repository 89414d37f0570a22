/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What we use of the binary interface of `perf script --dlfilter`, as it has been since perf 5.14.
 * Ubuntu ships no header for it. tests/project/test_perf_interface.py compares this with perf's.
 */
#ifndef PROFGEN_PERF_INTERFACE_H
#define PROFGEN_PERF_INTERFACE_H

#include <linux/perf_event.h>

/* perf makes these, and a later one has more members at the end. */
struct perf_dlfilter_sample {
	__u64 unused1;
	__u64 ip;
	__s32 pid, tid;
	__u64 time, addr;
	__u64 unused2[2];
	__u64 period;
	__u32 unused3[9];
	__u32 flags;
	__u64 unused4[5];
	__u8 cpumode;
	__u16 misc;
	__u32 raw_size;
	const void *raw_data;
	__u64 brstack_nr;
	const struct perf_branch_entry *brstack;
	__u64 raw_callchain_nr;
	const __u64 *raw_callchain;
	const char *event;
};

/* Where an address leads. With this size, a later perf too frees what a look-up allocates. */
struct perf_dlfilter_al {
	__u32 size, symoff;
	const char *sym;
	__u64 addr;
	__u64 unused1[2];
	const char *dso;
	__u8 unused2[2];
	__u8 is_kernel_ip;
	__u32 buildid_size;
	__u8 *buildid;
	__u8 unused3;
	const char *comm;
};

/* perf fills in all 128 slots as it loads the plugin. */
struct perf_dlfilter_fns {
	const struct perf_dlfilter_al *(*resolve_ip)(void *ctx);
	void *unused1;
	char **(*args)(void *ctx, int *count);
	__s32 (*resolve_address)(void *ctx, __u64 address, struct perf_dlfilter_al *location);
	void *unused2[2];
	struct perf_event_attr *(*attr)(void *ctx);
	void *unused3[121];
};

/* perf finds these by name. */
#pragma GCC visibility push(default)
extern struct perf_dlfilter_fns perf_dlfilter_fns;

int start(void **data, void *ctx);
int stop(void *data, void *ctx);
int filter_event_early(void *data, const struct perf_dlfilter_sample *sample, void *ctx);
int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx);
const char *filter_description(const char **long_description);
#pragma GCC visibility pop

#endif
