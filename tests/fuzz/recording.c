// SPDX-License-Identifier: GPL-2.0-only
/* A perf.data file or stream, for the parts of it that we read ourselves. */
#include <profgen/perfdata/recording_parts.h>

#include "fuzz.h"

static void visit(void *owner, const struct recorded_mapping *mapping)
{
	require(mapping->build_id.size <= BUILD_ID_MAX);
	buffer_add_string(owner, mapping->path);
}

static void visit_id(void *owner, const struct recorded_id *id)
{
	buffer_add_decimal(owner, id->ring_buffer);
}

static bool is_whole_stream(const u8 *data, size_t size, size_t step)
{
	struct stream_framing framing = {};

	for (size_t at = 0; at < size; at += step)
		stream_framing_feed(&framing, data + at, min(step, size - at));
	return succeeded(stream_framing_check(&framing, "input"));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct buffer out __buffer = {};

	require(is_whole_stream(data, size, size) == is_whole_stream(data, size, 7));
	input_set(cursor_over(data, size));
	succeeded(recording_check(INPUT_FD, "input"));
	recording_has_feature(INPUT_FD, FEATURE_AUXTRACE);
	recording_read_losses(INPUT_FD, "input");
	recording_is_one_of_several(INPUT_FD);
	recording_is_all_in_files(INPUT_FD);
	recording_read_tracing_data(INPUT_FD, &out);
	recording_for_each_kernel_mapping(INPUT_FD, visit, &out);
	recording_for_each_kernel_build_id(INPUT_FD, visit, &out);
	recording_for_each_id(INPUT_FD, visit_id, &out);
	return 0;
}
