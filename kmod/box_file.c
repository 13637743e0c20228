// SPDX-License-Identifier: GPL-2.0
/*
 * Nothing here takes a lock or a reference. RCU keeps the inode, but its dentries and pages can go at
 * any time. So they are copied by reads that cannot fault, and the copy counts if they have not.
 */
#include <linux/dcache.h>
#include <linux/highmem.h>
#include <linux/pagemap.h>
#include <linux/uaccess.h>

#include "box_file.h"
#include "box_memory.h"
#include "build_id.h"
#include "inode_path.h"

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

static void name_by_dentries(struct fieldprof_box_object *object, const struct inode *inode,
			     void *scratch)
{
	char *start = scratch + sizeof(struct dentry), *end = start + sizeof(object->name);
	char *at = end;

	object->flags |= inode_path_prepend(inode, start, &at, scratch);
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
