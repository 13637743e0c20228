/* SPDX-License-Identifier: GPL-2.0 */
/* base/cache_dir.h: the space that a directory of files takes, and deleting the oldest of them. */
#ifndef BASE_CACHE_DIR_H
#define BASE_CACHE_DIR_H

#include <sys/stat.h>

#include "base/types.h"

/* What is known of one, in which only files with a given ending count. A zeroed one knows nothing. */
struct cache_dir {
	u64 used_bytes; /* in whole blocks, with the directory itself and an inode for each file */
	time_t newest_s; /* the latest date of any file */
	u32 block_bytes;
	struct stat seen; /* the directory's own, when the above were true */
};

/* Brings @dir up to date. That is one system call unless the directory @fd has changed. */
void cache_dir_measure(struct cache_dir *dir, int fd, const char *ending);
/* Deletes files whose names have the @ending, oldest first, until it takes at most @max_bytes. */
void cache_dir_trim(struct cache_dir *dir, int fd, const char *ending, u64 max_bytes);

/* The most that a new file of @size adds to a measured directory. */
u64 cache_dir_charge(const struct cache_dir *dir, u64 size);
/* Counts the one file that the caller has added since measuring, which saves measuring again. */
void cache_dir_add(struct cache_dir *dir, int fd, const struct stat *file);

#endif
