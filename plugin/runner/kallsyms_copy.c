// SPDX-License-Identifier: GPL-2.0-only
#include <sys/mman.h>

#include <profgen/base/file_contents.h>
#include <profgen/base/path.h>

#include "kallsyms_copy.h"

#define OPTION "--kallsyms="
#define MAX_SIZE (256 << 20)

static struct error *copy_lines(const char *name, const char *text, struct buffer *out)
{
	bool has_symbol = false, has_address = false;

	for (text += byte_order_mark_length(text); *(text += strspn(text, " \t\r\n"));) {
		size_t digits = strspn(text, "0123456789abcdefABCDEF");
		size_t length = strcspn(text, "\r\n");

		while (strchr(" \t", text[length - 1]))
			length--;
		if (digits && length > digits + 3 && text[digits] == ' ' &&
		    text[digits + 2] == ' ') {
			has_symbol = true;
			/* Absolute symbols keep their values where addresses are hidden. */
			has_address |=
				strspn(text, "0") < digits && !strchr("aA", text[digits + 1]);
			buffer_add(out, text, length);
			buffer_add_string(out, "\n");
		}
		text += length;
	}
	if (!has_symbol)
		return error_failure(
			"%s lists no symbols; give --kallsyms a copy of /proc/kallsyms, as plain text",
			name);
	if (!has_address)
		return error_failure(
			"every address in %s is 0, so it names nothing; copy /proc/kallsyms again as root, with kernel.kptr_restrict below 2",
			name);
	return buffer_finish(out);
}

struct error *kallsyms_copy(const struct options *options, int *fd, char **option)
{
	const char *given = options_for_perf(options, OPTION);

	if (!given)
		return NULL;

	const char *name = given + strlen(OPTION);
	struct buffer text __buffer = {};
	struct buffer out __buffer = { .has_sink = true,
				       .sink = *fd = memfd_create("kallsyms", MFD_CLOEXEC) };
	char *path __free = *fd < 0 ? NULL : path_of_descriptor(*fd);

	if (!path)
		return error_failure("cannot keep a copy of %s: %m", name);
	*option = path_format(OPTION "%s", path);
	return file_contents_read(name, MAX_SIZE, &text) ?:
							   copy_lines(name, buffer_text(&text), &out);
}
