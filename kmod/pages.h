/* SPDX-License-Identifier: GPL-2.0 */
/*
 * pages.h: what the page tables of the current task say of an address, found without a lock.
 *
 * Another CPU may unmap and free a page at any time, and on 32-bit ARM a page table too. So, as in
 * get_user_pages_fast(), what has been read counts only if the entries are still the same after it.
 *
 * Context: any, with interrupts off. That holds up RCU, and elsewhere the freeing of page tables.
 */
#ifndef FIELDPROF_PAGES_H
#define FIELDPROF_PAGES_H

#include <linux/highmem.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "arch/mmu.h"
#include "compat.h"

struct page_entry {
	const pmd_t *pmdp;
	pmd_t pmd;
	pte_t pte;
};

static __always_inline pte_t read_pte(pmd_t pmd, unsigned long address)
{
	pte_t *table, pte;

	if (!IS_ENABLED(CONFIG_HIGHPTE))
		return READ_ONCE(*pte_offset_kernel(&pmd, address));
	table = kmap_atomic(pmd_page(pmd));
	pte = READ_ONCE(table[pte_index(address)]);
	kunmap_atomic(table);
	return pte;
}

/* Finds the entry of a small page that is present. */
static __always_inline bool page_entry_find(struct page_entry *entry, struct mm_struct *mm,
					    unsigned long address)
{
	pgd_t *pgdp, pgd;
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	entry->pmd = __pmd(0);
	if (unlikely(address >= mm->task_size))
		return false;
	pgdp = pgd_offset(mm, address);
	pgd = READ_ONCE(*pgdp);
	if (pgd_none(pgd) || pgd_bad(pgd))
		return false;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (p4d_none(p4d) || p4d_bad(p4d))
		return false;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (pud_none(pud) || pud_bad(pud))
		return false;
	entry->pmdp = pmd_offset_lockless(pudp, pud, address);
	entry->pmd = READ_ONCE(*entry->pmdp);
	if (pmd_none(entry->pmd) || pmd_bad(entry->pmd))
		return false;
	entry->pte = read_pte(entry->pmd, address);
	return pte_present(entry->pte);
}

/* Returns NULL for a device's memory, which has no struct page. */
static __always_inline struct page *page_entry_page(const struct page_entry *entry)
{
	if (IS_ENABLED(CONFIG_ARCH_HAS_PTE_SPECIAL) ? pte_special(entry->pte) :
						      !pfn_valid(pte_pfn(entry->pte)))
		return NULL;
	return pte_page(entry->pte);
}

static __always_inline bool page_entry_holds(const struct page_entry *entry, unsigned long address)
{
	/* Orders the caller's reads of the page before these. */
	smp_rmb();
	return pte_val(read_pte(entry->pmd, address)) == pte_val(entry->pte) &&
	       pmd_val(READ_ONCE(*entry->pmdp)) == pmd_val(entry->pmd);
}

/*
 * Returns the file whose page of code @entry maps, and the address's offset in it; or NULL. The
 * inode had that page, so RCU has not freed it yet.
 */
static __always_inline struct inode *page_entry_file(const struct page_entry *entry,
						     unsigned long address, u32 *offset)
{
	struct page *page = page_entry_page(entry), *head;
	struct address_space *mapping;
	pgoff_t index;

	if (unlikely(!page))
		return NULL;
	head = compound_head(page);
	mapping = READ_ONCE(head->mapping);
	index = compat_page_index(head) + (page - head);
	/* A driver's page may hold anything in these fields, but is not up to date. */
	if (unlikely(!mapping || (unsigned long)mapping & PAGE_MAPPING_FLAGS ||
		     !test_bit(PG_uptodate, &head->flags) || index > U32_MAX >> PAGE_SHIFT ||
		     (PageHead(head) && PageHuge(head)) || !page_entry_holds(entry, address)))
		return NULL;
	*offset = index << PAGE_SHIFT | offset_in_page(address);
	return mapping->host;
}

/*
 * Copies from one page of the task's stack. This is for a page that is present but marked as not
 * recently used, as all are after fork(): without help from the hardware, reading it would fault.
 */
static inline bool pages_read(void *to, unsigned long address, size_t bytes)
{
	struct page_entry entry;
	struct page *page;
	void *from;
	long err;

	if (!page_entry_find(&entry, current->mm, address))
		return false;
	page = page_entry_page(&entry);
	if (!page || !PageAnon(page) || (PageHighMem(page) && in_nmi()))
		return false;
	from = kmap_atomic(page);
	err = copy_from_kernel_nofault(to, from + offset_in_page(address), bytes);
	kunmap_atomic(from);
	return !err && page_entry_holds(&entry, address);
}

#endif
