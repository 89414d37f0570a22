// SPDX-License-Identifier: GPL-2.0-only
#include <profgen/format.h>

static const struct format formats[] = {
	{ "extbinary", MODEL_SOURCE, true, llvm_extbinary_write },
	{ "text", MODEL_SOURCE, false, llvm_text_write },
};

const struct format format_unsymbolized = { "unsymbolized", MODEL_RAW, false, raw_text_write };

struct error *format_named(const char *name, const struct format **result)
{
	struct buffer names __buffer = {};

	array_for_each(format, formats) {
		if (!strcmp(format->name, name)) {
			*result = format;
			return NULL;
		}
		buffer_printf(&names, "%s%s", format == formats ? "" : ", ", format->name);
	}
	return error_usage("there is no format '%s'; choose from %s", name, buffer_text(&names));
}

const struct format *format_for_output(const char *path __unused)
{
	return &formats[0];
}
