/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/code_folding.h: tells functions that were folded into one, for having the same code, from the
 * names of a single function.
 *
 * A symbol table shows both alike, so this goes by how aliases are named and bound, and by whether
 * the file's linker can fold.
 */
#ifndef SYMBOL_CODE_FOLDING_H
#define SYMBOL_CODE_FOLDING_H

#include "elf/symtab.h"

struct folding_clues {
	bool linker_folds; /* lld, gold and mold can, and GNU ld cannot */
	bool has_versions;
};

struct folding_clues folding_read_clues(const struct elf *elf);

/*
 * Fills @others, as far as @max, with a symbol for each function that was folded with the last of
 * @aliases. Returns how many it has filled in.
 */
size_t folding_list_others(struct alias_run aliases, struct folding_clues clues,
			   const struct elf_symbol **others, size_t max);

#endif
