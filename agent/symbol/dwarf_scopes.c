// SPDX-License-Identifier: GPL-2.0
#include <dwarf.h>
#include <gelf.h>
#include <string.h>

#include "symbol/dwarf_scopes.h"
#include "symbol/line_program.h"

#define MAX_NESTING 256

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
	line_range_vec lines;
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

static void add_spans(span_vec *spans, Dwarf_Die *die, u32 unit)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start >= DISCARDED_BELOW && start < end)
			vec_push(spans, (struct span){ start, end, *die, unit });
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
	vec_for_each(unit, &index->units) {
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
			add_spans(&unit->functions, &die, unit->functions.len);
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

/* With link-time optimisation or dwz the definition is in another unit, which has its own files. */
static void find_definition(Dwarf_Die *die, struct dwarf_scope *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word file;
	Dwarf_Die cu;
	int line;

	if (dwarf_hasattr_integrate(die, DW_AT_external) || dwarf_decl_line(die, &line) ||
	    dwarf_formudata(dwarf_attr_integrate(die, DW_AT_decl_file, &attribute), &file) ||
	    !dwarf_cu_die(attribute.cu, &cu, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&cu, &files, NULL))
		return;
	scope->own_file = dwarf_filesrc(files, file, NULL, NULL);
	scope->own_line = line;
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
	find_definition(function, &here);
	vec_push(&scopes->chain, here);
}

/* libdw has unpacked it, if it was compressed. */
static Elf_Data *line_section(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header) ?
					   elf_strptr(elf, names, header.sh_name) :
					   NULL;

		if (name && (!strcmp(name, ".debug_line") || !strcmp(name, ".zdebug_line")))
			return elf_getdata(section, NULL);
	}
	return NULL;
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
	Elf_Data *data = line_section(elf);

	if (data && data->d_buf && offset < data->d_size)
		line_program_read((u8 *)data->d_buf + offset, data->d_size - offset,
				  elf_getident(elf, NULL)[EI_DATA] == ELFDATA2MSB, &unit->lines);
	vec_sort(&unit->lines, compare_lines);
}

static void find_line(const struct unit *unit, Dwarf_Files *files, u64 address,
		      struct dwarf_scope *scope)
{
	const struct line_range *range = NULL;

	if (unit->lines.len)
		range = bsearch(&address, unit->lines.at, unit->lines.len, sizeof(*range),
				compare_line_address);
	if (range) {
		scope->file = dwarf_filesrc(files, range->file, NULL, NULL);
		scope->line = range->line;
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
		read_lines(unit, &cu->die);
	}
	here.folder = string_of(&cu->die, DW_AT_comp_dir);
	dwarf_getsrcfiles(&cu->die, &files, NULL);
	find_line(unit, files, address, &here);

	function = find_span(&unit->functions, address);
	if (!function) {
		vec_push(&scopes->chain, here);
		return;
	}
	add_scopes(scopes, &function->die, address, files, here, 0);
	scopes->start = function->start;
	scopes->end = function->end;
}
