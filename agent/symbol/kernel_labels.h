/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/kernel_labels.h: a kernel's names the way kallsyms has them, each reaching to the next. */
#ifndef SYMBOL_KERNEL_LABELS_H
#define SYMBOL_KERNEL_LABELS_H

#include "elf/symtab.h"

/* Fails, with nothing to free, unless @path is a System.map or a copy of /proc/kallsyms. */
bool labels_read_map(struct symtab *labels, const char *path);

const struct elf_symbol *labels_named(const struct symtab *labels, const char *name);
/* Whether kallsyms could have called @address by @name. */
bool labels_agree(const struct symtab *labels, u64 address, const char *name);
bool labels_start_at(const struct symtab *labels, u64 address, const char *name);
/* Whether the kernel has the code to move itself to a random address. */
bool labels_show_kaslr(const struct symtab *labels);

#endif
