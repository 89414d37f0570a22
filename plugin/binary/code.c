// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/base/path.h>
#include <profgen/base/task.h>
#include <profgen/binary/code.h>
#include <profgen/binary/kernel_image.h>

#define BATCH_SPANS 1024

static bool take_byte(const u8 *bytes __unused, size_t size __unused, struct instruction *insn)
{
	insn->size = 1;
	return true;
}

static instruction_decoder *decoder_for(const struct elf_file *file)
{
	switch (file->header.e_machine) {
	case EM_X86_64:
		return x86_64_decode;
	case EM_386:
		return i386_decode;
	case EM_AARCH64:
		return aarch64_decode;
	default:
		return take_byte;
	}
}

static void add_span(struct code *code, u64 start, u64 section_end)
{
	if (code->spans.count) {
		struct code_span *last = vector_last(&code->spans);

		if (last->start >= start)
			return;
		last->end = min(last->end, start);
	}
	vector_push(&code->spans, (struct code_span){ .start = start, .end = section_end });
}

/* Functions that lost their symbols must not pass for the end of the one before. */
static void add_unnamed(struct code *code, struct frame_starts *starts, u64 from, u64 to,
			u64 section_end)
{
	if (from < to && !code->image->symbols.complete)
		add_span(code, from, section_end);
	for (; from < to && (from = frame_start_from(starts, from)) < to; from++)
		add_span(code, from, section_end);
}

static void add_section(struct code *code, const struct code_section *section,
			struct frame_starts *starts)
{
	const struct symbol_table *table = &code->image->symbols;
	u64 end = section->address + section->size;
	/* The end of what the symbols so far cover. A label runs on to the next symbol. */
	u64 named = table->complete || has_prefix(section->name, ".plt") ? end : section->address;
	u64 sized = 0;

	if (!strcmp(section->name, ".plt"))
		return;
	vector_for_each_match(symbol, &table->symbols,
			      compare_to_range(symbol->address, section->address, end)) {
		add_unnamed(code, starts, named, symbol->address, end);
		add_span(code, symbol->address, end);
		sized = max(sized, saturating_add(symbol->address, symbol->size));
		named = sized > symbol->address ? sized : end;
	}
	add_unnamed(code, starts, named, end, end);
}

static u64 span_start(const void *span)
{
	return ((const struct code_span *)span)->start;
}

void code_init(struct code *code, const struct image *image)
{
	struct frame_starts starts = image->frame_starts;

	*code = (struct code){ .image = image, .decode = decoder_for(image->executable) };
	vector_for_each(section, &image->sections)
		add_section(code, section, &starts);
	address_hints_init(&code->hints, &code->spans, span_start);
}

bool code_is_decodable(const struct code *code)
{
	return code->decode != take_byte;
}

struct error *code_check_decodable(const struct code *code)
{
	const struct elf_file *file = code->image->executable;

	if (code_is_decodable(code))
		return NULL;
	return error_failure(
		"cannot decode the instructions of %s (ELF machine %d), as an execution profile needs; "
		"only x86 and AArch64 are decoded. --leading-ip-only and the views work without that",
		file->path, file->header.e_machine);
}

void code_deinit(struct code *code)
{
	vector_deinit(&code->spans);
	address_hints_deinit(&code->hints);
	vector_deinit(&code->scratch);
	arena_deinit(&code->arena);
}

bool code_decode(const struct code *code, u64 address, struct instruction *insn)
{
	const struct code_section *section = image_section(code->image, address);

	*insn = (struct instruction){ .address = address, .size = 1 };
	if (!section || symbol_table_is_data(&code->image->symbols, section->address, address))
		return false;

	u64 offset = address - section->address;

	return code->decode(section->bytes + offset, section->size - offset, insn);
}

/* llvm-profgen lets a range run through an indirect jump or a trap, and so do we. */
static bool is_barrier(const struct instruction *insn)
{
	return instruction_is_call(insn) || insn->kind == INSN_JUMP || insn->kind == INSN_RETURN;
}

static void list_barriers(struct code *code, struct code_span *span)
{
	size_t most = 0;

	vector_for_each(insn, span)
		most += is_barrier(insn);
	span->barriers.items = arena_allocate(&code->arena, most * sizeof(u64));
	span->barriers.count = 0;
	vector_for_each(insn, span)
		if (is_barrier(insn) && !kernel_image_patches(code->image, insn->address))
			span->barriers.items[span->barriers.count++] = insn->address;
}

