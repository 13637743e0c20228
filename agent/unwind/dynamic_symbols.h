/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/dynamic_symbols.h: the functions that a file exports, found without its sections. */
#ifndef UNWIND_DYNAMIC_SYMBOLS_H
#define UNWIND_DYNAMIC_SYMBOLS_H

#include "elf/dynamic.h"

/* Zero it, and set @wanted. */
struct exported_functions {
	struct address_range wanted;
	u32_vec offsets; /* from the start of @wanted, for the caller to free */
	bool has_begun;
	struct address_range unread;
};

/* Reads one more symbol. Returns false if there is none. */
bool exported_functions_read(struct exported_functions *functions, struct code *code);

#endif
