// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <fcntl.h>
#include <string.h>

#include "base/search.h"
#include "base/text.h"
#include "elf/dynamic.h"
#include "elf/symtab.h"

/* Symbols may share a name's bytes, so their names together can be far longer than the file. */
#define MAX_NAME_REUSE 16

struct load {
	struct symtab *symtab;
	const struct elf *elf;
	const struct elf_section *only;
	bool labels;
	bool sizeless;
	u32 unit; /* of the local symbols that follow */
};

static bool is_mark(const struct elf *elf, const char *name)
{
	return (elf->machine == EM_ARM || elf->machine == EM_AARCH64) && name[0] == '$' &&
	       name[1] && strchr("atxd", name[1]) && (!name[2] || name[2] == '.');
}

/* What the linker has made local, or compiled itself, comes under no name or an object file's. */
static void begin_unit(struct load *load, const char *file)
{
	load->unit = 0;
	if (!*file || *file == '<' || text_ends_with(file, ".o"))
		return;
	vec_push(&load->symtab->files, text_basename(file));
	load->unit = load->symtab->files.len;
}

/* The linker puts these around a section, and a stripped file may export them. */
static bool is_section_bound(const char *name)
{
	return text_starts_with(name, "__start_") || text_starts_with(name, "__stop_");
}

static void add_sizeless(struct symtab *symtab, struct elf_symbol symbol,
			 const struct elf_section *section, bool is_function)
{
	symbol.sizeless = true;
	symbol.last_resort = !is_function;
	symbol.end = section ? section->address + section->bytes : U64_MAX;
	if (!is_function && (symbol.local || is_section_bound(symbol.name)))
		vec_push(&symtab->labels, symbol.start);
	else if (symbol.end > symbol.start && (!section || symbol.start >= section->address))
		vec_push(&symtab->symbols, symbol);
}

