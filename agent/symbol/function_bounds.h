/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/function_bounds.h: where the functions of a program begin and end, without its symbols.
 *
 * .eh_frame states that, and for other code the maker of unwind tables tells. Each part of the file is read
 * when it is first asked about.
 */
#ifndef SYMBOL_FUNCTION_BOUNDS_H
#define SYMBOL_FUNCTION_BOUNDS_H

#include "symbol/elf_object.h"
#include "unwind/table_builder.h"

/* Zero it. */
struct bounds {
	VEC(struct part_bounds *) parts;
};

void bounds_free(struct bounds *bounds);

/*
 * Finds the function that holds @address in @object, which is suspended or NULL. If none
 * is known to, it fails, and @function ends no later than the next function of .eh_frame begins.
 */
bool bounds_find(struct bounds *bounds, struct object *object, u64 address,
		 struct traced_function *function);

#endif
