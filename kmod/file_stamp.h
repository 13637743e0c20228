/* SPDX-License-Identifier: GPL-2.0 */
/* file_stamp.h: recognises a file without a reference on it, and opens it if it is still the same. */
#ifndef FIELDPROF_FILE_STAMP_H
#define FIELDPROF_FILE_STAMP_H

#include <linux/fs.h>

#include "compat.h"

/* Tells a file from an earlier one whose inode had the same address, and from its own old contents. */
struct file_stamp {
	const struct super_block *sb;
	unsigned long ino;
	unsigned long size;
	unsigned long changed_s;
	unsigned long changed_ns;
	u32 generation;
};

/* With what tells new contents from a new link. */
struct seen_file {
	struct file_stamp stamp;
	unsigned int links;
	u64 modified_ns;
};

static __always_inline struct file_stamp file_stamp_of(const struct inode *inode)
{
	struct timespec64 changed = compat_inode_ctime(inode);

	return (struct file_stamp){ inode->i_sb,    inode->i_ino,    inode->i_size,
				    changed.tv_sec, changed.tv_nsec, inode->i_generation };
}

static __always_inline bool file_stamps_are_alike(const struct file_stamp *a,
						  const struct file_stamp *b)
{
	return a->sb == b->sb && a->ino == b->ino && a->generation == b->generation &&
	       a->size == b->size;
}

static __always_inline bool file_stamps_are_equal(const struct file_stamp *a,
						  const struct file_stamp *b)
{
	return file_stamps_are_alike(a, b) && a->changed_s == b->changed_s &&
	       a->changed_ns == b->changed_ns;
}

static inline u64 file_modified_ns(const struct inode *inode)
{
	struct timespec64 modified = compat_inode_mtime(inode);

	return (u64)modified.tv_sec * NSEC_PER_SEC + modified.tv_nsec;
}

/* Context for the rest: process. Those that open the file return NULL if they cannot. */
bool seen_file_is(const struct seen_file *file, const struct inode *inode);
struct file *seen_file_open(const struct seen_file *file, const struct path *path);
/* A folder on the way may have become the root since. Then @name is cut to what is left of it. */
struct file *seen_file_open_name(const struct seen_file *file, char *name);

#endif
