// SPDX-License-Identifier: GPL-2.0
#include <linux/cred.h>
#include <linux/namei.h>

#include "file_stamp.h"

/* Linking or deleting a file also moves its time of change. */
bool seen_file_is(const struct seen_file *file, const struct inode *inode)
{
	const struct file_stamp now = file_stamp_of(inode);

	return file_stamps_are_alike(&file->stamp, &now) &&
	       file_modified_ns(inode) == file->modified_ns &&
	       (file_stamps_are_equal(&file->stamp, &now) || inode->i_nlink != file->links);
}

/* O_NONBLOCK, so that a lease holds nobody up. */
struct file *seen_file_open(const struct seen_file *file, const struct path *path)
{
	struct file *opened;

	if (!d_is_reg(path->dentry) || !seen_file_is(file, d_real_inode(path->dentry)) ||
	    compat_check_readable(path))
		return NULL;
	opened = dentry_open(path, O_RDONLY | O_LARGEFILE | O_NONBLOCK, current_cred());
	return IS_ERR(opened) ? NULL : opened;
}

struct file *seen_file_open_name(const struct seen_file *file, char *name)
{
	struct file *opened = NULL;
	char *tail = name;
	struct path path;

	do {
		if (!kern_path(tail, 0, &path)) {
			opened = seen_file_open(file, &path);
			path_put(&path);
		}
	} while (!opened && (tail = strchr(tail + 1, '/')));
	if (opened)
		memmove(name, tail, strlen(tail) + 1);
	return opened;
}
