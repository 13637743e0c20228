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
};

struct symtab {
	VEC(struct elf_symbol) symbols;
	string_vec string_tables;
};

/* Takes only functions that state their size: the extent of any other would be a guess. */
void symtab_load(struct symtab *symtab, const struct elf *elf);
void symtab_free(struct symtab *symtab);
/* The innermost function that holds @address, or NULL. */
const char *symtab_find(const struct symtab *symtab, u64 address);

/* Orders the names of one function, the one that people call it by first. */
int symbol_compare_aliases(const char *a, const char *b);

#endif