/* Any thread may call this. */
static void decode_span(const struct code *code, const struct code_span *span,
			instruction_vector *decoded)
{
	/* A copy, as its neighbours in memory are other threads'. */
	instruction_vector list = *decoded;
	struct instruction insn;

	list.count = 0;
	for (u64 at = span->start; at < span->end; at += insn.size)
		if (code_decode(code, at, &insn))
			vector_push(&list, insn);
	*decoded = list;
}

static void keep_span(struct code *code, struct code_span *span, const instruction_vector *decoded)
{
	size_t size = decoded->count * sizeof(*span->items);

	span->items = arena_allocate(&code->arena, size);
	if (size)
		memcpy(span->items, decoded->items, size);
	span->count = decoded->count;
	list_barriers(code, span);
}

/* The first span that ends after @address and starts before @end; or NULL. */
static struct code_span *find_span(const struct code *code, u64 address, u64 end)
{
	size_t index = vector_bisect_near(&code->spans, address_hint(&code->hints, address), item,
					  item->end <= address);

	return index < code->spans.count && code->spans.items[index].start < end ?
		       &code->spans.items[index] :
		       NULL;
}

/* The spans that are decoded together. They are few, so that their copies take little memory. */
struct span_batch {
	const struct code *code;
	size_t count;
	struct code_span *spans[BATCH_SPANS];
	instruction_vector decoded[BATCH_SPANS];
};

static void decode_in_batch(void *argument, size_t index)
{
	struct span_batch *batch = argument;

	decode_span(batch->code, batch->spans[index], &batch->decoded[index]);
}

static void decode_batch(struct code *code, struct span_batch *batch)
{
	tasks_for_each(batch->count, decode_in_batch, batch);
	for (size_t i = 0; i < batch->count; i++) {
		keep_span(code, batch->spans[i], &batch->decoded[i]);
		vector_deinit(&batch->decoded[i]);
	}
	batch->count = 0;
}

void code_decode_around(struct code *code, const u64_vector *addresses)
{
	struct span_batch batch = { .code = code };

	vector_for_each(address, addresses) {
		struct code_span *span = find_span(code, *address, *address + 1);

		if (!span || span->items || (batch.count && span == batch.spans[batch.count - 1]))
			continue;
		batch.spans[batch.count++] = span;
		if (batch.count == BATCH_SPANS)
			decode_batch(code, &batch);
	}
	decode_batch(code, &batch);
}

/* As find_span(), but decoded. */
static const struct code_span *span_from(struct code *code, u64 address, u64 end)
{
	struct code_span *span = code->recent;

	if (span && address >= span->start && address < span->end)
		return span;
	if (!(span = find_span(code, address, end)))
		return NULL;
	if (!span->items) {
		decode_span(code, span, &code->scratch);
		keep_span(code, span, &code->scratch);
	}
	code->recent = span;
	return span;
}

const struct code_span *code_span_at(struct code *code, u64 address)
{
	return span_from(code, address, address + 1);
}

/* As if all its instructions were of one length. */
static size_t likely_index(const struct code_span *span, u64 address)
{
	return address > span->start ?
		       (address - span->start) * span->count / (span->end - span->start) :
		       0;
}

const struct instruction *code_first(struct code *code, u64 start, u64 end)
{
	for (const struct code_span *span; start < end && (span = span_from(code, start, end));
	     start = span->end) {
		size_t index = vector_bisect_near(span, likely_index(span, start), insn,
						  insn->address < start);

		if (index < span->count)
			return span->items[index].address < end ? &span->items[index] : NULL;
	}
	return NULL;
}

const struct instruction *code_at(struct code *code, u64 address)
{
	return code_first(code, address, address + 1);
}

const struct instruction *code_next(struct code *code, const struct instruction *insn, u64 end)
{
	const struct code_span *span = code_span_at(code, insn->address);

	if (!span)
		return NULL;
	if (insn + 1 == span->items + span->count)
		return code_first(code, span->end, end);
	return insn[1].address < end ? insn + 1 : NULL;
}

const struct instruction *code_previous(struct code *code, const struct instruction *insn)
{
	const struct code_span *span = code_span_at(code, insn->address);

	if (span && insn > span->items)
		return insn - 1;
	span = span ? code_span_at(code, span->start - 1) : NULL;
	return span && span->count ? &span->items[span->count - 1] : NULL;
}

u64 code_run_limit(struct code *code, u64 start, u64 end)
{
	for (const struct code_span *span; start < end && (span = span_from(code, start, end));
	     start = span->end) {
		size_t index = vector_bisect(&span->barriers, address, *address < start);

		if (index < span->barriers.count)
			return min(span->barriers.items[index], end);
	}
	return end;
}
