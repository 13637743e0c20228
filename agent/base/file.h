/* SPDX-License-Identifier: GPL-2.0 */
/* base/file.h: whole reads and writes. Failures leave errno set. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <sys/stat.h>

#include "base/units.h"
#include "base/vec.h"

/* Returns the first megabyte of a file, as a string without trailing white space, or NULL. */
PRINTF_LIKE(1, 2) char *file_text(const char *format, ...);
/* The same at a third of the cost, for the kernel's own files, which nobody can make a FIFO. */
PRINTF_LIKE(1, 2) char *file_kernel_text(const char *format, ...);
/* The same of the rest of an open file, in place of what @text held. */
bool file_read_text(int fd, char_vec *text);
/* Appends the names in a folder, sorted, leaving out those that start with a dot. */
bool file_list(const char *folder, string_vec *names);
/* Makes the folders that lead to @path. What fails shows when that is opened. */
void file_make_parents(const char *path);

/* Opens a regular file for reading, and never a FIFO or a device, which might block or act. */
int file_open_regular(const char *path);
/* The same, and fails with ESTALE unless the file has that inode number, or @inode is 0. */
int file_open_inode(const char *path, u64 inode);
/* Fails with ENODATA at the end of the file. */
bool file_read_at(int fd, void *buffer, size_t len, u64 offset);
bool file_write(int fd, const void *data, size_t len);

static inline u64 file_modified_ns(const struct stat *status)
{
	return status->st_mtim.tv_sec * NS_PER_S + status->st_mtim.tv_nsec;
}

#endif
