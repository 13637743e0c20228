/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/relocations.h: which symbol the loader puts at an address. */
#ifndef SYMBOL_RELOCATIONS_H
#define SYMBOL_RELOCATIONS_H

#include "elf/elf.h"

struct relocation {
	u64 address;
	const char *name; /* empty if it refers to a section or to nothing */
};

struct relocations {
	VEC(struct relocation) list;
	char *strings;
};

/* Those for @section of a relocatable file or, with NULL, those for the dynamic loader. */
void relocations_load(struct relocations *relocations, const struct elf *elf,
		      const struct elf_section *section);
void relocations_free(struct relocations *relocations);
/* The symbol's name, or NULL if there is no relocation at @address. */
const char *relocations_find(const struct relocations *relocations, u64 address);

#endif
