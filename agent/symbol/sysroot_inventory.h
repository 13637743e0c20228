/* SPDX-License-Identifier: GPL-2.0 */
/* symbol/sysroot_inventory.h: the files below the sysroots that may be binaries, listed when first needed. */
#ifndef SYMBOL_SYSROOT_INVENTORY_H
#define SYMBOL_SYSROOT_INVENTORY_H

#include "base/vec.h"

struct listed_file {
	char *path;
	const char *name; /* within the path */
	char *identity; /* NULL until the file has been read */
	char *second_identity; /* read with the hash; or NULL */
	bool needs_hash; /* it has code but no build ID */
};

struct inventory {
	const name_vec *roots;
	bool walked;
	VEC(struct listed_file) files;
};

void inventory_free(struct inventory *inventory);

/*
 * Appends the files whose name begins as @name does up to its first dot, with - and _ alike. So
 * libz.so.1 finds libz.so.1.3 and libz.debug, and vmlinux finds vmlinux-6.1. Opens none of them.
 */
void inventory_by_name(struct inventory *inventory, const char *name, name_vec *paths);
/* Reads the head of every file, the first time. */
void inventory_by_identity(struct inventory *inventory, const char *identity, name_vec *paths);
/* The same for compressed modules, which that passes over: it decompresses them all. */
void inventory_packed_by_identity(struct inventory *inventory, const char *identity,
				  name_vec *paths);

#endif
