// SPDX-License-Identifier: GPL-2.0
#include <elf.h>

#include "symbol/relocations.h"

static int compare_relocations(const void *left, const void *right)
{
	const struct relocation *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static void add_table(struct relocations *relocations, const struct elf *elf,
		      const struct elf_section *table, const u8 *symbols, u64 nr_symbols,
		      u64 strings_bytes)
{
	size_t size = table->type == SHT_RELA ? elf_sizeof(elf, Rela) : elf_sizeof(elf, Rel);
	u8 *entries = elf_read_section(elf, table);

	for (u64 at = 0; entries && at + size <= table->bytes; at += size) {
		u64 info = elf_field(elf, entries + at, Rel, r_info), name;
		u64 symbol = elf->is_64 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);

		if (!symbol || symbol >= nr_symbols)
			continue;
		name = elf_field(elf, symbols + symbol * elf_sizeof(elf, Sym), Sym, st_name);
		vec_push(&relocations->list,
			 (struct relocation){ elf_field(elf, entries + at, Rel, r_offset),
					      relocations->strings + MIN(name, strings_bytes) });
	}
	free(entries);
}

void relocations_load(struct relocations *relocations, const struct elf *elf,
		      const struct elf_section *section)
{
	const struct elf_section *symtab = NULL, *names;
	/* Tables may overlap, so each one's fitting in the file does not bound their sum. */
	u64 room = MIN(elf->file_bytes, ELF_MAX_READ_BYTES);
	u8 *symbols;

	*relocations = (struct relocations){};
	vec_for_each(table, &elf->sections)
		if (table->type == (section ? SHT_SYMTAB : SHT_DYNSYM))
			symtab = table;
	names = symtab ? elf_section_at(elf, symtab->link) : NULL;
	if (!names)
		return;
	relocations->strings = elf_read_section(elf, names);
	symbols = elf_read_section(elf, symtab);

	vec_for_each(table, &elf->sections) {
		if (symbols && relocations->strings && table->bytes <= room &&
		    (table->type == SHT_REL || table->type == SHT_RELA) &&
		    elf_section_at(elf, table->link) == symtab &&
		    (!section || elf_section_at(elf, table->info) == section)) {
			room -= table->bytes;
			add_table(relocations, elf, table, symbols,
				  symtab->bytes / elf_sizeof(elf, Sym), names->bytes);
		}
	}
	vec_sort(&relocations->list, compare_relocations);
	free(symbols);
}

void relocations_free(struct relocations *relocations)
{
	vec_free(&relocations->list);
	free(relocations->strings);
}

const char *relocations_find(const struct relocations *relocations, u64 address)
{
	struct relocation key = { .address = address };
	const struct relocation *found = NULL;

	if (relocations->list.len)
		found = bsearch(&key, relocations->list.at, relocations->list.len, sizeof(key),
				compare_relocations);
	return found ? found->name : NULL;
}
