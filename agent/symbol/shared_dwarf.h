/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/shared_dwarf.h: the file to which dwz has moved what several binaries' DWARF has in common. */
#ifndef SYMBOL_SHARED_DWARF_H
#define SYMBOL_SHARED_DWARF_H

#include "elf/identity.h"
#include "symbol/binary_copies.h"

/* These take an open file. The path, to free(), of the one that it needs; or NULL. */
char *shared_dwarf_link(const struct elf *elf, char identity[IDENTITY_BYTES]);
/* In the form of DWARF 5 the shared file has a checksum for a build ID. Any other file gives "". */
void shared_dwarf_identity(const struct elf *elf, char identity[IDENTITY_BYTES]);

/* Looks for @shared, whose path and identity are those of the link in @user. */
void shared_dwarf_search(struct copies *shared, const struct object *user,
			 struct inventory *inventory);

#endif
