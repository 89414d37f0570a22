// SPDX-License-Identifier: GPL-2.0-only
/* A byte that chooses a profile, and then what --unsymbolized-profile reads. */
#include <profgen/address/raw_reader.h>
#include <profgen/formats/format.h>
#include <profgen/models/compiler_model.h>

#include "program.h"

#define READ "--up=" INPUT_PATH " "

static const char *const profiles[] = {
	READ "--format=text",
	READ "--format=extbinary --csspgo-preinliner=0 --gen-cs-nested-profile=0",
	READ "--format=text --use-dwarf-correlation",
	READ "--format=extbinary --use-dwarf-correlation --csspgo-preinliner=0 --trim-cold-profile",
	READ "--gcc-version=12 --format=gcc",
	READ "--gcc-version=16 --format=gcc",
};

static bool rewrite(struct cursor text, struct buffer *out)
{
	struct compiler_profile read = { .raw_base = program()->image.base };

	input_set(text);

	bool sound = succeeded(raw_text_read(INPUT_PATH, read.raw_base, &read.raw, &read.contexts,
					     &read.source.strings)) &&
		     !raw_profile_is_empty(&read.raw);

	require(!sound || succeeded(unsymbolized_format.write(&read, out)));
	raw_model.deinit(&read);
	return sound;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size);
	const char *profile = choose(&in, profiles);
	struct buffer out __buffer = {}, once __buffer = {}, twice __buffer = {};

	if (!rewrite(in, &once))
		return 0;
	program_profile(profile, &(struct counts){}, &out);
	require(rewrite(contents_of(&once), &twice));
	return 0;
}
