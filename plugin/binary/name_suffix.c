// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <string.h>

#include <profgen/base/path.h>
#include <profgen/binary/name_suffix.h>

/* Who ignores a suffix. */
enum suffix_reader {
	LLVM = 1 << 0,
	LLVM_COROUTINE = 1 << 1,
	LLVM_SYMBOL = 1 << 2,
	GCC = 1 << 3,
	DIFF = 1 << 4,
};

/* LLVM drops each at most once, and in this order. */
static const struct suffix {
	const char *text;
	bool is_numbered; /* a dot and a number always follow */
	enum suffix_reader readers;
} suffixes[] = {
	{ ".cold", false, LLVM_SYMBOL | GCC | DIFF },
	{ ".warm", false, LLVM_SYMBOL },
	{ ".llvm", true, LLVM | LLVM_SYMBOL | DIFF },
	{ ".part", true, LLVM | LLVM_SYMBOL | GCC | DIFF },
	{ ".isra", true, LLVM_SYMBOL | GCC | DIFF },
	{ ".constprop", true, LLVM_SYMBOL | GCC | DIFF },
	{ ".lto_priv", true, LLVM_SYMBOL | GCC | DIFF },
	{ ".localalias", false, GCC | DIFF },
	{ ".__uniq", true, DIFF },
	{ ".specialized", true, DIFF },
	{ ".resume", false, LLVM_COROUTINE },
	{ ".destroy", false, LLVM_COROUTINE },
	{ ".cleanup", false, LLVM_COROUTINE },
	{ ".noalloc", false, LLVM_COROUTINE },
};

/* Where @suffix starts, if the first @end bytes of @name end in it; else 0. */
static size_t start_of(const struct suffix *suffix, const char *name, size_t end)
{
	size_t size = strlen(suffix->text);

	return end > size && !memcmp(name + end - size, suffix->text, size) ? end - size : 0;
}

static size_t llvm_length(const char *name, enum suffix_reader readers)
{
	size_t length = strlen(name);

	array_for_each(suffix, suffixes) {
		const char *dot = memrchr(name, '.', length);

		if (!dot)
			break;

		size_t end = suffix->is_numbered ? (size_t)(dot - name) : length;

		if (suffix->readers & readers)
			length = start_of(suffix, name, end) ?: length;
	}
	return length;
}

size_t canonical_length(const char *name)
{
	return llvm_length(name, LLVM);
}

size_t unsplit_length(const char *name)
{
	return llvm_length(name, has_prefix(name, "_Z") ? LLVM | LLVM_COROUTINE : LLVM);
}

size_t whole_function_length(const char *name)
{
	return llvm_length(name, LLVM_SYMBOL);
}

/* GCC drops them in any order, each with or without a number. */
static size_t gcc_length(const char *name, size_t length)
{
	size_t end = length;

	while (end && isdigit((unsigned char)name[end - 1]))
		end--;
	end = end && end < length && name[end - 1] == '.' ? end - 1 : length;
	array_for_each(suffix, suffixes)
		if (suffix->readers & GCC && start_of(suffix, name, end))
			return gcc_length(name, start_of(suffix, name, end));
	return length;
}

size_t gcc_lookup_length(const char *name)
{
	return gcc_length(name, strlen(name));
}

size_t lasting_length(const char *name)
{
	/* A Go function may be called main.part, so a numbered suffix needs its dot. */
	for (const char *end = name; *end;) {
		end = strchrnul(end + 1, '.');
		array_for_each(suffix, suffixes)
			if (suffix->readers & DIFF && (*end || !suffix->is_numbered) &&
			    start_of(suffix, name, end - name))
				return start_of(suffix, name, end - name);
	}
	return strlen(name);
}
