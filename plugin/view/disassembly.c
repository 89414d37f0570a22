// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/base/child.h>
#include <profgen/base/path.h>
#include <profgen/view/disassembly.h>

static void add_line(struct disassembly *disassembly, char *line)
{
	char *rest;
	u64 address = strtoull(line, &rest, 16);

	if (rest == line || *rest != ':' || !strchr(" \t", rest[1]) || strstr(rest, "file format"))
		return;
	rest += strspn(rest, ": \t");
	for (char *tab = rest; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	vector_push(&disassembly->instructions, (struct listed_instruction){ address, rest });
}

struct error *disassembly_init(struct disassembly *disassembly, const char *objdump,
			       const struct image *image, u64 start, u64 end)
{
	char *from __free = path_format("--start-address=%#" PRIx64, start);
	char *to __free = path_format("--stop-address=%#" PRIx64, end);
	char *path __free = path_format("%s%s", *image->executable->path == '/' ? "" : "./",
					image->executable->path);
	/* With that variable set, objdump would ask the network for debug files. */
	const char *arguments[] = { "env", "DEBUGINFOD_URLS=",	 "LC_ALL=C", objdump, "-d",
				    "-C",  "--no-show-raw-insn", from,	     to,      path,
				    NULL };
	bool ran = child_capture((char *const *)arguments, &disassembly->output);

	buffer_text(&disassembly->output);
	for (char *rest = disassembly->output.bytes.items, *line; (line = strsep(&rest, "\n"));)
		add_line(disassembly, line);
	if (ran && disassembly->instructions.count)
		return NULL;
	return error_failure(
		"%s cannot disassemble %s; install binutils, or name one for that architecture, as with --objdump=llvm-objdump",
		objdump, image->executable->path);
}

void disassembly_deinit(struct disassembly *disassembly)
{
	vector_deinit(&disassembly->instructions);
	buffer_deinit(&disassembly->output);
}
