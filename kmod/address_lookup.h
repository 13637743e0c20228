/* SPDX-License-Identifier: GPL-2.0 */
/*
 * address_lookup.h: turns an address of the current task into a frame.
 *
 * The page that is mapped there nearly always tells, whoever holds the mmap lock. Only for a page
 * that is absent or in no file, and for a file that is new, are the mappings searched.
 *
 * Context: an overflow handler, with interrupts off, in a task that has an address space.
 */
#ifndef FIELDPROF_ADDRESS_LOOKUP_H
#define FIELDPROF_ADDRESS_LOOKUP_H

#include "file_ids.h"
#include "page_tables.h"

/* The look-ups of one sample. */
struct locator {
	struct files *files;
	bool may_wake; /* a task: this is no NMI, and none of the scheduler's locks is held */
	enum {
		MAPPINGS_UNTRIED,
		MAPPINGS_LOCKED,
		MAPPINGS_BUSY
	} mappings;
};

/* Returns 0 unless the address is in a present page of a file that wants nothing. */
static __always_inline u64 locate_quickly(struct files *files, unsigned long address,
					  struct file_page *page)
{
	struct page_entry entry;
	struct code_file *file;
	struct inode *inode;
	u32 offset;

	if (unlikely(!page_entry_find(&entry, current->mm, address) ||
		     !arch_pte_is_code(entry.pte)))
		return 0;
	inode = page_entry_file(&entry, address, page, &offset);
	file = likely(inode) ? files_find(files, inode) : NULL;
	if (unlikely(!file || READ_ONCE(file->wants)))
		return 0;
	return fieldprof_frame(file->id, offset);
}

/* For an address that locate_quickly() has failed on. locator_finish() must follow. */
u64 locate_slowly(struct locator *locator, unsigned long address);
/* The same, for a sample that needs no other. */
u64 locate_alone(struct files *files, unsigned long address, bool may_wake);
/* For an address that is known to lie there. */
u64 locate_in_vdso(unsigned long address);
void locator_unlock(const struct locator *locator);

static __always_inline void locator_finish(const struct locator *locator)
{
	if (unlikely(locator->mappings == MAPPINGS_LOCKED))
		locator_unlock(locator);
}

/* Whether a page of code is present there. */
bool locate_has_code_page(unsigned long address);

/* Whether there might be code, though no page shows it: after fork() none of a library's is present. */
bool locate_may_hide_code(unsigned long address);

/* Context: process. */
void locate_init(void);
void locate_exit(void);

#endif
