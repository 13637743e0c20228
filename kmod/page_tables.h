/* SPDX-License-Identifier: GPL-2.0 */
/*
 * page_tables.h: reads a task's page tables without a lock, to find the page at an
 * address and the file that it caches.
 *
 * Another CPU may unmap and free a page at any time, and on 32-bit ARM a page table too. So, as in
 * get_user_pages_fast(), what has been read counts only if the entries are still the same after it.
 *
 * Context: any, with interrupts off. That holds up RCU, and elsewhere the freeing of page tables.
 */
#ifndef FIELDPROF_PAGE_TABLES_H
#define FIELDPROF_PAGE_TABLES_H

#include <linux/highmem.h>
#include <linux/hugetlb.h>
#include <linux/mm.h>
#include <linux/pagemap.h>

#include "arch/mmu.h"
#include "compat.h"

/* Whether a page can still be read through the kernel's own mapping just after it has been freed. */
#define PAGES_STAY_MAPPED                                                    \
	(!IS_ENABLED(CONFIG_64BIT) && !IS_ENABLED(CONFIG_DEBUG_PAGEALLOC) && \
	 !IS_ENABLED(CONFIG_KASAN))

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

#if CONFIG_PGTABLE_LEVELS > 2
static __always_inline const pmd_t *find_pmd(struct mm_struct *mm, unsigned long address)
{
	pgd_t *pgdp = pgd_offset(mm, address), pgd = READ_ONCE(*pgdp);
	p4d_t *p4dp, p4d;
	pud_t *pudp, pud;

	if (unlikely(pgd_bad(pgd) || pgd_none(pgd)))
		return NULL;
	p4dp = p4d_offset_lockless(pgdp, pgd, address);
	p4d = READ_ONCE(*p4dp);
	if (unlikely(p4d_bad(p4d) || p4d_none(p4d)))
		return NULL;
	pudp = pud_offset_lockless(p4dp, p4d, address);
	pud = READ_ONCE(*pudp);
	if (unlikely(pud_bad(pud) || pud_none(pud)))
		return NULL;
	return pmd_offset_lockless(pudp, pud, address);
}
#else
static __always_inline const pmd_t *find_pmd(struct mm_struct *mm, unsigned long address)
{
	return pmd_off(mm, address);
}
#endif

/* Finds the entry of a small page that is present. Even if it fails, @pmd is set. */
static __always_inline bool page_entry_find(struct page_entry *entry, struct mm_struct *mm,
					    unsigned long address)
{
	entry->pmd = __pmd(0);
	entry->pte = __pte(0);
	entry->pmdp = likely(address < mm->task_size) ? find_pmd(mm, address) : NULL;
	if (unlikely(!entry->pmdp))
		return false;
	entry->pmd = READ_ONCE(*entry->pmdp);
	if (unlikely(pmd_bad(entry->pmd) || pmd_none(entry->pmd)))
		return false;
	entry->pte = read_pte(entry->pmd, address);
	return pte_present(entry->pte);
}

/* 32-bit ARM's pfn_valid() is a slow search. This many pages from the first on are known to pass. */
extern unsigned long pages_in_first_bank;

void page_tables_init(void);

static __always_inline bool pfn_has_page(unsigned long pfn)
{
	return likely(pfn - ARCH_FIRST_PFN < pages_in_first_bank) || pfn_valid(pfn);
}

/* Returns NULL for a device's memory, which has no struct page. */
static __always_inline struct page *page_entry_page(const struct page_entry *entry)
{
	if (IS_ENABLED(CONFIG_ARCH_HAS_PTE_SPECIAL) ? pte_special(entry->pte) :
						      !pfn_has_page(pte_pfn(entry->pte)))
		return NULL;
	return pte_page(entry->pte);
}

/* Whether the entries are still the same. */
static __always_inline bool page_entry_holds(const struct page_entry *entry, unsigned long address)
{
	/* Orders the caller's reads of the page before these. */
	smp_rmb();
	return pte_val(read_pte(entry->pmd, address)) == pte_val(entry->pte) &&
	       (!IS_ENABLED(CONFIG_ARM) || pmd_val(READ_ONCE(*entry->pmdp)) == pmd_val(entry->pmd));
}

