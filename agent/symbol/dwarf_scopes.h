/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/dwarf_scopes.h: the functions and lines at an address, from libdw. */
#ifndef SYMBOL_DWARF_SCOPES_H
#define SYMBOL_DWARF_SCOPES_H

#include <elfutils/libdw.h>

#include "symbol/dwarf.h"
#include "symbol/split_files.h"

struct scope_index;

/* Borrows its arguments. */
struct scope_index *scope_index_new(Dwarf *dwarf, struct split_files *split_files);
void scope_index_free(struct scope_index *index);
/* Appends nothing if no compilation unit holds @address. */
void scope_index_find(struct scope_index *index, u64 address, struct dwarf_scopes *scopes);

#endif
