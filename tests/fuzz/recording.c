// SPDX-License-Identifier: GPL-2.0-only
/* A perf.data file or stream, for the parts of it that we read ourselves. */
#include <profgen/perfdata/recording_facts.h>
#include <profgen/perfdata/recording_parts.h>
#include <profgen/perfdata/stream_framing.h>

#include "fuzz.h"

static void visit(void *owner, const struct recorded_mapping *mapping)
{
	require(mapping->build_id.size <= BUILD_ID_MAX);
	buffer_add_string(owner, mapping->path);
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

	const struct recording recording = recording_at(INPUT_FD);
	recorded_id_vector ids __vector = {};

	succeeded(recording_check(&recording, "input"));
	recording_has_feature(&recording, FEATURE_AUXTRACE);
	recording_read_losses(&recording, "input");
	recording_is_one_of_several(&recording);
	recording_is_all_in_files(&recording);
	recording_read_tracing_data(&recording, &out);
	recording_for_each_kernel_mapping(&recording, visit, &out);
	recording_for_each_kernel_build_id(&recording, visit, &out);
	recording_read_ids(&recording, &ids);
	recording_read_text(&recording, FEATURE_HOSTNAME, &out);
	recording_spe_interval(&recording);
	return 0;
}
