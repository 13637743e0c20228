/* SPDX-License-Identifier: GPL-2.0 */
/*
 * address_lookup.h: turns a code address of the current task into a frame: a file's ID and an
 * offset in that file.
 *
 * The page that is mapped at the address nearly always gives the answer, with no need for the mmap
 * lock. On overlayfs it gives the real file. The mappings are searched only if the page is absent
 * or anonymous, or if the file is new.
 *
 * Context: an overflow handler, with interrupts off, in a task that has an address space.
 */
#ifndef FIELDPROF_ADDRESS_LOOKUP_H
#define FIELDPROF_ADDRESS_LOOKUP_H

#include "file_ids.h"
#include "page_tables.h"

/* The look-ups of one sample. */
struct address_lookup {
	struct file_ids *files;
	bool may_wake; /* it may wake a task: this is no NMI, and holds no lock of the scheduler */
	enum {
		MAPPINGS_UNTRIED,
		MAPPINGS_LOCKED,
		MAPPINGS_BUSY
	} mappings;
	struct mm_struct *mm;
};

/*
 * Returns 0 unless the address is in a present page of a file that is known and needs no reference.
 */
static __always_inline u64 address_lookup_fast(struct file_ids *files, unsigned long address,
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
	file = likely(inode) ? file_ids_find(files, inode) : NULL;
	if (unlikely(!file || READ_ONCE(file->wants)))
		return 0;
	return fieldprof_frame(file->id, offset);
}

/*
 * Looks in @lookup's mm. If that is another task's, the caller keeps it alive and tries for its lock
 * itself, so @mappings is not MAPPINGS_UNTRIED.
 */
u64 address_lookup_in_mm(struct address_lookup *lookup, unsigned long address);

/* For an address that address_lookup_fast() has failed on. address_lookup_finish() must follow. */
static inline u64 address_lookup_slow(struct address_lookup *lookup, unsigned long address)
{
	lookup->mm = current->mm;
	return address_lookup_in_mm(lookup, address);
}

/* The slow look-up and its finish, for a sample with only one address. */
u64 address_lookup_once(struct file_ids *files, unsigned long address, bool may_wake);
/* For an address that is known to lie in the vDSO. */
u64 address_lookup_vdso(const struct mm_struct *mm, unsigned long address);
void address_lookup_unlock(const struct address_lookup *lookup);

static __always_inline void address_lookup_finish(const struct address_lookup *lookup)
{
	if (unlikely(lookup->mappings == MAPPINGS_LOCKED))
		address_lookup_unlock(lookup);
}

/* Whether a page of code is present there. */
bool address_has_code_page(unsigned long address);

/*
 * Whether there might be code, though no page shows it: after fork() none of a library's is
 * present.
 */
bool address_may_hide_code(unsigned long address);

/* Context: process. */
void address_lookup_init(void);
void address_lookup_exit(void);

#endif
