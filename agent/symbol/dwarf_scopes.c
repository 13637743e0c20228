// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <string.h>

#include "symbol/dwarf_scopes.h"
#include "symbol/line_program.h"

#define MAX_NESTING 256
#define MAX_ORIGINS 16

struct span {
	u64 start;
	u64 end;
	Dwarf_Die die;
	u32 unit;
};

typedef VEC(struct span) span_vec;

struct unit {
	bool indexed;
	struct split_unit *split; /* which has the functions, if the binary has only a skeleton */
	Dwarf_Files *files;
	span_vec functions;
	line_range_vec lines;
};

/* .debug_aranges is optional, and libdw's own search for scopes walks a whole unit each time. */
struct scope_index {
	span_vec spans;
	VEC(struct unit) units;
	struct split_files *split_files;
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

/* @split is the unit that @die is from, or NULL if it is from the binary. */
static void add_spans(span_vec *spans, const struct split_unit *split, Dwarf_Die *die, u32 unit)
{
	address_range_vec ranges = {};
	Dwarf_Addr base, start, end;

	if (split)
		split_unit_ranges(split, die, &ranges);
	for (ptrdiff_t at = 0; !split && (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		vec_push(&ranges, (struct address_range){ start, end });
	vec_for_each(range, &ranges)
		if (range->start >= DISCARDED_BELOW && range->start < range->end)
			vec_push(spans, (struct span){ range->start, range->end, *die, unit });
	vec_free(&ranges);
}

static bool has_address(const struct unit *unit, Dwarf_Die *die, u64 address)
{
	address_range_vec ranges = {};
	bool found = false;

	if (!unit->split)
		return dwarf_haspc(die, address) > 0;
	split_unit_ranges(unit->split, die, &ranges);
	vec_for_each(range, &ranges)
		found |= range->start <= address && address < range->end;
	vec_free(&ranges);
	return found;
}

struct scope_index *scope_index_new(Dwarf *dwarf, struct split_files *split_files)
{
	struct scope_index *index = mem_new(struct scope_index);
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;

	index->split_files = split_files;
	while (!dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &die, NULL)) {
		add_spans(&index->spans, NULL, &die, index->units.len);
		vec_push(&index->units, (struct unit){});
	}
	sort_spans(&index->spans);
	return index;
}

void scope_index_free(struct scope_index *index)
{
	vec_for_each(unit, &index->units) {
		split_unit_close(unit->split);
		vec_free(&unit->functions);
		vec_free(&unit->lines);
	}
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
		if (dwarf_tag(&die) == DW_TAG_subprogram)
			add_spans(&unit->functions, unit->split, &die, unit->functions.len);
		if (depth < MAX_NESTING)
			index_functions(unit, &die, depth + 1);
	}
}

/* As dwarf_attr_integrate(), which looks in the wrong file for what DWARF 5 refers to in dwz's. */
static Dwarf_Attribute *inherited(Dwarf_Die *die, unsigned int name, Dwarf_Attribute *attribute)
{
	Dwarf_Die origin = *die;

	for (int i = 0; i < MAX_ORIGINS; i++) {
		if (dwarf_attr(&origin, name, attribute))
			return attribute;
		if (!dwarf_attr(&origin, DW_AT_abstract_origin, attribute) &&
		    !dwarf_attr(&origin, DW_AT_specification, attribute))
			break;
		if (attribute->form == DW_FORM_ref_sup4)
			attribute->form = DW_FORM_GNU_ref_alt;
		if (attribute->form == DW_FORM_ref_sup8 || !dwarf_formref_die(attribute, &origin))
			break;
	}
	return NULL;
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(inherited(die, name, &attribute));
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

/* With link-time optimisation or dwz a definition is in another unit, which has its own files. */
static Dwarf_Files *files_for(const struct unit *unit, const Dwarf_Attribute *attribute)
{
	Dwarf_Files *files;
	Dwarf_Die cu;

	if (unit->split)
		return unit->files;
	if (!dwarf_cu_die(attribute->cu, &cu, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&cu, &files, NULL))
		return NULL;
	return files;
}

static void find_definition(const struct unit *unit, Dwarf_Die *die, struct dwarf_scope *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Word file, line;

	if (inherited(die, DW_AT_external, &attribute) ||
	    dwarf_formudata(inherited(die, DW_AT_decl_line, &attribute), &line) ||
	    dwarf_formudata(inherited(die, DW_AT_decl_file, &attribute), &file))
		return;
	scope->own_file = dwarf_filesrc(files_for(unit, &attribute), file, NULL, NULL);
	scope->own_line = line;
}

/* Finds the function that is inlined directly into @parent at @address. */
static bool find_inlined(const struct unit *unit, Dwarf_Die *parent, u64 address, Dwarf_Die *found,
			 int depth)
{
	Dwarf_Die die;

	for_each_child(&die, parent)
	{
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine && has_address(unit, &die, address)) {
			*found = die;
			return true;
		}
		/* A block's own ranges may be absent, or leave out what is inlined into it. */
		if (tag == DW_TAG_lexical_block && depth < MAX_NESTING &&
		    find_inlined(unit, &die, address, found, depth + 1))
			return true;
	}
	return false;
}

/* @here is the innermost scope but for its name. Each caller's line is that of its call. */
static void add_scopes(struct dwarf_scopes *scopes, const struct unit *unit, Dwarf_Die *function,
		       u64 address, struct dwarf_scope here, int depth)
{
	Dwarf_Die inlined;

	if (depth < MAX_NESTING && find_inlined(unit, function, address, &inlined, 0)) {
		add_scopes(scopes, unit, &inlined, address, here, depth + 1);
		here.file = dwarf_filesrc(
			unit->files, number_of(&inlined, DW_AT_call_file, SIZE_MAX), NULL, NULL);
		here.line = number_of(&inlined, DW_AT_call_line, 0);
	}
	here.function = function_name(function);
	find_definition(unit, function, &here);
	vec_push(&scopes->chain, here);
}

static int compare_lines(const void *left, const void *right)
{
	const struct line_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

static int compare_line_address(const void *key, const void *item)
{
	const struct line_range *range = item;
	u64 address = *(const u64 *)key;

	return address < range->start ? -1 : address >= range->end;
}

static void read_lines(struct unit *unit, Dwarf_Die *cu)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(cu->cu));
	Dwarf_Word offset = number_of(cu, DW_AT_stmt_list, U64_MAX);
	struct cursor program = cursor_after(dwarf_file_section(elf, ".debug_line"), offset);

