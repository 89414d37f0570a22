// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <strings.h>

#include <profgen/counts/event_name.h>

/* From perf-list(1). */
static const char modifier_letters[] = "pukhIGHPSDWebRX";

static bool is_modifiers(const char *start, const char *end)
{
	return start + strspn(start, modifier_letters) >= end;
}

static void add_modifiers(struct event_name *parts, const char *start, const char *end)
{
	for (; start < end; start++) {
		if (*start == 'p')
			parts->precision++;
		else
			parts->modifiers |=
				1ULL << (strchr(modifier_letters, *start) - modifier_letters);
	}
}

/* Takes the modifiers that follow the last @mark, if that is what they are; returns the new end. */
static const char *strip_modifiers(struct event_name *parts, const char *end, char mark)
{
	const char *at = memrchr(parts->base, mark, end - parts->base);

	if (!at || !is_modifiers(at + 1, end))
		return end;
	add_modifiers(parts, at + 1, end);
	return at;
}

/* How the kernel's drivers start the names of PMUs that belong to one kind of core. */
static bool names_core(const char *name)
{
	static const char *const starts[] = { "cpu_core/", "cpu_atom/", "cpu_lowpower/", "armv",
					      "apple_" };

	array_for_each(start, starts)
		if (!strncasecmp(name, *start, strlen(*start)))
			return true;
	return false;
}

struct event_name event_name_split(const char *name)
{
	struct event_name parts = { .core = name, .base = name };
	const char *slash = strchr(name, '/');

	if (slash && names_core(name))
		parts.core_length = slash - name;
	if (slash && (parts.core_length || !strncasecmp(name, "cpu/", strlen("cpu/"))))
		parts.base = slash + 1;

	const char *end = parts.base + strlen(parts.base);

	end = strip_modifiers(&parts, end, ':');
	end = strip_modifiers(&parts, end, '/');
	end = strip_modifiers(&parts, end, ':');
	parts.base_length = end - parts.base;
	return parts;
}

static bool same_modifiers(const struct event_name *a, const struct event_name *b)
{
	return a->modifiers == b->modifiers && a->precision == b->precision;
}

static bool is_core(const struct event_name *name, const char *core, size_t length)
{
	return name->core_length == length && !strncasecmp(name->core, core, length);
}

static bool starts_base(const struct event_name *start, const struct event_name *whole)
{
	return start->base_length <= whole->base_length &&
	       !strncasecmp(start->base, whole->base, start->base_length);
}

bool event_name_fits(const char *typed, const char *recorded)
{
	struct event_name a = event_name_split(typed), b = event_name_split(recorded);

	if (b.core_length && is_core(&b, typed, strlen(typed)))
		return true;
	if (!starts_base(&a, &b) || (a.core_length && !is_core(&b, a.core, a.core_length)))
		return false;
	/* Terms, as in page-faults/period=1/, may be left out too. */
	if (a.base_length < b.base_length && b.base[a.base_length] != '/' &&
	    b.base[a.base_length] != ',')
		return false;
	return (!a.modifiers && !a.precision) || same_modifiers(&a, &b);
}

bool event_name_halves(const char *first, const char *second)
{
	struct event_name a = event_name_split(first), b = event_name_split(second);

	return a.core_length && b.core_length && !is_core(&b, a.core, a.core_length) &&
	       a.base_length == b.base_length && starts_base(&a, &b) && same_modifiers(&a, &b);
}