static void add_symbol(struct load *load, const u8 *at, const char *name)
{
	const struct elf *elf = load->elf;
	u64 index = elf_field(elf, at, Sym, st_shndx), size = elf_field(elf, at, Sym, st_size);
	const struct elf_section *section = elf_section_at(elf, index);
	u8 info = elf_field(elf, at, Sym, st_info), type = ELF32_ST_TYPE(info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	bool in_code = section && section->flags & SHF_EXECINSTR;
	struct elf_symbol symbol = {
		.start = elf_field(elf, at, Sym, st_value),
		.name = name,
		.section = elf->type == ET_REL ? index : 0,
		.local = ELF32_ST_BIND(info) == STB_LOCAL,
		.weak = ELF32_ST_BIND(info) == STB_WEAK,
	};

	if (type == STT_FILE)
		begin_unit(load, name);
	/* Some linkers list hidden symbols after the last unit's own. */
	if (symbol.local && ELF32_ST_VISIBILITY(elf_field(elf, at, Sym, st_other)) == STV_DEFAULT)
		symbol.unit = load->unit;
	if (index == SHN_UNDEF || (load->only && section != load->only) || !*name)
		return;
	if (is_mark(elf, name)) {
		if (in_code)
			vec_push(&load->symtab->marks, (struct elf_mark){ symbol.start, name[1] });
		return;
	}
	if (!is_function &&
	    !(in_code && (type == STT_NOTYPE || (load->labels && type == STT_OBJECT))))
		return;
	/* Every kernel module has these aliases, which say less than its own names. */
	symbol.last_resort = !strcmp(name, "init_module") || !strcmp(name, "cleanup_module");
	if (elf->machine == EM_ARM && is_function) {
		symbol.thumb = symbol.start & 1;
		symbol.start &= ~1ULL;
	}
	symbol.end = symbol.start + size;
	if (load->labels && !size && in_code && name[0] != '.')
		symbol.end = section->address + section->bytes;
	load->symtab->has_statics |= is_function && symbol.local;
	if (symbol.end > symbol.start)
		vec_push(&load->symtab->symbols, symbol);
	else if (load->sizeless && !size && (in_code || !elf->sections.len))
		add_sizeless(load->symtab, symbol, section, is_function);
}

/* "memcpy@@GLIBC_2.14". A name that shares these bytes shares their end too, so it can be cut. */
static const char *without_version(char *name)
{
	/* The linker names its veneers after a whole such name: "__puts@@GLIBC_2.4_from_thumb". */
	if (!strstr(name, "_from_") && !strstr(name, "_veneer"))
		*strchrnul(name, '@') = '\0';
	return name;
}

static bool names_are_in_proportion(const struct elf *elf, const u8 *symbols, u64 symbols_bytes,
				    const char *strings, u64 strings_bytes)
{
	u64 allowed = MAX_NAME_REUSE * (symbols_bytes + strings_bytes), used = 0;
	size_t size = elf_sizeof(elf, Sym);

	for (u64 at = 0; at + size <= symbols_bytes && used <= allowed; at += size)
		used += strlen(strings +
			       MIN(elf_field(elf, symbols + at, Sym, st_name), strings_bytes));
	return used <= allowed;
}

static void load_symbols(struct load *load, const struct elf_section *table,
			 const struct elf_section *names)
{
	const struct elf *elf = load->elf;
	size_t size = elf_sizeof(elf, Sym);
	char *strings;
	u8 *symbols;
	bool sound;

	strings = elf_read_section(elf, names);
	if (!strings)
		return;
	vec_push(&load->symtab->string_tables, strings);

	load->unit = 0;
	symbols = elf_read_section(elf, table);
	sound = symbols &&
		names_are_in_proportion(elf, symbols, table->bytes, strings, names->bytes);
	for (u64 at = 0; sound && at + size <= table->bytes; at += size) {
		u64 name = elf_field(elf, symbols + at, Sym, st_name);

		if (name < names->bytes)
			add_symbol(load, symbols + at, without_version(strings + name));
	}
	free(symbols);
}

static void load_table(struct load *load, u32 type)
{
	const struct elf_section *table = NULL;

	vec_for_each(section, &load->elf->sections)
		if (section->type == type)
			table = section;
	if (table)
		load_symbols(load, table, elf_section_at(load->elf, table->link));
}

/* It is empty unless all of @range lies in the file's part of one segment. */
static struct elf_section section_for(const struct elf *elf, struct address_range range)
{
	vec_for_each(segment, &elf->segments)
		if (segment->type == PT_LOAD && segment->address <= range.start &&
		    range.start < range.end && range.end - segment->address <= segment->file_bytes)
			return (struct elf_section){
				.offset = segment->offset + range.start - segment->address,
				.bytes = range.end - range.start,
			};
	return (struct elf_section){};
}

/* For a file that sstrip has left without section headers. */
static void load_exports(struct load *load)
{
	int fd = fcntl(load->elf->fd, F_DUPFD_CLOEXEC, 0);
	struct code *code = fd < 0 ? NULL : code_open(fd);
	struct elf_section table, names;
	u64 strings;

	if (!code)
		return;
	strings = dynamic_value(code, DT_STRTAB);
	table = section_for(load->elf, dynamic_symbols(code));
	names = section_for(load->elf, (struct address_range){
					       strings, strings + dynamic_value(code, DT_STRSZ) });
	code_close(code);
	if (table.bytes && names.bytes)
		load_symbols(load, &table, &names);
}

bool symbol_ends_code(const char *name)
{
	return *name == '_' && (!strcmp(name, "_etext") || !strcmp(name, "_einittext") ||
				text_ends_with(name, "text_end"));
}

int symbol_compare_aliases(const char *a, const char *b)
{
	return COMPARE(strspn(a, "_"), strspn(b, "_")) ?:
		       COMPARE(strlen(a), strlen(b))   ?:
							 strcmp(a, b);
}

/* The search goes backwards, so of two that start together the better comes last. */
static int compare_symbols(const void *left, const void *right)
{
	const struct elf_symbol *a = left, *b = right;

	return COMPARE(a->start, b->start)		       ?:
		       COMPARE(b->end, a->end)		       ?:
		       COMPARE(b->last_resort, a->last_resort) ?:
		       COMPARE(b->local, a->local)	       ?:
		       symbol_compare_aliases(b->name, a->name);
}

/* Data that ends where it begins gives way to the code there. */
static int compare_marks(const void *left, const void *right)
{
	const struct elf_mark *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->kind != 'd', b->kind != 'd');
}

void symtab_sort(struct symtab *symtab)
{
	u64 furthest_end = 0;

	vec_sort(&symtab->marks, compare_marks);
	vec_sort(&symtab->symbols, compare_symbols);
	vec_for_each(symbol, &symtab->symbols) {
		furthest_end = MAX(furthest_end, symbol->end);
		symbol->furthest_end = furthest_end;
	}
}

void symtab_sort_labels(struct symtab *symtab)
{
	struct elf_symbol *symbols = symtab->symbols.at;
	u64 next = U64_MAX;
	size_t kept = 0;

	symtab_sort(symtab);
	for (size_t i = symtab->symbols.len; i--;) {
		symbols[i].end = MIN(symbols[i].end, next);
		if (i && symbols[i - 1].start < symbols[i].start)
			next = symbols[i].start;
	}
	vec_for_each(symbol, &symtab->symbols)
		if (!symbol_ends_code(symbol->name))
			symbols[kept++] = *symbol;
	symtab->symbols.len = kept;
	symtab_sort(symtab);
}

static void load_functions(struct load *load)
{
	*load->symtab = (struct symtab){};
	load_table(load, SHT_SYMTAB);
	load_table(load, SHT_DYNSYM);
	if (!load->elf->sections.len)
		load_exports(load);
	symtab_sort(load->symtab);
}

void symtab_load_section(struct symtab *symtab, const struct elf *elf,
			 const struct elf_section *section)
{
	load_functions(&(struct load){ symtab, elf, .only = section });
}

