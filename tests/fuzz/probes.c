// SPDX-License-Identifier: GPL-2.0-only
/* Parts: a byte that chooses a profile, .pseudo_probe_desc, and .pseudo_probe. */
#include "program.h"

static const char *const profiles[] = {
	"--up=flat.raw --format=text",
	"--up=contexts.raw --format=extbinary",
	"--up=contexts.raw --format=text --csspgo-preinliner=0 --gen-cs-nested-profile=0",
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct parts in __parts = parts_split(data, size);
	struct buffer out __buffer = {};

	program_replace(".pseudo_probe_desc", in.part[1]);
	program_replace(".pseudo_probe", in.part[2]);
	program_profile(choose(&in.part[0], profiles), &(struct counts){}, &out);
	return 0;
}
