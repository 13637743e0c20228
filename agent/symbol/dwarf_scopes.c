// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <string.h>

#include "symbol/dwarf_scopes.h"

#define MAX_NESTING 256
/* Linkers move discarded code to address 0 or, in range lists, 1. */
#define DISCARDED_BELOW 2

struct span {
	u64 start;
	u64 end;
	Dwarf_Die die;
	u32 unit;
};

typedef VEC(struct span) span_vec;

struct unit {
	bool indexed;
	span_vec functions;
	u64 discarded_end; /* below this, rows of discarded code are mixed into the line table */
};

/* .debug_aranges is optional, and libdw's own search for scopes walks a whole unit each time. */
struct scope_index {
	span_vec spans;
	VEC(struct unit) units;
};

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->unit, b->unit);
}

/* Of functions that the linker merged, the first is the one whose code was kept. */
static void sort_spans(span_vec *spans)
{
	size_t kept = 0;

	vec_sort(spans, compare_spans);
	vec_for_each(span, spans) {
		if (kept)
			span->start = MAX(span->start, spans->at[kept - 1].end);
		if (span->start < span->end)
			spans->at[kept++] = *span;
	}
	spans->len = kept;
}

static int compare_address(const void *key, const void *item)
{
	const struct span *span = item;
	u64 address = *(const u64 *)key;

	return address < span->start ? -1 : address >= span->end;
}

static struct span *find_span(const span_vec *spans, u64 address)
{
	return spans->len ? bsearch(&address, spans->at, spans->len, sizeof(*spans->at),
				    compare_address) :
			    NULL;
}

/* Returns where the discarded code of @die seems to end. */
static u64 add_spans(span_vec *spans, Dwarf_Die *die, u32 unit)
{
	Dwarf_Addr base, start, end;
	u64 discarded_end = 0;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start < DISCARDED_BELOW)
			discarded_end = MAX(discarded_end, end);
		else if (start < end)
			vec_push(spans, (struct span){ start, end, *die, unit });
	}
	return discarded_end;
}

struct scope_index *scope_index_new(Dwarf *dwarf)
{
	struct scope_index *index = mem_new(struct scope_index);
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL)) {
		add_spans(&index->spans, &die, index->units.len);
		vec_push(&index->units, (struct unit){});
	}
	sort_spans(&index->spans);
	return index;
}

void scope_index_free(struct scope_index *index)
{
	vec_for_each(unit, &index->units)
		vec_free(&unit->functions);
	vec_free(&index->units);
	vec_free(&index->spans);
	free(index);
}

#define for_each_child(child, parent) \
	for (int done_ = dwarf_child(parent, child); !done_; done_ = dwarf_siblingof(child, child))

static void index_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, parent)
	{
		if (dwarf_tag(&die) == DW_TAG_subprogram) {
			u64 end = add_spans(&unit->functions, &die, unit->functions.len);

			unit->discarded_end = MAX(unit->discarded_end, end);
		}
		if (depth < MAX_NESTING)
			index_functions(unit, &die, depth + 1);
	}
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? otherwise : number;
}

static const char *function_name(Dwarf_Die *die)
{
	return string_of(die, DW_AT_linkage_name)	       ?:
		       string_of(die, DW_AT_MIPS_linkage_name) ?:
								 string_of(die, DW_AT_name);
}

/* Finds the function that is inlined directly into @parent at @address. */
static bool find_inlined(Dwarf_Die *parent, u64 address, Dwarf_Die *found, int depth)
{
	Dwarf_Die die;

	for_each_child(&die, parent)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(&die, address) > 0) {
			*found = die;
			return true;
		}
		/* A block's own ranges may be absent, or leave out what is inlined into it. */
		if (tag == DW_TAG_lexical_block && depth < MAX_NESTING &&
		    find_inlined(&die, address, found, depth + 1))
			return true;
	}
	return false;
}

/* @here is the innermost scope but for its name. Each caller's line is that of its call. */
static void add_scopes(struct dwarf_scopes *scopes, Dwarf_Die *function, u64 address,
		       Dwarf_Files *files, struct dwarf_scope here, int depth)
{
	Dwarf_Die inlined;

	if (depth < MAX_NESTING && find_inlined(function, address, &inlined, 0)) {
		add_scopes(scopes, &inlined, address, files, here, depth + 1);
		here.file = dwarf_filesrc(files, number_of(&inlined, DW_AT_call_file, SIZE_MAX),
					  NULL, NULL);
		here.line = number_of(&inlined, DW_AT_call_line, 0);
	}
	here.function = function_name(function);
	vec_push(&scopes->chain, here);
}

static void find_line(Dwarf_Die *cu, u64 address, struct dwarf_scope *scope)
{
	Dwarf_Line *row = dwarf_getsrc_die(cu, address);
	int line;

	if (row && !dwarf_lineno(row, &line)) {
		scope->file = dwarf_linesrc(row, NULL, NULL);
		scope->line = line;
	}
}

void scope_index_find(struct scope_index *index, u64 address, struct dwarf_scopes *scopes)
{
	struct span *cu = find_span(&index->spans, address), *function;
	struct dwarf_scope here = {};
	Dwarf_Files *files = NULL;
	struct unit *unit;

	if (!cu)
		return;
	unit = &index->units.at[cu->unit];
	if (!unit->indexed) {
		unit->indexed = true;
		index_functions(unit, &cu->die, 0);
		sort_spans(&unit->functions);
	}
	here.folder = string_of(&cu->die, DW_AT_comp_dir);
	if (address > unit->discarded_end)
		find_line(&cu->die, address, &here);

	function = find_span(&unit->functions, address);
	if (!function) {
		vec_push(&scopes->chain, here);
		return;
	}
	dwarf_getsrcfiles(&cu->die, &files, NULL);
	add_scopes(scopes, &function->die, address, files, here, 0);
	scopes->start = function->start;
	scopes->end = function->end;
}
