/* SPDX-License-Identifier: GPL-2.0 */
/* track/kernel.h: the names of the running kernel's functions, and of its modules'. */
#ifndef TRACK_KERNEL_H
#define TRACK_KERNEL_H

#include "elf/identity.h"

struct kernel;

/* @root holds proc/ and sys/; it is "" for this machine, and is borrowed. */
struct kernel *kernel_load(const char *root);
/* Takes NULL. */
void kernel_free(struct kernel *kernel);

/* Reads the names again if modules have come or gone, and returns whether they had. */
bool kernel_refresh(struct kernel *kernel);

/* False without KALLSYMS, or if the addresses are hidden from this user. */
bool kernel_has_names(const struct kernel *kernel);
/* Its build ID, or "". */
const char *kernel_identity(const struct kernel *kernel);

/* Returns the function at @address, or NULL. *@module becomes its module, or NULL. */
const char *kernel_find(const struct kernel *kernel, u64 address, const char **module);

#endif
