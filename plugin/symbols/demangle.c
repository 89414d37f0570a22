// SPDX-License-Identifier: GPL-2.0-only
#include <demangle.h>
#include <setjmp.h>

/* libiberty has its own. */
#undef ARRAY_SIZE

#include <profgen/base/buffer.h>
#include <profgen/base/path.h>
#include <profgen/symbols/demangle.h>

/* libiberty works on the stack, in proportion to the name. Its own limit is below real names. */
#define MAX_MANGLED 16384
/* A short name can refer to its own parts, and so grow without bound. */
#define MAX_DEMANGLED 262144

struct demangling {
	struct buffer text;
	jmp_buf too_long;
};

static void add_piece(const char *piece, size_t size, void *argument)
{
	struct demangling *demangling = argument;

	buffer_add(&demangling->text, piece, size);
	if (demangling->text.bytes.count > MAX_DEMANGLED)
		longjmp(demangling->too_long, 1);
}

/* The forms without callbacks would call exit() themselves when memory runs out. */
static bool try_demangle(struct demangling *demangling, const char *name)
{
	if (setjmp(demangling->too_long))
		return false;
	/* Old Rust names are valid C++ names too, so Rust goes first. */
	if (rust_demangle_callback(name, DMGL_NO_OPTS, add_piece, demangling))
		return true;
	demangling->text.bytes.count = 0;
	return cplus_demangle_v3_callback(name, DMGL_NO_RECURSE_LIMIT, add_piece, demangling);
}

const char *demangle(struct string_pool *strings, const char *name)
{
	struct demangling demangling = {};
	bool mangled =
		(has_prefix(name, "_Z") || has_prefix(name, "_R")) && strlen(name) <= MAX_MANGLED;

	if (mangled && try_demangle(&demangling, name) && demangling.text.bytes.count)
		name = buffer_text(&demangling.text);
	name = string_pool_add(strings, name);
	buffer_deinit(&demangling.text);
	return name;
}

const char *demangle_base_variant(struct string_pool *strings, const char *name)
{
	if ((!strstr(name, "C4") || is_gnu_v3_mangled_ctor(name) != gnu_v3_unified_ctor) &&
	    (!strstr(name, "D4") || is_gnu_v3_mangled_dtor(name) != gnu_v3_unified_dtor))
		return name;

	char *variant __free = memory_strdup(name);

	/* Other parts of the name may have a 4 too. */
	for (char *digit = variant; (digit = strchr(digit, '4')); *digit++ = '4') {
		*digit = '2';
		if (is_gnu_v3_mangled_ctor(variant) == gnu_v3_base_object_ctor ||
		    is_gnu_v3_mangled_dtor(variant) == gnu_v3_base_object_dtor)
			return string_pool_add(strings, variant);
	}
	return name;
}
