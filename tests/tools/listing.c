// SPDX-License-Identifier: GPL-2.0-only
/*
 * Prints what the plugin makes of a binary's code, to be compared with a disassembler:
 * "insn ADDRESS KIND WORK TARGET" for each instruction, and "case JUMP TARGET" for jump tables.
 */
#include <inttypes.h>
#include <stdio.h>

#include <profgen/base/message.h>
#include <profgen/symbols/loaded_binary.h>

#include "../../plugin/binary/jump_table.h"

static void list_span(const struct code *code, const struct code_span *span)
{
	span_vector spans __vector = {};
	jump_vector jumps __vector = {};

	vector_push(&spans, span);
	jump_tables_read(code->image, &spans, &jumps);
	vector_for_each(insn, span)
		printf("insn %" PRIx64 " %d %d %" PRIx64 "\n", insn->address, insn->kind,
		       insn->work, instruction_target(insn));
	vector_for_each(jump, &jumps)
		printf("case %" PRIx64 " %" PRIx64 "\n", jump->from, jump->to);
}

static struct error *list(const char *path)
{
	const string_vector debug_dirs = {};
	struct elf_file *file;
	struct binary *binary = NULL;
	struct code *code;
	struct error *err = elf_file_open(path, &file)				    ?:
				    binary_create(file, NULL, &debug_dirs, &binary) ?:
				    binary_code(binary, &code);

	for (size_t i = 0; !err && i < code->spans.count; i++)
		list_span(code, code_span_at(code, code->spans.items[i].start));
	binary_destroy(binary);
	return err;
}

int main(int argc, char **argv)
{
	return message_error(argc == 2 ? list(argv[1]) : error_usage("usage: listing BINARY"));
}
