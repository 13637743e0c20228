// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "address_lookup.h"
#include "arch/goroutine.h"
#include "waiting_stack.h"

#define MAX_STACK_BYTES SZ_64M /* beyond which its end counts as unknown */
#define LOWEST_CODE_ADDRESS SZ_32K
#define RECENT_GAPS 4

/* Reads within one page. One that a frame never touched is 0; one that is swapped out fails. */
static bool read_page(struct mm_struct *mm, void *to, unsigned long address, u32 bytes)
{
	struct stack_page found;
	bool is_read = false;

	local_irq_disable();
	if (stack_page_find_in(&found, mm, address)) {
		is_read = stack_page_read(&found, to, address, bytes);
	} else if (pmd_trans_huge(found.entry.pmd)) {
		is_read = huge_page_read(&found.entry, to, address, bytes);
	} else if (found.entry.pmdp && pte_none(found.entry.pte) &&
		   (pmd_none(found.entry.pmd) || !pmd_bad(found.entry.pmd))) {
		memset(to, 0, bytes);
		is_read = true;
	}
	local_irq_enable();
	return is_read;
}

/* Returns how many of the bytes it could read. */
static u32 read_user(struct mm_struct *mm, void *to, unsigned long address, u32 bytes)
{
	u32 done, step;

	for (done = 0; done < bytes; done += step) {
		step = min_t(u32, bytes - done, SZ_4K - (address + done) % SZ_4K);
		if (!read_page(mm, to + done, address + done, step))
			break;
	}
	return round_down(done, sizeof(u64));
}

static unsigned long word_at(const void *words, unsigned int index, bool is_32bit)
{
	return is_32bit ? ((const u32 *)words)[index] : ((const u64 *)words)[index];
}

/* From @sp to the end of its stack, or a guess. Such ends are explained in stack_copy.c. */
static unsigned long stack_bytes(const struct waiting_stack *from, struct mm_struct *mm,
				 unsigned long sp, unsigned long main_end, unsigned long storage)
{
	unsigned long bytes = min(main_end - sp, storage - sp);
	unsigned long goroutine = arch_goroutine(&from->regs), end;
	bool is_32bit = arch_user_is_32bit(&from->regs);
	u64 bounds[2];

	if (goroutine && IS_ALIGNED(goroutine, sizeof(u64)) &&
	    read_user(mm, bounds, goroutine, sizeof(bounds)) == sizeof(bounds)) {
		end = word_at(bounds, 1, is_32bit);
		if (goroutine_stack_holds(word_at(bounds, 0, is_32bit), end, sp))
			return end - sp;
	}
	return bytes < MAX_STACK_BYTES ? bytes : FIELDPROF_MAX_STACK_BYTES;
}

/*
 * A stack that is too large usually owes that to one frame, so the walk can step from end to end. So
 * it does from a signal's handler on an alternate stack to the thread's own.
 */
static void copy_stack(struct fieldprof_stack *stack, const struct waiting_stack *from,
		       struct mm_struct *mm)
{
	struct task_struct *task = from->task;
	unsigned long main_end = mm->start_stack + 2 * sizeof(u64);
	unsigned long storage = arch_waiting_tls(task, &from->regs);
	unsigned long sp = stack->registers[FIELDPROF_SP], inner, end;
	u32 room = round_down(from->room, 2 * sizeof(u64)), outer = room / 2;

	if (sp - task->sas_ss_sp < task->sas_ss_size) {
		inner = min_t(unsigned long, task->sas_ss_sp + task->sas_ss_size - sp, outer);
		end = round_down(thread_group_leader(task) ? main_end : storage, sizeof(u64));
	} else {
		inner = round_up(stack_bytes(from, mm, sp, main_end, storage), sizeof(u64));
		end = sp + inner;
		outer = inner > room ? outer : 0;
	}
	inner = min_t(unsigned long, round_up(inner, sizeof(u64)), room - outer);
	stack->data_bytes = read_user(mm, stack->data, sp, inner);
	if (stack->data_bytes < inner) {
		stack->asked_bytes = inner;
	} else if (outer && read_user(mm, stack->data + inner, end - outer, outer) == outer) {
		stack->outer_at = inner;
		stack->outer_address = end - outer;
		stack->data_bytes += outer;
	}
	stack->section.bytes += stack->data_bytes;
}

struct gap {
	unsigned long start, bytes;
};

/* Listing all of a process's code instead would take a step for each of its threads' stacks. */
struct code_search {
	struct address_lookup lookup;
	struct fieldprof_mappings *mappings;
	unsigned int nr_mappings;
	unsigned int nr_gaps;
	struct gap gaps[RECENT_GAPS]; /* places that have no code */
};

static bool is_known(const struct code_search *search, unsigned long address)
{
	const struct fieldprof_mapping *at = search->mappings->at;
	const struct gap *gap;

	for (gap = search->gaps; gap < search->gaps + RECENT_GAPS; gap++)
		if (address - gap->start < gap->bytes)
			return true;
	for (; at < search->mappings->at + search->nr_mappings; at++)
		if (address - (unsigned long)at->address < (unsigned long)at->bytes ||
		    (address ^ (unsigned long)at->address) < PAGE_SIZE)
			return true;
	return false;
}

