// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include <profgen/models/compiler_model.h>

static void write_location(struct buffer *out, struct location location, size_t depth)
{
	buffer_add_repeated(out, ' ', depth);
	buffer_add_decimal(out, location.offset);
	if (location.discriminator) {
		buffer_add_string(out, ".");
		buffer_add_decimal(out, location.discriminator);
	}
	buffer_add_string(out, ": ");
}

/* LLVM's reader tells the kinds of line apart by how they start. */
static void write_name(struct buffer *out, const char *name, u64 count)
{
	if (*name && strchr(" #![0123456789", *name))
		buffer_printf(out, "\\x%02x", *name++);
	buffer_add_printable(out, name);
	buffer_add_string(out, ":");
	buffer_add_decimal(out, count);
}

static void write_metadata(struct buffer *out, const char *name, u64 value, size_t depth)
{
	buffer_add_repeated(out, ' ', depth);
	buffer_printf(out, "!%s: %" PRIu64 "\n", name, value);
}

static void write_body(struct buffer *out, const struct instance *instance, bool by_probes,
		       size_t depth)
{
	vector_for_each(line, &instance->lines) {
		write_location(out, line->location, depth);
		buffer_add_decimal(out, line->count);
		vector_for_each(target, &line->targets) {
			buffer_add_string(out, " ");
			write_name(out, target->name, target->count);
		}
		buffer_add_string(out, "\n");
	}
	vector_for_each(inlined, &instance->inlined) {
		write_location(out, (*inlined)->call_site, depth);
		write_name(out, (*inlined)->name, (*inlined)->total);
		buffer_add_string(out, "\n");
		write_body(out, *inlined, by_probes, depth + 1);
	}
	if (by_probes)
		write_metadata(out, "CFGChecksum", instance->checksum, depth);
	if (instance->attributes)
		write_metadata(out, "Attributes", instance->attributes, depth);
}

static struct error *write_text(const void *data, struct buffer *out)
{
	const struct compiler_profile *profile = data;

	vector_for_each(function, &profile->source.functions) {
		if (profile->source.bracketed) {
			buffer_add_string(out, "[");
			context_path_print(&(*function)->context, 0, out);
			buffer_printf(out, "]:%" PRIu64, (*function)->total);
		} else {
			write_name(out, (*function)->name, (*function)->total);
		}
		buffer_printf(out, ":%" PRIu64 "\n", (*function)->head);
		write_body(out, *function, profile->source.by_probes, 1);
	}
	return NULL;
}

const struct format text_format = {
	.name = "text",
	.model = &source_model,
	.write = write_text,
	.suffix = ".prof",
};
