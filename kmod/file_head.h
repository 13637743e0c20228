/* SPDX-License-Identifier: GPL-2.0 */
/* file_head.h: sums up the start of a file, which has a program's headers and its build ID. */
#ifndef FIELDPROF_FILE_HEAD_H
#define FIELDPROF_FILE_HEAD_H

#include <linux/fs.h>

/*
 * Returns 0 if that is not in the page cache. A race with reclaim gives a sum that matches nothing.
 *
 * Context: any. The caller keeps @inode alive.
 */
u32 file_head_sum(const struct inode *inode);

#endif
