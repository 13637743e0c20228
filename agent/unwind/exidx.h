/* SPDX-License-Identifier: GPL-2.0 */
/* unwind/exidx.h: the unwind tables of ARM's exception handling ABI. */
#ifndef UNWIND_EXIDX_H
#define UNWIND_EXIDX_H

#include "unwind/rule.h"

/*
 * The rule for the body of the function that holds @address. It does not hold in a prologue or an
 * epilogue. "Cannot unwind" is RULE_UNKNOWN, for the linker says so of all code without tables.
 */
struct unwind_rule exidx_find_rule(struct code *code, u32 address);

#endif
