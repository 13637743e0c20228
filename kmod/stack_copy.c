// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "arch/goroutine.h"
#include "arch/user_stack.h"
#include "stack_changes.h"
#include "stack_copy.h"

/* With the section that may follow them. */
#define MAPPINGS_BYTES                                                          \
	(sizeof(struct fieldprof_mappings) + sizeof(struct fieldprof_changes) + \
	 (CODE_MAP_RANGES + CODE_MAP_GENERATED + 1) * sizeof(struct fieldprof_mapping))
/* The calls that start a program are among this many of its outermost words. */
#define OUTER_WORDS 48
#define MAX_STACK_BYTES SZ_64M /* beyond which its end counts as unknown */
#define OUTER_BYTES (3 * SZ_1K) /* of a copy with a gap, or half of one that is short */
#define LIBRARY_HOLES_BYTES SZ_64M
#define SMALL_STACK_BYTES SZ_4K
#define ARM64_SIGNAL_FRAME_TAIL_BYTES SZ_4K /* for the vector registers, which no walk reads */
#define SCAN_BATCH 32
#define EAGER_SCANS 64 /* of a new program, which get all of the budget */
#define COST_LOOK_UP (COST_RANGE_CHECK + COST_PAGE_LOOKUP + COST_MAPPING_SEARCH)
/* Finding the code matters as much as the words that point to it. */
#define COST_KEPT_BACK (COST_LOOK_UP + 300)
#define COST_QUEUED_WAKE_UP 200
/* This many of the outer words point into libraries' part of memory, which on PowerPC is all of it. */
#define OUTER_TRIES (IS_ENABLED(CONFIG_PPC) ? 20 : 8)
#define COST_OUTER_SEARCH \
	(OUTER_WORDS * COST_SCANNED_WORD + OUTER_TRIES * (COST_TRIED_WORD + 2 * COST_SCANNED_PAGE))

/* Includes argc and argv[0], by which a walk may recognise the end. */
static unsigned long end_of_main_stack(void)
{
	return current->mm->start_stack + 2 * sizeof(u64);
}

/* A main thread's stack ends at its arguments, and any other's below its thread-local storage. */
static unsigned long stack_bytes(const struct pt_regs *regs, unsigned long sp, int *budget)
{
	unsigned long to_arguments = end_of_main_stack() - sp;
	unsigned long to_storage = arch_user_tls(regs, arch_user_is_32bit(regs)) - sp;
	unsigned long bytes = min(to_arguments, to_storage);

	if (on_sig_stack(sp))
		return MAX_STACK_BYTES;
	if (bytes >= MAX_STACK_BYTES)
		bytes = goroutine_stack_bytes(regs, sp, budget);
	return round_up(min_t(unsigned long, bytes, MAX_STACK_BYTES), sizeof(u64));
}

/* Returns false at the end of the stack or of the budget. A page that a frame never touched is 0. */
static bool copy_page_of_stack(void *to, unsigned long address, u32 bytes, int *budget)
{
	int by_page = bytes * COST_COPIED_KIB_BY_PAGE / SZ_1K;
	struct stack_page page;
	struct page_entry entry;

	*budget -= bytes * COST_COPIED_KIB / SZ_1K + COST_SCANNED_PAGE;
	if (!page_entry_find(&entry, current->mm, address) && !pmd_trans_huge(entry.pmd)) {
		memset(to, 0, bytes);
		return true;
	}
	if (pmd_trans_huge(entry.pmd) || pte_young(entry.pte)) {
		/* The checked copies look the target up under a lock. */
		if (!raw_copy_from_user(to, (const void __user *)address, bytes))
			return true;
		*budget -= COST_FAULT;
	}
	if (*budget < by_page)
		return false;
	*budget -= by_page;
	return stack_page_find(&page, address) && stack_page_read(&page, to, address, bytes);
}

