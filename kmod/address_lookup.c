// SPDX-License-Identifier: GPL-2.0
/*
 * The handler tries for the mmap lock, and never waits for it. In an ordinary interrupt or a page
 * fault it unlocks at once. In an NMI, or under the scheduler's lock, an irq_work unlocks a moment
 * later; a uniprocessor ARM cannot raise that promptly, so it does not take the lock there.
 * PREEMPT_RT always needs the irq_work, and so locks only for a lone thread that is not real-time.
 *
 * Without the lock, an absent page gives an unknown frame or a truncated stack. A new file is looked
 * up later in the same address space, and accepted only if it is still the same inode, unchanged.
 */
#include <linux/sched/mm.h>
#include <linux/sched/rt.h>
#include <linux/sizes.h>

#include "address_lookup.h"

/* No vDSO is larger. */
#define MAX_VDSO_BYTES SZ_32K

/* Unlocking may wake a writer. Where the handler must not do that, this does it a moment later. */
struct late_unlock {
	struct irq_work work;
	struct mm_struct *mm; /* or NULL while it is free */
};

static DEFINE_PER_CPU(struct late_unlock, late_unlocks);

static void unlock_late(struct irq_work *work)
{
	struct late_unlock *late = container_of(work, struct late_unlock, work);
	struct mm_struct *mm = xchg(&late->mm, NULL);

	up_read_non_owner(&mm->mmap_lock);
	mmdrop(mm);
}

void __init address_lookup_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		init_irq_work(&per_cpu(late_unlocks, cpu).work, unlock_late);
}

void address_lookup_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu(late_unlocks, cpu).work);
}

/* PREEMPT_RT's up_read() turns interrupts on. */
static bool unlocks_late(const struct address_lookup *lookup)
{
	return !lookup->may_wake || IS_ENABLED(CONFIG_PREEMPT_RT);
}

/* On PREEMPT_RT a thread of low priority does it, which no real-time task may be left waiting for. */
static bool may_unlock_late(struct mm_struct *mm)
{
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && (rt_task(current) || atomic_read(&mm->mm_users) > 1))
		return false;
	return arch_irq_work_is_prompt() && !cmpxchg(&this_cpu_ptr(&late_unlocks)->mm, NULL, mm);
}

static bool try_lock(const struct address_lookup *lookup, struct mm_struct *mm)
{
	if (unlocks_late(lookup) && !may_unlock_late(mm))
		return false;
	if (down_read_trylock(&mm->mmap_lock))
		return true;
	if (unlocks_late(lookup))
		this_cpu_write(late_unlocks.mm, NULL);
	return false;
}

void address_lookup_unlock(const struct address_lookup *lookup)
{
	struct mm_struct *mm = current->mm;

	if (!unlocks_late(lookup)) {
		up_read(&mm->mmap_lock);
		return;
	}
	mmgrab(mm);
	rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
	irq_work_queue(&this_cpu_ptr(&late_unlocks)->work);
}

/* Returns NULL if there is no code at @address, or the mappings are being changed. */
static struct vm_area_struct *find_code(struct address_lookup *lookup, unsigned long address)
{
	struct vm_area_struct *vma;

	if (lookup->mappings == MAPPINGS_UNTRIED)
		lookup->mappings = try_lock(lookup, lookup->mm) ? MAPPINGS_LOCKED : MAPPINGS_BUSY;
	if (lookup->mappings != MAPPINGS_LOCKED)
		return NULL;
	vma = compat_find_vma(lookup->mm, address);
	return vma && vma->vm_start <= address && vma->vm_flags & VM_EXEC ? vma : NULL;
}

u64 address_lookup_vdso(const struct mm_struct *mm, unsigned long address)
{
	return fieldprof_frame(mm->task_size - 1 <= U32_MAX ? FIELDPROF_FILE_VDSO_32 :
							      FIELDPROF_FILE_VDSO_64,
			       address - arch_vdso_start(mm));
}

/* A compiler at run time may write its code through a second mapping of a file in memory. */
static bool holds_generated_code(struct inode *inode)
{
	return !S_ISREG(inode->i_mode) || mapping_writably_mapped(inode->i_mapping);
}