/* One that lies in a function with a size is only a place in that, or at its start an alias. */
static void confine_sizeless(struct symtab *symtab)
{
	struct elf_symbol *symbols = symtab->symbols.at;
	size_t len = symtab->symbols.len, kept = 0;
	u64 covered_to = 0;

	for (size_t first = 0, next; first < len; first = next) {
		u64 start = symbols[first].start, sized_end = 0;

		for (next = first; next < len && symbols[next].start == start; next++)
			if (!symbols[next].sizeless)
				sized_end = MAX(sized_end, symbols[next].end);
		for (size_t i = first; i < next; i++) {
			struct elf_symbol symbol = symbols[i];

			if (symbol.sizeless && sized_end) {
				symbol.end = sized_end;
				symbol.last_resort = true;
				symbol.sizeless = false;
			} else if (symbol.sizeless && next < len) {
				symbol.end = MIN(symbol.end, symbols[next].start);
			}
			if (!symbol.sizeless || start >= covered_to)
				symbols[kept++] = symbol;
		}
		covered_to = MAX(covered_to, sized_end);
	}
	symtab->symbols.len = kept;
}

static int compare_labels(const void *left, const void *right)
{
	return COMPARE(*(const u64 *)left, *(const u64 *)right);
}

void symtab_load_with_sizeless(struct symtab *symtab, const struct elf *elf)
{
	load_functions(&(struct load){ symtab, elf, .sizeless = true });
	confine_sizeless(symtab);
	symtab_sort(symtab);
	vec_sort(&symtab->labels, compare_labels);
}

void symtab_load(struct symtab *symtab, const struct elf *elf)
{
	symtab_load_section(symtab, elf, NULL);
}

void symtab_load_labels(struct symtab *symtab, const struct elf *elf,
			const struct elf_section *section)
{
	*symtab = (struct symtab){};
	load_table(&(struct load){ symtab, elf, section, .labels = true }, SHT_SYMTAB);
	symtab_sort_labels(symtab);
}

void symtab_add(struct symtab *symtab, struct elf_symbol symbol)
{
	vec_push(&symtab->string_tables, mem_strdup(symbol.name));
	symbol.name = *vec_last(&symtab->string_tables);
	vec_push(&symtab->symbols, symbol);
}

void symtab_free(struct symtab *symtab)
{
	vec_free(&symtab->symbols);
	vec_free(&symtab->marks);
	vec_free(&symtab->labels);
	vec_free(&symtab->files);
	string_vec_free(&symtab->string_tables);
}

const struct elf_symbol *symtab_symbol(const struct symtab *symtab, u64 address)
{
	const struct elf_symbol *symbols = symtab->symbols.at;
	size_t i = vec_count_up_to(&symtab->symbols, start, address);

	while (i-- && symbols[i].furthest_end > address)
		if (symbols[i].end > address)
			return &symbols[i];
	return NULL;
}

const char *symtab_find(const struct symtab *symtab, u64 address)
{
	const struct elf_symbol *symbol = symtab_symbol(symtab, address);

	return symbol ? symbol->name : NULL;
}

struct alias_run symtab_aliases(const struct symtab *symtab, const struct elf_symbol *symbol)
{
	const struct elf_symbol *symbols = symtab->symbols.at;
	size_t end = vec_count_up_to(&symtab->symbols, start, symbol->start), first;

	while (end && symbols[end - 1].start == symbol->start && &symbols[end - 1] != symbol)
		end--;
	if (!end || &symbols[end - 1] != symbol)
		return (struct alias_run){};
	first = end;
	while (first && symbols[first - 1].start == symbol->start &&
	       symbols[first - 1].end == symbol->end)
		first--;
	return (struct alias_run){ symbols + first, symbols + end };
}

void symtab_set_end(struct symtab *symtab, const struct elf_symbol *symbol, u64 end)
{
	struct elf_symbol *symbols = symtab->symbols.at;
	size_t i = vec_count_up_to(&symtab->symbols, start, symbol->start);

	while (i-- && symbols[i].start == symbol->start) {
		if (symbols[i].sizeless)
			symbols[i].end = MIN(symbols[i].end, end);
		symbols[i].sizeless = false;
	}
}

u64 symtab_next_label(const struct symtab *symtab, u64 address)
{
	size_t count = search_array(symtab->labels.at, symtab->labels.len, sizeof(u64), 0, address);

	return count < symtab->labels.len ? symtab->labels.at[count] : U64_MAX;
}

const char *symtab_file(const struct symtab *symtab, u32 unit)
{
	return unit ? symtab->files.at[unit - 1] : NULL;
}

const struct elf_mark *symtab_mark(const struct symtab *symtab, u64 address)
{
	const struct elf_mark *marks = symtab->marks.at;
	size_t count = vec_count_up_to(&symtab->marks, address, address);

	return count ? &marks[count - 1] : NULL;
}
