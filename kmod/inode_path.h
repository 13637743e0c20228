/* SPDX-License-Identifier: GPL-2.0 */
/* inode_path.h: finds a file's path with no lock and no reference. */
#ifndef FIELDPROF_INODE_PATH_H
#define FIELDPROF_INODE_PATH_H

#include <linux/fs.h>

/*
 * Writes a path of @inode backwards from *@at, as far as @start. Returns 0, FIELDPROF_BOX_CUT or, for
 * one within another file system than the root's, FIELDPROF_BOX_UNMOUNTED: how those are mounted is
 * private to the kernel, and d_path() takes locks. @copy is scratch.
 *
 * Context: an overflow handler, whose task maps the file.
 */
u8 inode_path_prepend(const struct inode *inode, const char *start, char **at, struct dentry *copy);

#endif
