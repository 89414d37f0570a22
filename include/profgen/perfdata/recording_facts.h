/* SPDX-License-Identifier: GPL-2.0-only */
/* What a recording's header and its records before the first sample tell. */
#ifndef PROFGEN_RECORDING_FACTS_H
#define PROFGEN_RECORDING_FACTS_H

#include <profgen/perfdata/recording.h>

/* The formats of its tracepoints, which are kept in @out. Empty if it has none. */
struct cursor recording_read_tracing_data(const struct recording *recording, struct buffer *out);

/* The text of a @feature such as FEATURE_OS_RELEASE, which is kept in @out; or "". */
const char *recording_read_text(const struct recording *recording, enum recording_feature feature,
				struct buffer *out);

/* Whether its header shows that no sample is in the kernel or the vdso. */
bool recording_is_all_in_files(const struct recording *recording);

/* Whether perf's own options, in the header, have --switch-output. */
bool recording_is_one_of_several(const struct recording *recording);

/* From perf's util/auxtrace.h. */
enum trace_kind {
	TRACE_INTEL_PT = 1,
	TRACE_CS_ETM = 3,
	TRACE_ARM_SPE = 4,
};

/* Whether it holds a hardware trace of this kind. */
bool recording_has_trace(const struct recording *recording, enum trace_kind kind);

/* The operations from one sample of Arm's SPE to the next; 0 if it has no such trace. */
u64 recording_spe_interval(const struct recording *recording);

/* One descriptor that the recorder opened for an event. */
struct recorded_id {
	u64 id, ring_buffer, cpu, thread;
};

typedef VECTOR(struct recorded_id) recorded_id_vector;

/* An older perf may list none. */
void recording_read_ids(const struct recording *recording, recorded_id_vector *ids);

/* A mapping record, or without the numbers an entry in the list of build IDs. */
struct recorded_mapping {
	const char *path;
	u64 start, size, offset;
	struct build_id build_id;
};

typedef void mapping_visitor(void *owner, const struct recorded_mapping *mapping);

/* Visits the host kernel's and its modules' mappings, which perf writes before any sample. */
void recording_for_each_kernel_mapping(const struct recording *recording, mapping_visitor *visit,
				       void *owner);
void recording_for_each_kernel_build_id(const struct recording *recording, mapping_visitor *visit,
					void *owner);

#endif
