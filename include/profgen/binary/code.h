/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The instructions of an image, decoded on demand from each symbol to the next, as llvm-profgen
 * does: an address that is not the start of one of them is "external", and so is the PLT.
 *
 * On an architecture with no decoder, each byte stands for a plain instruction. That is enough to
 * place sampled IPs, and for nothing else.
 *
 * Instructions last as long as the struct code.
 */
#ifndef PROFGEN_CODE_H
#define PROFGEN_CODE_H

#include <profgen/base/address_hints.h>
#include <profgen/base/arena.h>
#include <profgen/binary/image.h>
#include <profgen/binary/instruction.h>

/* The code from one symbol to the next, or that of a function whose symbol was stripped. */
struct code_span {
	u64 start, end;
	struct instruction *items; /* NULL until decoded */
	size_t count;
	struct {
		u64 *items;
		size_t count;
	} barriers; /* the addresses that code_run_limit() stops at */
};

/* The code of one function, by address. */
typedef VECTOR(const struct code_span *) span_vector;

struct jump {
	u64 from, to;
};

typedef VECTOR(struct jump) jump_vector;
typedef VECTOR(struct instruction) instruction_vector;

struct code {
	const struct image *image;
	instruction_decoder *decode;
	VECTOR(struct code_span) spans;
	struct address_hints hints; /* for those */
	struct code_span *recent;
	instruction_vector scratch;
	struct arena arena;
};

/* @image must outlive @code. */
void code_init(struct code *code, const struct image *image);
void code_deinit(struct code *code);

/* False, or an error, if the architecture has no decoder. */
bool code_is_decodable(const struct code *code);
__must_check struct error *code_check_decodable(const struct code *code);

/* Decodes whatever is at @address, in a span or not. False if that is no instruction. */
bool code_decode(const struct code *code, u64 address, struct instruction *insn);

/* Decodes, on all spare threads, the spans that hold the sorted @addresses. It only saves time. */
void code_decode_around(struct code *code, const u64_vector *addresses);

/* The decoded span that holds @address, or NULL. */
const struct code_span *code_span_at(struct code *code, u64 address);

/* The instruction that starts at @address, or NULL. */
const struct instruction *code_at(struct code *code, u64 address);

/* The first instruction that starts in [@start, @end), or NULL. */
const struct instruction *code_first(struct code *code, u64 start, u64 end);

/* The instruction after @insn, if it starts before @end; or NULL. */
const struct instruction *code_next(struct code *code, const struct instruction *insn, u64 end);

/* The instruction before @insn, or NULL. */
const struct instruction *code_previous(struct code *code, const struct instruction *insn);

/* The first instruction in [@start, @end) that control cannot run straight past; or @end. */
u64 code_run_limit(struct code *code, u64 start, u64 end);

#define code_for_each(insn, code, start, end)                                     \
	for (const struct instruction *insn = code_first(code, start, end); insn; \
	     insn = code_next(code, insn, end))

#endif
