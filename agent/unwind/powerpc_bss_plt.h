/* SPDX-License-Identifier: GPL-2.0 */
/*
 * unwind/powerpc_bss_plt.h: the code that a 32-bit PowerPC file has among its data, unless it was linked
 * for the secure PLT. The loader writes the PLT into .bss, and a blrl tells where the GOT is.
 */
#ifndef UNWIND_POWERPC_BSS_PLT_H
#define UNWIND_POWERPC_BSS_PLT_H

#include "elf/code.h"
#include "unwind/table_builder.h"

/* The end of the memory that such code may lie in, or 0 if the file has none. */
u64 bss_plt_end(const struct code *code);
/* The address of the blrl, or 0. */
u64 bss_plt_find_blrl(struct code *code);
/* @builder takes the offset in the file plus @bias for an address. */
void bss_plt_add_rules(struct table_builder *builder, struct code *code, u64 bias);

#endif
