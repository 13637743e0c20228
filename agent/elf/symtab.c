// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <string.h>

#include "elf/symtab.h"

static void add_symbol(struct symtab *symtab, const struct elf *elf, const u8 *at,
		       const char *strings, u64 strings_bytes)
{
	u64 name = elf_field(elf, at, Sym, st_name), size = elf_field(elf, at, Sym, st_size);
	u8 info = elf_field(elf, at, Sym, st_info);
	struct elf_symbol symbol = {
		.start = elf_field(elf, at, Sym, st_value),
		.local = ELF32_ST_BIND(info) == STB_LOCAL,
	};

	if ((ELF32_ST_TYPE(info) != STT_FUNC && ELF32_ST_TYPE(info) != STT_GNU_IFUNC) || !size ||
	    elf_field(elf, at, Sym, st_shndx) == SHN_UNDEF || name >= strings_bytes ||
	    !strings[name])
		return;
	if (elf->machine == EM_ARM)
		symbol.start &= ~1ULL; /* the Thumb bit */
	symbol.end = symbol.start + size;
	symbol.name = strings + name;
	vec_push(&symtab->symbols, symbol);
}

static void load_table(struct symtab *symtab, const struct elf *elf, u32 type)
{
	const struct elf_section *table = NULL, *names;
	size_t size = elf_sizeof(elf, Sym);
	char *strings;
	u8 *symbols;

	vec_for_each(section, &elf->sections)
		if (section->type == type)
			table = section;
	if (!table || table->link >= elf->sections.len)
		return;
	names = &elf->sections.at[table->link];
	strings = elf_read(elf, names->offset, names->bytes);
	if (!strings)
		return;
	vec_push(&symtab->string_tables, strings);

	symbols = elf_read(elf, table->offset, table->bytes);
	for (u64 at = 0; symbols && at + size <= table->bytes; at += size)
		add_symbol(symtab, elf, symbols + at, strings, names->bytes);
	free(symbols);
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

	return COMPARE(a->start, b->start)	   ?:
		       COMPARE(b->end, a->end)	   ?:
		       COMPARE(b->local, a->local) ?:
						     symbol_compare_aliases(b->name, a->name);
}

void symtab_load(struct symtab *symtab, const struct elf *elf)
{
	u64 furthest_end = 0;

	*symtab = (struct symtab){};
	load_table(symtab, elf, SHT_SYMTAB);
	load_table(symtab, elf, SHT_DYNSYM);
	vec_sort(&symtab->symbols, compare_symbols);
	vec_for_each(symbol, &symtab->symbols) {
		furthest_end = MAX(furthest_end, symbol->end);
		symbol->furthest_end = furthest_end;
	}
}

void symtab_free(struct symtab *symtab)
{
	vec_free(&symtab->symbols);
	string_vec_free(&symtab->string_tables);
}

const char *symtab_find(const struct symtab *symtab, u64 address)
{
	const struct elf_symbol *symbols = symtab->symbols.at;
	size_t low = 0, high = symtab->symbols.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	while (low-- && symbols[low].furthest_end > address)
		if (symbols[low].end > address)
			return symbols[low].name;
	return NULL;
}
