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
	u32 unit; /* counts the source files that were linked, from 1; 0 if it is global or unknown */
	u16 section; /* in a relocatable file; else 0 */
	bool local : 1;
	bool last_resort : 1;
	bool thumb : 1;
	bool weak : 1;
	bool verbatim : 1; /* no C compiler has added to its name, as might seem of Go's "main.cold" */
	bool sizeless : 1; /* @end is only where the next function begins, or the section ends */
};

/* The symbols of one piece of code, the best last. */
struct alias_run {
	const struct elf_symbol *first;
	const struct elf_symbol *end;
};

/* Ends the name of the second of three functions that nothing else tells apart: "show#2/3". */
#define NAMESAKE_NUMBER "#%u/%u"

/* A mapping symbol of ARM or arm64, which says what the bytes from here on are. */
struct elf_mark {
	u64 address;
	char kind; /* 'a' ARM, 't' Thumb, 'x' arm64 or 'd' data */
};

struct symtab {
	VEC(struct elf_symbol) symbols;
	VEC(struct elf_mark) marks;
	VEC(u64) labels; /* local ones without a type, which may or may not begin a function */
	bool has_statics; /* so it has not been stripped of local symbols */
	name_vec files; /* of the units */
	string_vec string_tables;
};

/* Takes only functions that state their size: the extent of any other would be a guess. */
void symtab_load(struct symtab *symtab, const struct elf *elf);
/* Takes the others too, for a caller that can find out where they end. */
void symtab_load_with_sizeless(struct symtab *symtab, const struct elf *elf);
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
/* Of a @symbol that symtab_symbol() gave, with itself. It is empty if that was for another table. */
struct alias_run symtab_aliases(const struct symtab *symtab, const struct elf_symbol *symbol);
/* Says where a symbol without a size ends, and so do its aliases. */
void symtab_set_end(struct symtab *symtab, const struct elf_symbol *symbol, u64 end);
/* The first of the @labels after @address, or U64_MAX. */
u64 symtab_next_label(const struct symtab *symtab, u64 address);
/* The name of a unit's source file, without folders; or NULL for unit 0. */
const char *symtab_file(const struct symtab *symtab, u32 unit);
/* The last mapping symbol at or before @address, or NULL. */
const struct elf_mark *symtab_mark(const struct symtab *symtab, u64 address);

/* Copies the name. Call one of the next two before searching again. */
void symtab_add(struct symtab *symtab, struct elf_symbol symbol);
void symtab_sort(struct symtab *symtab);
/* Also cuts each symbol off where the next begins, and drops those that only end code. */
void symtab_sort_labels(struct symtab *symtab);

/* Whether the kernel's linker script puts it after some code. What follows may have no name. */
bool symbol_ends_code(const char *name);
/* Orders the names of one function, the one that people call it by first. */
int symbol_compare_aliases(const char *a, const char *b);

#endif
