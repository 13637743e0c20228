/* SPDX-License-Identifier: GPL-2.0 */
/* elf/dynamic.h: what the dynamic loader finds in a file, which takes no section headers. */
#ifndef ELF_DYNAMIC_H
#define ELF_DYNAMIC_H

#include "elf/code.h"

/* The value of a DT_ tag, or 0. */
u64 dynamic_value(struct code *code, u64 tag);
/* Where the symbol table lies. Its end is 0 if that is not known. */
struct address_range dynamic_symbols(struct code *code);

#endif
