/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/split_unit.h: a unit that -gsplit-dwarf has left in a .dwo file, or dwp has packed.
 *
 * Its addresses stay in the binary, with its lines and a skeleton of it. libdw joins the two only
 * where it finds the file by itself, so here it reads the entries alone.
 */
#ifndef SYMBOL_SPLIT_UNIT_H
#define SYMBOL_SPLIT_UNIT_H

#include "elf/code.h"
#include "symbol/dwarf_file.h"

typedef VEC(struct address_range) address_range_vec;

struct split_unit {
	struct dwarf_view view;
	Dwarf_Die die;
	Dwarf_Half version;
	u8 address_bytes;
	u8 offset_bytes;
	u64 base; /* that ranges count from */
	struct cursor info;
	struct cursor addresses;
	struct cursor ranges;
};

/* The name of the .dwo file that has the rest of a unit, or NULL if it is no skeleton. */
const char *split_unit_file_name(Dwarf_Die *skeleton);

/* Returns NULL unless @file, a .dwo or .dwp that outlasts it, has the rest of that very unit. */
struct split_unit *split_unit_open(Dwarf_Die *skeleton, Elf *file);
/* Takes NULL. */
void split_unit_close(struct split_unit *unit);

/* Appends the code that one of its entries describes. */
void split_unit_ranges(const struct split_unit *unit, Dwarf_Die *die, address_range_vec *ranges);

#endif