static u32 copy_stack(void *to, unsigned long sp, u32 bytes, int *budget)
{
	u32 done, step;

	for (done = 0; done < bytes; done += step) {
		int affordable = *budget * SZ_1K / COST_COPIED_KIB;

		step = min_t(u32, bytes - done, PAGE_SIZE - offset_in_page(sp + done));
		step = min_t(int, step, round_down(affordable, sizeof(u64)));
		if (affordable < (int)sizeof(u64) ||
		    !copy_page_of_stack(to + done, sp + done, step, budget))
			break;
	}
	return done;
}

static int cost_of_copy(u32 bytes)
{
	return DIV_ROUND_UP(bytes * (COST_COPIED_KIB + COST_SCANNED_PAGE), SZ_1K) +
	       2 * COST_SCANNED_PAGE;
}

/*
 * What the copy leaves for the search. A small stack comes first, since the code of its callers is
 * often known. The outer end of a large one is of no use without the C library's place.
 */
static int cost_kept_back(const struct fieldprof_stack *stack, u32 bytes, int budget)
{
	u32 small = min_t(u32, bytes, SMALL_STACK_BYTES);
	int wanted = COST_KEPT_BACK;

	if (thread_group_leader(current) &&
	    (stack->whole_bytes > bytes || cost_of_copy(bytes) > budget - wanted))
		wanted += COST_OUTER_SEARCH;
	/* What a forked child has inherited of its stack may have to be read by the page. */
	if (current->flags & PF_FORKNOEXEC && !PAGES_STAY_MAPPED)
		budget -= small * COST_COPIED_KIB_BY_PAGE / SZ_1K + COST_FAULT;
	return clamp(budget - cost_of_copy(small), 0, wanted);
}

static void copy_outer_end(struct fieldprof_stack *stack, unsigned long end, u32 bytes, int *budget)
{
	if (!bytes || !stack->data_bytes ||
	    copy_stack(stack->data + stack->data_bytes, end - bytes, bytes, budget) != bytes)
		return;
	stack->outer_address = end - bytes;
	stack->outer_at = stack->data_bytes;
	stack->data_bytes += bytes;
}

/* From a handler on an alternate stack, the walk goes on in the thread's own. */
static void copy_both_stacks(struct fieldprof_stack *stack, const struct pt_regs *regs, u32 room,
			     int *budget)
{
	unsigned long sp = stack->registers[FIELDPROF_SP];
	unsigned long inner = round_up(current->sas_ss_sp + current->sas_ss_size - sp, sizeof(u64));
	unsigned long end = thread_group_leader(current) ?
				    end_of_main_stack() :
				    arch_user_tls(regs, arch_user_is_32bit(regs));
	int outer;

	if (IS_ENABLED(CONFIG_ARM64) && stack->word_bytes == sizeof(u64) &&
	    inner > ARM64_SIGNAL_FRAME_TAIL_BYTES)
		inner -= ARM64_SIGNAL_FRAME_TAIL_BYTES;
	stack->data_bytes =
		round_down(copy_stack(stack->data, sp, min_t(unsigned long, inner, room), budget),
			   sizeof(u64));
	outer = (*budget - 3 * COST_SCANNED_PAGE) * SZ_1K / (COST_COPIED_KIB + COST_SCANNED_PAGE);
	outer = round_down(clamp_t(int, outer, 0, room - stack->data_bytes), sizeof(u64));
	end = round_down(end, sizeof(u64));
	if (end > outer && access_ok((const void __user *)end - outer, outer))
		copy_outer_end(stack, end, outer, budget);
}

/* A stack that is too large usually owes that to one frame, so the walk can step from end to end. */
static void copy_ends(struct fieldprof_stack *stack, unsigned long sp, u32 room, int *budget)
{
	int affordable = *budget * SZ_1K / (COST_COPIED_KIB + COST_SCANNED_PAGE);
	u32 outer = 0;

	if (stack->whole_bytes > room || stack->whole_bytes > max(affordable, 0)) {
		room = round_down(min_t(u32, room, max(affordable, 0)), sizeof(u64));
		if (stack->whole_bytes < MAX_STACK_BYTES)
			outer = round_down(min_t(u32, room / 2, OUTER_BYTES), sizeof(u64));
	}
	stack->data_bytes =
		round_down(copy_stack(stack->data, sp, room - outer, budget), sizeof(u64));
	copy_outer_end(stack, sp + stack->whole_bytes, outer, budget);
}

