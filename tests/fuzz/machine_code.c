// SPDX-License-Identifier: GPL-2.0-only
/* A byte that chooses the architecture, and then one function at ADDRESS, with its jump tables. */
#include <profgen/binary/flow_graph.h>
#include <profgen/binary/operands.h>

#include "fuzz.h"

#define ADDRESS 0x10000

struct file {
	Elf64_Ehdr header;
	Elf64_Phdr segment;
};

static const u16 machines[] = { EM_X86_64, EM_AARCH64, EM_386 };

static void check(const struct flow_graph *graph)
{
	vector_for_each(block, &graph->blocks)
		require(flow_graph_block_at(graph, block_last(block)->address) ==
			block - graph->blocks.items);
	vector_for_each(edge, &graph->edges)
		require(edge->from < graph->blocks.count && edge->to < graph->blocks.count);
}

static void analyse(const struct image *image)
{
	struct code code __cleanup(code_deinit);
	struct flow_graph graph __cleanup(flow_graph_deinit);

	code_init(&code, image);
	flow_graph_init(&graph, &code, &(u64_vector){ &(u64){ ADDRESS }, 1, 1 }, NULL);
	check(&graph);
	vector_for_each(block, &graph.blocks)
		for (u32 i = 0; i < block->count; i++)
			operands_of(&code, &block->first[i]);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size);
	struct file file = {
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			      EV_CURRENT },
			    .e_machine = choose(&in, machines),
			    .e_phoff = offsetof(struct file, segment),
			    .e_phentsize = sizeof(file.segment),
			    .e_phnum = 1 },
		.segment = { PT_LOAD, .p_offset = sizeof(file), .p_vaddr = ADDRESS },
	};
	struct code_section text = { ".text", ADDRESS, cursor_left(&in), in.at };
	struct buffer bytes __buffer = {};

	file.segment.p_filesz = text.size;
	buffer_add(&bytes, &file, sizeof(file));
	buffer_add(&bytes, text.bytes, text.size);
	elf_version(EV_CURRENT);

	struct elf_file executable = { .elf = elf_memory(bytes.bytes.items, bytes.bytes.count),
				       .header = file.header };

	require(executable.elf);
	analyse(&(struct image){ .executable = &executable, .sections = { &text, 1, 1 } });
	elf_end(executable.elf);
	return 0;
}
