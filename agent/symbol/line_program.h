/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/line_program.h: reads a unit's part of .debug_line, one sequence at a time.
 *
 * A linker leaves the sequences of discarded code in, at addresses that live code may have. libdw
 * sorts all rows by address, after which nothing says which are which.
 */
#ifndef SYMBOL_LINE_PROGRAM_H
#define SYMBOL_LINE_PROGRAM_H

#include "base/vec.h"

/* Linkers move discarded code to address 0 or, in range lists, 1. */
#define DISCARDED_BELOW 2

struct line_range {
	u64 start;
	u64 end;
	u32 file; /* an index in the unit's table */
	u32 line;
};

typedef VEC(struct line_range) line_range_vec;

/* Appends the lines of live code, from the program that @data begins with, up to any damage. */
void line_program_read(const u8 *data, size_t bytes, bool big_endian, line_range_vec *ranges);

#endif
