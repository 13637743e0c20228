// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/highmem.h>
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "file_head.h"

#define HEAD_BYTES SZ_1K

/* It takes no reference, as dropping the last one is not for a handler to do. */
static u32 sum_page(struct page *page)
{
	void *from = kmap_atomic(page);
	u32 words[32], sum = 1;
	unsigned int at, i;

	for (at = 0; sum && at < HEAD_BYTES; at += sizeof(words)) {
		if (copy_from_kernel_nofault(words, from + at, sizeof(words)))
			sum = 0;
		for (i = 0; sum && i < ARRAY_SIZE(words); i++)
			sum = __hash_32(rol32(sum, 13) ^ words[i]) ?: 1;
	}
	kunmap_atomic(from);
	return sum;
}

u32 file_head_sum(const struct inode *inode)
{
	struct page *page = xa_load(&inode->i_mapping->i_pages, 0);

	if (!page || xa_is_value(page) || !test_bit(PG_uptodate, compat_page_flags(page)) ||
	    (PageHighMem(page) && in_nmi()))
		return 0;
	return sum_page(page);
}
