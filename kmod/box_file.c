// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing here takes a lock or a reference. RCU keeps the inode, but its dentries and pages can go at
 * any time. So they are copied by reads that cannot fault, and the copy counts if they have not.
 */
#include <linux/dcache.h>
#include <linux/fs_struct.h>
#include <linux/highmem.h>
#include <linux/pagemap.h>
#include <linux/sched/task.h>
#include <linux/uaccess.h>

#include "box_file.h"
#include "box_memory.h"
#include "build_id.h"

static bool copy_first_page(struct address_space *mapping, void *to)
{
	struct page *page = xa_load(&mapping->i_pages, 0);
	void *from;
	long err;

	if (!page || xa_is_value(page) || !test_bit(PG_uptodate, compat_page_flags(page)) ||
	    (PageHighMem(page) && in_nmi()))
		return false;
	/* Pairs with the barrier with which the page was marked as up to date. */
	smp_rmb();
	from = kmap_atomic(page);
	err = copy_from_kernel_nofault(to, from, BOX_FILE_SCRATCH_BYTES);
	kunmap_atomic(from);
	/* Orders the reads of the page before the next. */
	smp_rmb();
	return !err && xa_load(&mapping->i_pages, 0) == page;
}

/* Linkers put the note in the first page, so that core dumps have it. */
static void identify(struct fieldprof_box_object *object, const void *head, unsigned long bytes)
{
	u32 id_bytes;
	const u8 *id =
		build_id_find(head, min_t(unsigned long, bytes, BOX_FILE_SCRATCH_BYTES), &id_bytes);

	if (id) {
		memcpy(object->build_id, id, id_bytes);
		object->build_id_bytes = id_bytes;
		return;
	}
	object->flags |= FIELDPROF_BOX_HAS_HEAD;
	object->head_check = cpu_to_le32(
		box_crc(0, head, min_t(unsigned long, bytes, FIELDPROF_BOX_HEAD_BYTES)));
}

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

/*
 * Writes a path of @inode backwards from *@at, as far as @start, and returns the flags for it. How file
 * systems are mounted is private to the kernel, and d_path() takes locks.
 */
static u8 prepend_path(const struct inode *inode, const char *start, char **at, struct dentry *copy)
{
	const struct dentry *root = READ_ONCE(init_task.fs->root.dentry);
	const struct dentry *dentry =
		hlist_entry_safe(READ_ONCE(inode->i_dentry.first), struct dentry, d_u.d_alias);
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

static void name_by_dentries(struct fieldprof_box_object *object, const struct inode *inode,
			     void *scratch)
{
	char *start = scratch + sizeof(struct dentry), *end = start + sizeof(object->name);
	char *at = end;

	object->flags |= prepend_path(inode, start, &at, scratch);
	memcpy(object->name, at, end - at);
}

static void name_by_path(struct fieldprof_box_object *object, const char *path)
{
	size_t bytes = strlen(path), kept = min(bytes, sizeof(object->name));

	if (kept < bytes)
		object->flags |= FIELDPROF_BOX_CUT;
	memcpy(object->name, path + bytes - kept, kept);
}

bool box_file_describe(struct fieldprof_box_object *object, const struct code_file *file,
		       void *scratch)
{
	const struct inode *inode = READ_ONCE(file->inode);
	const char *path = READ_ONCE(file->path);

	/* Not NULL, but as low, is a marker. */
	if ((unsigned long)inode < PAGE_SIZE)
		return false;
	object->bytes = cpu_to_le64(file->stamp.size);
	object->modified_ns = cpu_to_le64(file->modified_ns);
	if (path)
		name_by_path(object, path);
	else
		name_by_dentries(object, inode, scratch);
	if (copy_first_page(inode->i_mapping, scratch))
		identify(object, scratch, file->stamp.size);
	return true;
}
