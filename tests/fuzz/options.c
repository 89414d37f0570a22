// SPDX-License-Identifier: GPL-2.0-only
/* Parts: the words of a command line, each ending in a NUL, and a list for --input-files. */
#include <profgen/inputs/merge_inputs.h>
#include <profgen/options/help.h>
#include <profgen/options/option_parser.h>

#include "fuzz.h"

static void check(const struct options *options)
{
	if (options_ask_for_help(options))
		return;
	require(options->requests.count);
	vector_for_each(request, &options->requests)
		require(request->format && !request->output != !request->output_dir);
	options_need_perf_symbols(options);
	options_show_mappings(options);
}

static void gather(struct options *options, struct cursor list)
{
	u64_vector weights __vector = {};

	input_set(list);
	vector_for_each(name, &options->merge.lists)
		*name = INPUT_PATH;
	if (!succeeded(merge_inputs_gather(options, &weights)))
		return;
	require(weights.count == options->files.count);
	vector_for_each(weight, &weights)
		require(*weight);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct parts in __parts = parts_split(data, size);
	struct options plain __cleanup(options_deinit), merge __cleanup(options_deinit);
	VECTOR(char *) words __vector = {};

	for (struct cursor *line = &in.part[0]; cursor_left(line); cursor_string(line))
		vector_push(&words, part_text(*line));
	if (succeeded(options_parse(&plain, (int)words.count, words.items)))
		check(&plain);
	if (succeeded(options_parse_for(COMMAND_MERGE, &merge, (int)words.count, words.items))) {
		check(&merge);
		gather(&merge, in.part[1]);
	}
	vector_for_each(word, &words)
		free(*word);
	return 0;
}
