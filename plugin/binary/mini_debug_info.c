// SPDX-License-Identifier: GPL-2.0-only
#include <lzma.h>

#include <profgen/base/message.h>

#include "mini_debug_info.h"

#define MAX_SIZE (256U << 20)
#define STEP (64 << 10)

static bool unpack(struct cursor packed, struct buffer *out)
{
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, MAX_SIZE, 0);
	u8 block[STEP];

	stream.next_in = packed.at;
	stream.avail_in = cursor_left(&packed);
	while (result == LZMA_OK && stream.total_out <= MAX_SIZE) {
		stream.next_out = block;
		stream.avail_out = sizeof(block);
		result = lzma_code(&stream, LZMA_FINISH);
		buffer_add(out, block, sizeof(block) - stream.avail_out);
	}
	lzma_end(&stream);
	if (result == LZMA_MEM_ERROR)
		memory_fail();
	return result == LZMA_STREAM_END;
}

struct elf_file *mini_debug_info_open(const struct elf_file *executable)
{
	Elf_Scn *section = elf_file_section(executable, ".gnu_debugdata");
	struct buffer bytes __buffer = {};
	struct elf_file *file = NULL;

	if (section && unpack(elf_file_contents(executable, section), &bytes)) {
		file = elf_file_from_memory(bytes.bytes.items, bytes.bytes.count);
		bytes = (struct buffer){};
	}
	if (section && !file)
		message_warning(
			"the .gnu_debugdata of %s is corrupt or over %u MiB, so only its exported functions have names; install its debug package",
			executable->path, MAX_SIZE >> 20);
	return file;
}
