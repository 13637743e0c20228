/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/go_names.h: names, lines and inlined functions from the tables of Go's runtime.
 *
 * Every Go binary has them, however it was stripped. They come before its symbols and its DWARF, so
 * that a function has one name whichever copy is at hand: the one that Go's tracebacks print.
 */
#ifndef SYMBOL_GO_NAMES_H
#define SYMBOL_GO_NAMES_H

#include "symbol/dwarf.h"

struct go_names;

/*
 * Puts the Go functions of @object, which it borrows suspended, in @symtab in place of their symbols. Returns
 * NULL if there are none, or @object is NULL.
 */
struct go_names *go_names_load(struct object *object, struct symtab *symtab);
/* Takes NULL. */
void go_names_free(struct go_names *names);

/* Fills @scopes, which is empty, unless @address is in no Go function. Takes NULL. */
bool go_names_scopes(struct go_names *names, u64 address, struct dwarf_scopes *scopes);

#endif