static bool may_look_up(const struct code_map *map)
{
	return map->budget > COST_LOOK_UP;
}

static void look_up(struct code_map *map, unsigned long address)
{
	u64 frame;

	if (!may_look_up(map))
		return;
	map->budget -= COST_RANGE_SEARCH;
	code_map_find(map, address, &frame);
}

/*
 * Goes backwards, because the last range moves into the place of one that turns out stale. A check
 * alone costs a fraction of the look-up that may have to follow it.
 */
static void check_known_ranges(struct code_map *map)
{
	unsigned int i = map->end - map->ranges;

	while (i--)
		if (may_look_up(map) && map->ranges[i].sample != map->sample)
			look_up(map, map->ranges[i].known_address);
		else if (map->budget >= COST_RANGE_CHECK)
			code_map_check(map, &map->ranges[i]);
}

/* Where libraries lie. Nearly every word of a stack is outside it, and costs one comparison. */
struct library_area {
	unsigned long start;
	unsigned long bytes;
};

static __always_inline struct library_area library_area_of(const struct mm_struct *mm)
{
	unsigned long bytes = (mm->total_vm << PAGE_SHIFT) + LIBRARY_HOLES_BYTES;

	/* Mappings usually go down from a base. PowerPC's loader picks places of its own. */
	if (IS_ENABLED(CONFIG_PPC) || mm->mmap_base < mm->task_size / 2 || bytes > mm->mmap_base)
		return (struct library_area){ SZ_64K, mm->task_size - SZ_64K };
	return (struct library_area){ mm->mmap_base - bytes, bytes };
}

static __always_inline unsigned long word_at(const struct fieldprof_stack *stack,
					     unsigned int index, bool is_32bit)
{
	return is_32bit ? ((const u32 *)stack->data)[index] :
			  ((const u64 *)stack->data)[index] & ARCH_CODE_ADDRESS_MASK;
}

/* A file's ranges are one page each until it has tables, but all that lies before them is the file's. */
static bool is_in_known_file(const struct code_map *map, unsigned long address)
{
	const struct code_range *range;

	for (range = map->ranges; range < map->end; range++)
		if (range->sample == map->sample &&
		    range->highest - address <= (u32)(range->bias + range->highest))
			return true;
	return false;
}

/* Looks @word up if it points to a page of code or, with @is_likely, to where one could be. */
static noinline void try_word(struct code_map *map, const struct fieldprof_stack *stack,
			      unsigned long word, bool is_likely)
{
	const struct mm_struct *mm = current->mm;

	map->budget -= COST_TRIED_WORD;
	if (word - stack->registers[FIELDPROF_SP] < stack->data_bytes ||
	    (word >= mm->start_code && word < mm->brk) || is_in_known_file(map, word))
		return;
	map->budget -= COST_SCANNED_PAGE << is_likely;
	if (address_has_code_page(word) || (is_likely && address_may_hide_code(word)))
		look_up(map, word);
}

/* A word that was tried and not looked up could be passed over in every sample. */
static bool may_try(const struct code_map *map, bool is_likely)
{
	return map->budget > COST_TRIED_WORD + (COST_SCANNED_PAGE << is_likely) + COST_LOOK_UP;
}