	if (cursor_bytes(program))
		line_program_read(program.at, cursor_bytes(program), program.big_endian,
				  &unit->lines);
	vec_sort(&unit->lines, compare_lines);
}

static void find_line(const struct unit *unit, u64 address, struct dwarf_scope *scope)
{
	const struct line_range *range = NULL;

	if (unit->lines.len)
		range = bsearch(&address, unit->lines.at, unit->lines.len, sizeof(*range),
				compare_line_address);
	if (range) {
		scope->file = dwarf_filesrc(unit->files, range->file, NULL, NULL);
		scope->line = range->line;
	}
}

/* dwarf_getsrcfiles() gives a skeleton of DWARF 4 that has children the files of the first unit. */
static void read_files(struct unit *unit, Dwarf_Die *cu)
{
	Dwarf_CU *hint = NULL;
	Dwarf_Off next;

	if (!split_unit_file_name(cu))
		dwarf_getsrcfiles(cu, &unit->files, NULL);
	else
		dwarf_next_lines(dwarf_cu_getdwarf(cu->cu), number_of(cu, DW_AT_stmt_list, U64_MAX),
				 &next, &hint, &unit->files, NULL, NULL, NULL);
}

static void index_unit(struct scope_index *index, struct unit *unit, Dwarf_Die *cu)
{
	unit->indexed = true;
	if (split_unit_file_name(cu))
		unit->split = split_files_find(index->split_files, cu);
	index_functions(unit, unit->split ? &unit->split->die : cu, 0);
	sort_spans(&unit->functions);
	read_files(unit, cu);
	read_lines(unit, cu);
}

void scope_index_find(struct scope_index *index, u64 address, struct dwarf_scopes *scopes)
{
	struct span *cu = find_span(&index->spans, address), *function;
	struct dwarf_scope here = {};
	struct unit *unit;

	if (!cu)
		return;
	unit = &index->units.at[cu->unit];
	if (!unit->indexed)
		index_unit(index, unit, &cu->die);
	here.folder = string_of(&cu->die, DW_AT_comp_dir);
	find_line(unit, address, &here);

	function = find_span(&unit->functions, address);
	if (!function) {
		vec_push(&scopes->chain, here);
		return;
	}
	add_scopes(scopes, unit, &function->die, address, here, 0);
	scopes->start = function->start;
	scopes->end = function->end;
}