/* A page in the cache of a file. */
struct file_page {
	unsigned long pfn;
	const struct page *head;
	const struct address_space *mapping;
	pgoff_t head_index;
};

/*
 * Returns the file whose page of code @entry maps, with the address's offset in it; or NULL. The
 * inode had that page, so RCU has not freed it yet. @found may be NULL.
 */
static __always_inline struct inode *page_entry_file(const struct page_entry *entry,
						     unsigned long address, struct file_page *found,
						     u32 *offset)
{
	struct page *page = page_entry_page(entry), *head;
	struct address_space *mapping;
	pgoff_t index;

	if (unlikely(!page))
		return NULL;
	head = compound_head(page);
	mapping = READ_ONCE(head->mapping);
	index = compat_page_index(head);
	if (found)
		*found = (struct file_page){ pte_pfn(entry->pte), head, mapping, index };
	index += page - head;
	/* A driver's page may hold anything in these fields, but is not up to date. */
	if (unlikely(!mapping || (unsigned long)mapping & FOLIO_MAPPING_FLAGS))
		return NULL;
	if (unlikely(!test_bit(PG_uptodate, compat_page_flags(head)) ||
		     (PageHead(head) && PageHuge(head))))
		return NULL;
	if (unlikely(index > U32_MAX >> PAGE_SHIFT || !page_entry_holds(entry, address)))
		return NULL;
	*offset = index << PAGE_SHIFT | offset_in_page(address);
	return mapping->host;
}

/* Returns the inode if @page is mapped at @address, and is still what it was; or NULL. */
static __always_inline struct inode *file_page_is_at(const struct file_page *page,
						     unsigned long address)
{
	struct page_entry entry;

	if (!page->mapping || !page_entry_find(&entry, current->mm, address) ||
	    pte_pfn(entry.pte) != page->pfn)
		return NULL;
	if (compound_head(pfn_to_page(page->pfn)) != page->head ||
	    READ_ONCE(page->head->mapping) != page->mapping ||
	    compat_page_index(page->head) != page->head_index)
		return NULL;
	return page->mapping->host;
}

/*
 * A page of the task's stack, to be read where the kernel maps it. This is for one that is marked as
 * not recently used, as all are after fork(): without help from the hardware, reading it would fault.
 */
struct stack_page {
	struct page_entry entry;
	struct page *page;
};

static inline bool stack_page_find_in(struct stack_page *found, struct mm_struct *mm,
				      unsigned long address)
{
	struct page *page;

	if (!page_entry_find(&found->entry, mm, address))
		return false;
	page = found->page = page_entry_page(&found->entry);
	return page && PageAnon(page) && !(PageHighMem(page) && in_nmi());
}

static inline bool stack_page_find(struct stack_page *found, unsigned long address)
{
	return stack_page_find_in(found, current->mm, address);
}

/* Interrupts must have been off since stack_page_find(). */
static __always_inline bool stack_page_read(const struct stack_page *found, void *to,
					    unsigned long address, size_t bytes)
{
	void *from = kmap_atomic(found->page);
	long err = 0;

	if (PAGES_STAY_MAPPED)
		memcpy(to, from + offset_in_page(address), bytes);
	else
		err = copy_from_kernel_nofault(to, from + offset_in_page(address), bytes);
	kunmap_atomic(from);
	return !err && page_entry_holds(&found->entry, address);
}

/* The same where page_entry_find() has met a transparent huge page. */
static inline bool huge_page_read(const struct page_entry *entry, void *to, unsigned long address,
				  size_t bytes)
{
#ifdef CONFIG_TRANSPARENT_HUGEPAGE
	struct page *page = pmd_page(entry->pmd) + pte_index(address);
	void *from;
	long err;

	if (!pmd_present(entry->pmd) || !PageAnon(page))
		return false;
	from = kmap_atomic(page);
	err = copy_from_kernel_nofault(to, from + offset_in_page(address), bytes);
	kunmap_atomic(from);
	/* Orders the reads of the page before this one. */
	smp_rmb();
	return !err && pmd_val(READ_ONCE(*entry->pmdp)) == pmd_val(entry->pmd);
#else
	return false;
#endif
}

#endif
