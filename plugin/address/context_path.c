// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/address/context_path.h>

void context_path_copy(context_path *path, const context_path *original)
{
	vector_reserve(path, original->count);
	path->count = original->count;
	if (path->count)
		memcpy(path->items, original->items, path->count * sizeof(*path->items));
}

static bool same_frame(const struct context_frame *a, const struct context_frame *b)
{
	return a->name == b->name && a->address == b->address;
}

/* A quick test: any repeat of @size frames includes an index that is a multiple of @size. */
static bool may_repeat(const context_path *path, size_t size)
{
	for (size_t at = size; at < path->count; at += size)
		if (same_frame(&path->items[at], &path->items[at - size]))
			return true;
	return false;
}

static void collapse_repeats(context_path *path, size_t size)
{
	struct context_frame *frames = path->items;
	size_t kept = size, matched = 0;

	for (size_t at = size; at < path->count; at++) {
		matched = same_frame(&frames[at], &frames[kept - size]) ? matched + 1 : 0;
		frames[kept++] = frames[at];
		if (matched == size) {
			kept -= size;
			matched = 0;
		}
	}
	path->count = kept;
}

void context_path_shorten(context_path *callers, struct context_limits limits)
{
	size_t depth = min(limits.depth, (u64)MAX_CONTEXT_DEPTH);

	for (size_t size = 1; size <= limits.repeat && size <= callers->count / 2; size++)
		if (may_repeat(callers, size))
			collapse_repeats(callers, size);
	if (callers->count <= depth)
		return;
	memmove(callers->items, callers->items + callers->count - depth,
		depth * sizeof(*callers->items));
	callers->count = depth;
}

int context_path_order(const context_path *a, const context_path *b)
{
	for (size_t i = 0; i < a->count && i < b->count; i++) {
		const struct context_frame *left = &a->items[i], *right = &b->items[i];
		int order = left->name == right->name ? 0 : strcmp(left->name, right->name);

		if (order || (order = location_order(left->location, right->location)))
			return order;
	}
	return compare(a->count, b->count);
}

void context_path_print(const context_path *path, u64 base, struct buffer *out)
{
	vector_for_each(frame, path) {
		if (frame != path->items)
			buffer_add_string(out, " @ ");
		if (!frame->name) {
			buffer_printf(out, "0x%" PRIx64, frame->address - base);
			continue;
		}
		buffer_add_printable(out, frame->name);
		if (frame == vector_last(path))
			break;
		buffer_printf(out, ":%u", frame->location.offset);
		if (frame->location.discriminator)
			buffer_printf(out, ".%u", frame->location.discriminator);
	}
}
