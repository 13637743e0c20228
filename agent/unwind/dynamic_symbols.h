/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/dynamic_symbols.h: the functions that a file exports, found without its sections. */
#ifndef UNWIND_DYNAMIC_SYMBOLS_H
#define UNWIND_DYNAMIC_SYMBOLS_H

#include "elf/code.h"

/* The value of a DT_ tag, or 0. */
u64 dynamic_value(struct code *code, u64 tag);

/* Where the table of symbols lies. It is empty if there is none. */
struct address_range dynamic_symbols(struct code *code);
/* Takes the first symbol off @symbols. Returns its value if it is a function here, and else 0. */
u64 dynamic_symbols_next(struct code *code, struct address_range *symbols);

#endif
