/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/dwarf.h: what elfutils adds. In a build without it, &feature_dwarf is NULL. */
#ifndef SYMBOL_DWARF_H
#define SYMBOL_DWARF_H

#include "base/error.h"
#include "elf/symtab.h"
#include "symbol/binary_copies.h"

/* The strings last until the DWARF is closed. */
struct dwarf_scope {
	const char *function; /* NULL if unknown, as may be the others */
	const char *file;
	const char *folder; /* where a relative @file lies */
	u32 line;
	const char *own_file; /* these two say where a static function is defined */
	u32 own_line;
};

struct dwarf_scopes {
	VEC(struct dwarf_scope) chain; /* innermost first */
	u64 start; /* of the piece of the last, real function that holds the address */
	u64 end;
};

/* All but @shared must last until the DWARF is closed. */
struct dwarf_request {
	const struct copies *copies; /* whose DWARF is to be read */
	const struct object *shared; /* NULL, or the file that dwz moved common parts to */
	const char *section; /* that addresses count from, in a relocatable file */
	struct inventory *inventory; /* these two are for split DWARF */
	struct warnings *warnings;
};

struct dwarf;

/* Objects are passed open, and may be suspended afterwards. */
struct dwarf_ops {
	/* Returns NULL if the DWARF cannot be read. */
	struct dwarf *(*open)(const struct dwarf_request *request);
	void (*close)(struct dwarf *dwarf);
	/* Appends at least one scope to @scopes, which is empty. */
	void (*find)(struct dwarf *dwarf, u64 address, struct dwarf_scopes *scopes);
	/* Adds the functions of .gnu_debugdata, and sorts @symtab. */
	void (*add_minidebuginfo)(const struct object *object, struct symtab *symtab);
	/* The path, to free(), of a debug file or of the @code from DEBUGINFOD_URLS; or NULL. */
	char *(*fetch)(const char *build_id, bool code);
};

extern const struct dwarf_ops feature_dwarf __attribute__((weak));

#endif
