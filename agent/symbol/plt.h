/* SPDX-License-Identifier: GPL-2.0 */
/*
 * symbol/plt.h: names the stubs through which a binary calls other binaries.
 *
 * Each stub is decoded to find the slot that it jumps through, and takes its name from the slot's
 * relocation. Counting entries would be shorter, but their order and size vary with the linker.
 */
#ifndef SYMBOL_PLT_H
#define SYMBOL_PLT_H

#include "elf/symtab.h"

/* Fills @stubs with functions called NAME@plt. */
void plt_load(struct symtab *stubs, const struct elf *elf);

#endif
