// SPDX-License-Identifier: GPL-2.0
/*
 * RCU keeps the inode, but its dentries can go at any time. So they are copied by reads that cannot
 * fault, and the copy counts if they have not.
 */
#include <linux/fs_struct.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "fieldprof_blackbox.h"
#include "inode_path.h"

/* On PREEMPT_RT, the functions that read this count may wait for its writer. */
static bool read_sequence(const struct dentry *dentry, unsigned int *sequence)
{
	bool is_read;

	/* These two order the reads of the dentry and its name between two of the count. */
	smp_rmb();
	is_read = !copy_from_kernel_nofault(sequence, &dentry->d_seq.seqcount.sequence,
					    sizeof(*sequence));
	/* As above. */
	smp_rmb();
	return is_read && !(*sequence & 1);
}

u8 inode_path_prepend(const struct inode *inode, const char *start, char **at, struct dentry *copy)
{
	const struct dentry *root = READ_ONCE(init_task.fs->root.dentry);
	const struct dentry *dentry = compat_dentry_of_alias(READ_ONCE(inode->i_dentry.first));
	unsigned int before, after;
	char *name;

	for (; dentry != root; dentry = copy->d_parent, inode = NULL) {
		if (!dentry || !read_sequence(dentry, &before) ||
		    copy_from_kernel_nofault(copy, dentry, sizeof(*copy)) ||
		    (inode && copy->d_inode != inode))
			return FIELDPROF_BOX_CUT;
		if (copy->d_parent == dentry && !inode)
			return FIELDPROF_BOX_UNMOUNTED;
		if (copy->d_name.len >= *at - start)
			return FIELDPROF_BOX_CUT;
		name = *at - copy->d_name.len;
		if (copy_from_kernel_nofault(name, copy->d_name.name, copy->d_name.len) ||
		    !read_sequence(dentry, &after) || after != before)
			return FIELDPROF_BOX_CUT;
		*--name = '/';
		*at = name;
	}
	return 0;
}
