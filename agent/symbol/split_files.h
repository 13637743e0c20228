/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/split_files.h: finds the .dwo and .dwp files of one binary, and keeps them open. */
#ifndef SYMBOL_SPLIT_FILES_H
#define SYMBOL_SPLIT_FILES_H

#include "base/error.h"
#include "symbol/binary_copies.h"
#include "symbol/split_unit.h"

/* Set the first three, which it borrows, and zero the rest. */
struct split_files {
	const struct copies *copies;
	struct inventory *inventory;
	struct warnings *warnings;
	bool has_sought_packages;
	bool has_warned;
	VEC(Elf *) packages;
	VEC(Elf *) singles;
};

/* Returns the rest of a unit, to be closed before @files is freed; or NULL, with a warning. */
struct split_unit *split_files_find(struct split_files *files, Dwarf_Die *skeleton);
void split_files_free(struct split_files *files);

#endif