/* @place is the mapping around @address or, if that cannot be told, the page. */
static void add_code(struct code_search *search, unsigned long address, struct gap place,
		     bool is_page)
{
	struct fieldprof_mapping *at = search->mappings->at + search->nr_mappings;
	u64 frame;

	local_irq_disable();
	frame = address_lookup_in_mm(&search->lookup, address);
	local_irq_enable();
	if (frame <= FIELDPROF_FRAME_ADDRESS || search->nr_mappings == WAITING_STACK_MAPPINGS) {
		search->mappings->is_complete = false;
		return;
	}
	*at = (struct fieldprof_mapping){ place.start, frame - (address - place.start),
					  place.bytes };
	/* One page of a file locates its segment. A frame has no room for offsets from 4 GiB on. */
	if (frame & FIELDPROF_FRAME_IN_FILE && (is_page || place.bytes > U32_MAX - (u32)at->frame))
		*at = (struct fieldprof_mapping){ address, frame };
	search->nr_mappings++;
}

/* The lock is held for one word at a time, so that a thread which maps memory hardly waits. */
static void look_up(struct code_search *search, unsigned long address)
{
	struct gap place = { address & PAGE_MASK, PAGE_SIZE };
	struct mm_struct *mm = search->lookup.mm;
	struct vm_area_struct *vma;

	preempt_disable();
	if (!mmap_read_trylock(mm)) {
		search->lookup.mappings = MAPPINGS_BUSY;
		search->mappings->is_complete = false;
		add_code(search, address, place, true);
		goto note_place;
	}
	search->lookup.mappings = MAPPINGS_LOCKED;
	vma = find_vma(mm, address);
	if (!vma || address < vma->vm_start) {
		place.bytes = (vma ? vma->vm_start : 0) - place.start;
	} else if (IS_ENABLED(CONFIG_PPC32) && vma->vm_flags & VM_EXEC && !vma->vm_file &&
		   address - vma->vm_start < FIELDPROF_BSS_PLT_BYTES) {
		add_code(search, address, place, true);
	} else {
		place = (struct gap){ vma->vm_start, vma->vm_end - vma->vm_start };
		if (vma->vm_flags & VM_EXEC)
			add_code(search, address, place, false);
	}
	mmap_read_unlock(mm);
note_place:
	search->gaps[search->nr_gaps++ % RECENT_GAPS] = place;
	preempt_enable();
}

static u32 add_mappings(struct fieldprof_stack *stack, struct file_ids *files, struct mm_struct *mm)
{
	struct fieldprof_mappings *mappings = (void *)stack + stack->section.bytes;
	struct code_search search = { { files, .mm = mm }, mappings };
	bool is_32bit = !IS_ENABLED(CONFIG_64BIT) || stack->word_bytes == sizeof(u32);
	/* The registers lie just before the data. */
	unsigned int i, words = ((void *)mappings - (void *)&stack->pc) / stack->word_bytes;

	/* 32-bit ARM has the kernel's helpers beyond that. */
	mappings->is_complete = stack->pc < mm->task_size;
	for (i = 0; i < words; i++) {
		unsigned long word = word_at(&stack->pc, i, is_32bit) & ARCH_CODE_ADDRESS_MASK;

		if (word < LOWEST_CODE_ADDRESS || word >= mm->task_size || is_known(&search, word))
			continue;
		look_up(&search, word);
		cond_resched();
	}
	mappings->section =
		(struct fieldprof_section){ FIELDPROF_SECTION_MAPPINGS,
					    struct_size(mappings, at, search.nr_mappings) };
	return mappings->section.bytes;
}

u32 waiting_stack_add(struct waiting_stack *from, void *at)
{
	struct pt_regs *regs = &from->regs;
	bool is_32bit = arch_user_is_32bit(regs);
	unsigned long values[FIELDPROF_REGISTERS];
	struct fieldprof_stack *stack = at;
	struct mm_struct *mm;
	unsigned int i;
	u32 bytes;

	/* The kernel's workers in a process have its memory, and no registers. */
	mm = instruction_pointer(regs) ? get_task_mm(from->task) : NULL;
	if (!mm)
		return 0;
	*stack = (struct fieldprof_stack){
		.section = { FIELDPROF_SECTION_STACK, sizeof(*stack) },
		.word_bytes = is_32bit ? sizeof(u32) : sizeof(u64),
		.interrupted = true,
		.pc = instruction_pointer(regs) & ARCH_CODE_ADDRESS_MASK & ~(unsigned long)is_32bit,
	};
	arch_user_registers(regs, is_32bit, values);
	for (i = 0; i < FIELDPROF_REGISTERS; i++)
		stack->registers[i] = values[i];
	for (i = 0; i < (is_32bit ? FIELDPROF_ANCHORS : 1); i++)
		stack->anchors[i] = arch_user_anchor(regs, i);
	copy_stack(stack, from, mm);
	bytes = stack->section.bytes + add_mappings(stack, from->files, mm);
	mmput(mm);
	return bytes;
}
