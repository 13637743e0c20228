/* SPDX-License-Identifier: GPL-2.0 */
/* elf/firmware.h: finds files in a board's root file system, which lies in the folder @root. */
#ifndef ELF_FIRMWARE_H
#define ELF_FIRMWARE_H

#include "base/error.h"

/*
 * Follows symbolic links as the board would, so never out of @root. Returns a path on the board that
 * has none, to free(); it is empty for the root. What does not exist is taken as it is written. Fails
 * with ELOOP in errno.
 */
char *firmware_resolve(const char *root, const char *path);

/*
 * Appends the board's paths of the regular files at or below the resolved paths @starts, in order,
 * and one name of each. Follows no link, and leaves out folders that hold no program for Linux to
 * run. Warns of what it cannot read.
 */
void firmware_list(const char *root, const name_vec *starts, string_vec *paths,
		   struct warnings *warnings);

#endif