/* Returns the index at which the budget ended. */
static __always_inline unsigned int scan_words(struct code_map *map,
					       const struct fieldprof_stack *stack,
					       unsigned int index, unsigned int end, bool is_likely,
					       bool is_32bit)
{
	const struct library_area area = library_area_of(current->mm);
	unsigned long seen_page = 0;

	while (index < end && may_look_up(map)) {
		unsigned int batch_end = min(end, index + SCAN_BATCH);

		map->budget -= (batch_end - index) * COST_SCANNED_WORD;
		for (; index < batch_end; index++) {
			unsigned long word = word_at(stack, index, is_32bit);

			if (likely(word - area.start >= area.bytes) ||
			    word >> PAGE_SHIFT == seen_page)
				continue;
			if (!may_try(map, is_likely))
				return index;
			seen_page = word >> PAGE_SHIFT;
			try_word(map, stack, word, is_likely);
		}
	}
	return index;
}

static unsigned int scan(struct code_map *map, const struct fieldprof_stack *stack,
			 unsigned int index, unsigned int end, bool is_likely)
{
	if (IS_ENABLED(CONFIG_64BIT) && stack->word_bytes == sizeof(u64))
		return scan_words(map, stack, index, end, is_likely, false);
	return scan_words(map, stack, index, end, is_likely, true);
}

static bool is_in_program(unsigned long address)
{
	return address >= current->mm->start_code && address < current->mm->end_code;
}

/* One page locates the whole segment, so any valid range in the program will do. */
static void find_program(struct code_map *map)
{
	unsigned long start = current->mm->start_code;
	struct code_range *range;
	u64 frame;

	for (range = map->ranges; range < map->end; range++)
		if (is_in_program(range->known_address) && code_map_check(map, range))
			return;
	if (may_look_up(map) || (map->budget > COST_PAGE_LOOKUP && address_has_code_page(start)))
		code_map_find(map, start, &frame);
}

static void find_likely_code(struct code_map *map, const struct fieldprof_stack *stack)
{
	unsigned long link = stack->registers[FIELDPROF_LR];

	find_program(map);
	if (stack->interrupted && !is_in_known_file(map, link) && !is_in_program(link) &&
	    address_has_code_page(link))
		look_up(map, link);
	check_known_ranges(map);
}

/*
 * The C library has called main(), and its frames are the outermost; a thread has other data there.
 * If trying those words takes all of the budget, the next sample leaves them out, and the one
 * after it goes on.
 */
static void find_outer_code(struct code_map *map, const struct fieldprof_stack *stack,
			    unsigned int words)
{
	unsigned int first = words - min_t(unsigned int, words, OUTER_WORDS), end;

	/* The first stack with a gap is lost without them, and may be the first since main() began. */
	if (stack->outer_at && !map->had_gap) {
		map->next_outer_word = 0;
		map->is_starved = false;
	}
	map->had_gap = stack->outer_at;
	if (map->is_starved || !thread_group_leader(current) || !may_look_up(map)) {
		map->is_starved = false;
		return;
	}
	/* On PowerPC most words would be guessed at. A process that ran that code has its page. */
	if (IS_ENABLED(CONFIG_PPC) && !(current->flags & PF_FORKNOEXEC))
		scan(map, stack, first, words, false);
	end = scan(map, stack, first + map->next_outer_word, words, true);
	map->next_outer_word = end < words ? end - first : 0;
	map->is_starved = end < words || !may_look_up(map);
}

static void find_other_code(struct code_map *map, const struct fieldprof_stack *stack)
{
	unsigned int words = stack->data_bytes / stack->word_bytes;
	unsigned int first = map->next_word < words ? map->next_word : 0;

	find_outer_code(map, stack, words);
	if (map->scans >= EAGER_SCANS)
		map->budget = min(map->budget, BUDGET_LATER_SCAN);
	else if (map->scanned_task != current)
		first = 0;
	map->scanned_task = current;
	map->scans += map->scans < EAGER_SCANS;
	map->next_word = scan(map, stack, first, words, false);
	if (map->next_word == words)
		map->next_word = scan(map, stack, 0, first, false);
}

