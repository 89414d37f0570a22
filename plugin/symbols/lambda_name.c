// SPDX-License-Identifier: GPL-2.0-only
#include <dwarf.h>

#include <profgen/base/path.h>
#include <profgen/symbols/demangle.h>
#include <profgen/symbols/lambda_name.h>

#define MAX_ORIGINS 8

static Dwarf_Die declaration_of(Dwarf_Die die)
{
	Dwarf_Attribute attribute;

	for (int i = 0; i < MAX_ORIGINS && (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
					    dwarf_attr(&die, DW_AT_specification, &attribute));
	     i++)
		dwarf_formref_die(&attribute, &die);
	return die;
}

static void add_scope(struct buffer *name, Dwarf_Die *die, struct lambda *lambda,
		      struct string_pool *strings)
{
	const char *own = dwarf_diename(die);

	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		/* A mangled name has the namespaces and classes in it. */
		own = die_function_name(die) ?: "?";
		if (has_prefix(own, "_Z"))
			name->bytes.count = 0;
		buffer_printf(name, "%s::", demangle(strings, own));
		break;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
		if (!own || *own == '<' || has_prefix(own, "__lambda")) {
			lambda->line = die_number(*die, DW_AT_decl_line);
			buffer_printf(name, "{lambda at %u:%u}::", lambda->line,
				      die_number(*die, DW_AT_decl_column));
			break;
		}
		__attribute__((fallthrough));
	case DW_TAG_namespace:
		buffer_printf(name, "%s::", own ?: "(anonymous namespace)");
		break;
	default:
		break;
	}
}

const struct lambda *lambda_find(lambda_table *lambdas, const struct scope *scope,
				 struct string_pool *strings)
{
	if (!has_prefix(scope->name, "operator()"))
		return NULL;

	Dwarf_Die declaration = declaration_of(scope->die), *scopes __free = NULL;
	struct lambda *lambda = table_get(lambdas, &declaration.addr);
	struct buffer name __buffer = {};

	if (lambda->name)
		return lambda;
	for (int i = dwarf_getscopes_die(&declaration, &scopes); --i > 0;)
		add_scope(&name, &scopes[i], lambda, strings);
	buffer_add_string(&name, scope->name);
	lambda->name = string_pool_add(strings, buffer_text(&name));
	return lambda;
}