/* @vma is NULL if the file was found by its page. */
static u64 file_frame(struct address_lookup *lookup, struct inode *inode, u32 offset,
		      unsigned long address, struct vm_area_struct *vma)
{
	struct file_ids *files = lookup->files;
	struct code_file *file = file_ids_find(files, inode);

	if (!file && holds_generated_code(inode))
		return FIELDPROF_FRAME_GENERATED | address;
	file = file ?: file_ids_add(files, inode);
	if (!file)
		return address;

	if (test_bit(FILE_WANTS_HOLD, &file->wants)) {
		vma = vma ?: find_code(lookup, address);
		if (vma && vma->vm_file && vma->vm_file->f_mapping->host == inode)
			file_ids_offer_hold(files, file, vma->vm_file);
		else
			file_ids_offer_mapper(files, file, lookup->mm, address);
	}
	return fieldprof_frame(file->id, offset);
}

/* The mapping of the file whose BSS PLT @address may lie in, given the anonymous one that holds it. */
static struct vm_area_struct *find_bss_plt_owner(const struct vm_area_struct *bss,
						 unsigned long address)
{
	const unsigned long flags = VM_WRITE | VM_EXEC;
	struct vm_area_struct *data;

	if (!IS_ENABLED(CONFIG_PPC32) || address - bss->vm_start >= FIELDPROF_BSS_PLT_BYTES)
		return NULL;
	data = compat_find_vma(bss->vm_mm, bss->vm_start - 1);
	return data && data->vm_file && (data->vm_flags & (flags | VM_SHARED)) == flags ? data :
											  NULL;
}

static u64 look_up_mapping(struct address_lookup *lookup, unsigned long address)
{
	struct vm_area_struct *vma = find_code(lookup, address);
	u64 offset;

	if (!vma)
		return address & FIELDPROF_FRAME_ADDRESS;
	if (vma->vm_start == arch_vdso_start(lookup->mm))
		return address_lookup_vdso(lookup->mm, address);
	if (!vma->vm_file)
		vma = find_bss_plt_owner(vma, address);
	if (!vma)
		return FIELDPROF_FRAME_GENERATED | address;
	offset = ((u64)vma->vm_pgoff << PAGE_SHIFT) + address - vma->vm_start;
	return offset > U32_MAX ?
		       address :
		       file_frame(lookup, vma->vm_file->f_mapping->host, offset, address, vma);
}

u64 address_lookup_in_mm(struct address_lookup *lookup, unsigned long address)
{
	unsigned long vdso = arch_vdso_start(lookup->mm);
	struct file_page cached;
	struct page_entry entry;
	struct inode *inode;
	struct page *page;
	u32 offset;
	u64 frame;

	if (!page_entry_find(&entry, lookup->mm, address) || !arch_pte_is_code(entry.pte))
		return look_up_mapping(lookup, address);
	inode = page_entry_file(&entry, address, &cached, &offset);
	if (inode)
		return file_frame(lookup, inode, offset, address, NULL);

	page = page_entry_page(&entry);
	if (page && !PageAnon(page) && vdso && address - vdso < MAX_VDSO_BYTES)
		return address_lookup_vdso(lookup->mm, address);
	/* A page of a file becomes anonymous when a relocation or a breakpoint is written to it. */
	frame = look_up_mapping(lookup, address);
	if (lookup->mappings == MAPPINGS_BUSY && page && PageAnon(page))
		return FIELDPROF_FRAME_GENERATED | address;
	return frame;
}

u64 address_lookup_once(struct file_ids *files, unsigned long address, bool may_wake)
{
	struct address_lookup lookup = { files, may_wake };
	u64 frame = address_lookup_slow(&lookup, address);

	address_lookup_finish(&lookup);
	return frame;
}

bool address_has_code_page(unsigned long address)
{
	struct page_entry entry;

	return page_entry_find(&entry, current->mm, address) && arch_pte_is_code(entry.pte);
}

bool address_may_hide_code(unsigned long address)
{
	struct page_entry entry;

	return !page_entry_find(&entry, current->mm, address) ||
	       (ARCH_GRANTS_EXEC_LATE && !pte_dirty(entry.pte));
}
