/* SPDX-License-Identifier: GPL-2.0 */
/* elf/symtab.h: the functions in a binary's symbol tables, by address. */
#ifndef ELF_SYMTAB_H
#define ELF_SYMTAB_H

#include "elf/elf.h"

struct elf_symbol {
	u64 start;
	u64 end;
	u64 furthest_end; /* of this symbol and all before it */
	const char *name;
	bool local;
	bool last_resort;
	bool thumb;
};

/* A mapping symbol of ARM or arm64, which says what the bytes from here on are. */
struct elf_mark {
	u64 address;
	char kind; /* 'a' ARM, 't' Thumb, 'x' arm64 or 'd' data */
};

struct symtab {
	VEC(struct elf_symbol) symbols;
	VEC(struct elf_mark) marks;
	string_vec string_tables;
};

/* Takes only functions that state their size: the extent of any other would be a guess. */
void symtab_load(struct symtab *symtab, const struct elf *elf);
/* Of a relocatable file, whose addresses count from the start of @section. NULL takes all. */
void symtab_load_section(struct symtab *symtab, const struct elf *elf,
			 const struct elf_section *section);
/* Takes every label in code, to be read as kallsyms does: each reaches as far as the next. */
void symtab_load_labels(struct symtab *symtab, const struct elf *elf,
			const struct elf_section *section);
void symtab_free(struct symtab *symtab);
/* The innermost function that holds @address, or NULL. */
const char *symtab_find(const struct symtab *symtab, u64 address);
const struct elf_symbol *symtab_symbol(const struct symtab *symtab, u64 address);
/* The last mapping symbol at or before @address, or NULL. */
const struct elf_mark *symtab_mark(const struct symtab *symtab, u64 address);

/* Copies the name. Call one of the next two before searching again. */
void symtab_add(struct symtab *symtab, struct elf_symbol symbol);
void symtab_sort(struct symtab *symtab);
/* Also cuts each symbol off where the next begins. */
void symtab_sort_labels(struct symtab *symtab);

/* Orders the names of one function, the one that people call it by first. */
int symbol_compare_aliases(const char *a, const char *b);

#endif