static u32 add_mappings(struct fieldprof_mappings *mappings, const struct code_map *map)
{
	unsigned long vdso = arch_vdso_start(current->mm);
	struct fieldprof_mapping *at = mappings->at;
	const struct generated_range *made;
	const struct code_range *range;

	for (range = map->ranges; range < map->end; range++)
		if (range->sample == map->sample)
			*at++ = (struct fieldprof_mapping){ range->known_address,
							    range->bias + range->known_address };
	for (made = map->generated; made < map->generated + CODE_MAP_GENERATED; made++)
		if (made->sample == map->sample)
			*at++ = (struct fieldprof_mapping){ made->start,
							    FIELDPROF_FRAME_GENERATED | made->start,
							    made->bytes };
	/* A signal's handler returns there, though no page of it may be present yet. */
	if (vdso)
		*at++ = (struct fieldprof_mapping){ vdso, address_lookup_vdso(current->mm, vdso) };
	*mappings = (struct fieldprof_mappings){ { FIELDPROF_SECTION_MAPPINGS,
						   (void *)at - (void *)mappings } };
	return mappings->section.bytes;
}

/* Only those have no period. */
static bool is_of_switch(const struct ring *ring)
{
	return !((const struct fieldprof_sample *)ring_record(ring))->period;
}

static bool may_copy(const struct ring *ring)
{
	enum ring_copies copies = READ_ONCE(ring->copies);

	if (is_of_switch(ring))
		return copies == RING_COPIES_ALL;
	return copies != RING_COPIES_NONE && ring->pace != RING_PACE_AHEAD;
}

u32 stack_copy_add(struct ring *ring, u32 size, const struct pt_regs *regs, struct code_map *map)
{
	struct fieldprof_stack *stack = ring_record(ring) + size;
	unsigned long sp = stack->registers[FIELDPROF_SP];
	u32 written = size + sizeof(*stack);
	u32 whole_bytes = stack_bytes(regs, sp, &map->budget);
	u32 bytes = min_t(u32, min_t(u32, whole_bytes, FIELDPROF_MAX_STACK_BYTES),
			  RING_CHUNK_FILL - written - MAPPINGS_BYTES);
	bool is_thrifty = ring->pace == RING_PACE_THRIFTY && !is_of_switch(ring);
	int reserved;

	static_assert(sizeof(*stack) + STACK_CHANGES_DATA_BYTES + MAPPINGS_BYTES <=
		      FIELDPROF_KEPT_STACK_BYTES);
	if (!may_copy(ring))
		return size;
	if (is_thrifty) {
		bytes = min_t(u32, bytes, STACK_CHANGES_DATA_BYTES);
		map->budget -= COST_STACK_CHANGES;
	}
	stack->whole_bytes = whole_bytes;
	if (!access_ok((const void __user *)sp,
		       stack->whole_bytes < MAX_STACK_BYTES ? stack->whole_bytes : bytes))
		bytes = 0;
	if (!ring_extend(ring, written, bytes + MAPPINGS_BYTES))
		return written;
	if (stack != ring_record(ring) + size)
		map->budget -= written * COST_COPIED_KIB / SZ_1K;

	stack = ring_record(ring) + size;
	/* Each such stack may be lost until the owner has sent its tables. */
	if (stack->whole_bytes > FIELDPROF_MAX_STACK_BYTES && !ring->lags) {
		map->budget -= COST_QUEUED_WAKE_UP;
		ring_wake(ring);
	}
	/* Code that is found is of no use without the words that lead to it. */
	reserved = cost_of_copy(min_t(u32, bytes, SMALL_STACK_BYTES));
	map->budget = max(map->budget + BUDGET_COPY_EXTRA, BUDGET_LEAST_COPY) - reserved;
	find_likely_code(map, stack);
	map->budget = max(map->budget, 0) + reserved;
	reserved = cost_kept_back(stack, bytes, map->budget);
	map->budget -= reserved;
	if (on_sig_stack(sp))
		copy_both_stacks(stack, regs, bytes, &map->budget);
	else
		copy_ends(stack, sp, bytes, &map->budget);
	map->budget += reserved;
	stack->section.bytes += stack->data_bytes;
	size += stack->section.bytes;
	find_other_code(map, stack);
	return size + add_mappings(ring_record(ring) + size, map);
}
