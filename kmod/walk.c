// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>

#include "arch/stack.h"
#include "footprint.h"
#include "stack_copy.h"
#include "trail.h"
#include "walk.h"

#define RULE_CACHE_BITS 11

static_assert(sizeof(struct fieldprof_sample) == 24,
	      "sections begin there, so another size takes another FIELDPROF_GENL_VERSION");

/* For a return address. No file's ID is given to other code, so an entry never goes stale. */
struct cached_rule {
	u64 frame;
	struct fieldprof_rule rule;
} __aligned(32);

typedef unsigned long unwind_word;

struct unwind_memory {
	struct walker_cpu
		*cpu; /* NULL in haste, when a word that reads as 0 counts as unreadable */
	unsigned long code_mask;
	bool is_narrow;
	bool has_back_chain;
};

static bool read_carefully(struct walker_cpu *cpu, unsigned long address, unsigned long *word,
			   bool narrow);

static __always_inline bool unwind_read(struct unwind_memory *memory, unsigned long address,
					unsigned long *word)
{
	if (memory->cpu)
		return read_carefully(memory->cpu, address, word, memory->is_narrow);
	*word = arch_read_user(address, memory->is_narrow);
	return *word;
}

#include "fieldprof_unwind.h"

/* Guarded by the claim on that CPU's ring. */
struct walker_cpu {
	struct code_map map;
	/* Of the walk that is under way. */
	const struct pt_regs *regs;
	struct unwind_cursor cursor;
	u64 *at; /* where its next frame goes */
	u64 *limit;
	u64 stop; /* the frame at which it ended */
	bool stack_faults;

	unsigned int next_word; /* see stack_copy_add() */
	struct trail trail;
	struct cached_rule rules[1 << RULE_CACHE_BITS];
};

struct walker {
	pid_t owner;
	struct walker_cpu *cpus[];
};

static __always_inline struct unwind_memory memory_of(struct walker_cpu *cpu, bool narrow)
{
	return (struct unwind_memory){ cpu, ARCH_CODE_ADDRESS_MASK & ~(unsigned long)narrow, narrow,
				       ARCH_HAS_BACK_CHAIN };
}

/* A read gives 0 for a fault too, and a fault is dear. So after the first, all go by the page. */
static bool read_carefully(struct walker_cpu *cpu, unsigned long address, unsigned long *word,
			   bool narrow)
{
	u32 narrow_word;

	*word = cpu->stack_faults ? 0 : arch_read_user(address, narrow);
	if (likely(*word))
		return true;
	cpu->map.budget -= COST_PAGE_LOOKUP + (cpu->stack_faults ? 0 : 2 * COST_FAULT);
	cpu->stack_faults = true;
	if (!IS_ALIGNED(address, narrow ? sizeof(narrow_word) : sizeof(*word)))
		return false;
	if (!narrow)
		return pages_read(word, address, sizeof(*word));
	if (!pages_read(&narrow_word, address, sizeof(narrow_word)))
		return false;
	*word = narrow_word;
	return true;
}

static __always_inline struct cached_rule *cached_rule_of(struct walker_cpu *cpu, u64 frame)
{
	return &cpu->rules[hash_32(frame, RULE_CACHE_BITS)];
}

static enum fieldprof_walk_end end_outside_files(struct walker_cpu *cpu, u64 frame)
{
	bool interrupted = cpu->cursor.interrupted;

	if (!interrupted && !(frame & FIELDPROF_FRAME_GENERATED) &&
	    cpu->map.locator.mappings != MAPPINGS_BUSY)
		return FIELDPROF_WALK_BAD_STACK;
	if (interrupted)
		*cpu->at++ = frame;
	cpu->stop = frame;
	return frame & FIELDPROF_FRAME_GENERATED ? FIELDPROF_WALK_GENERATED :
						   FIELDPROF_WALK_NO_FILE;
}

static u32 anchor_of(const struct walker_cpu *cpu, unsigned int number)
{
	unsigned long values[FIELDPROF_REGISTERS];

	arch_user_registers(cpu->regs, arch_user_is_narrow(cpu->regs), values);
	if (number >= FIELDPROF_ANCHORS || values[FIELDPROF_SP] != cpu->cursor.sp)
		return 0;
	return arch_user_anchor(cpu->regs, number);
}

/* In place of an end: the table has yet to come. */
#define WALK_LACKS_TABLE FIELDPROF_WALK_ENDS

/* Adds the frame at the cursor, whatever it takes, and moves on to its caller or says why not. */
static noinline enum fieldprof_walk_end walk_carefully(struct walker_cpu *cpu, bool narrow)
{
	struct unwind_memory memory = memory_of(cpu, narrow);
	struct unwind_cursor *cursor = &cpu->cursor;
	unsigned long address = cursor->pc - !cursor->interrupted;
	const struct fieldprof_table *table;
	const struct fieldprof_rule *rule;
	const struct code_range *range;
	u64 frame;

	cpu->map.budget -= COST_CAREFUL_FRAME + COST_TABLE_SEARCH;
	range = code_map_find(&cpu->map, address, &frame);
	if (!range)
		return end_outside_files(cpu, frame);
	frame = range->bias + address;
	table = tables_find(&range->file->tables, frame);
	if (!table || table == TABLE_WITHHELD) {
		if (table && cursor->interrupted)
			*cpu->at++ = frame;
		cpu->stop = frame;
		return table ? FIELDPROF_WALK_NO_RULE : WALK_LACKS_TABLE;
	}
	if (!cursor->interrupted && !fieldprof_table_ends_call(table, frame))
		return FIELDPROF_WALK_BAD_STACK;

	rule = fieldprof_table_rule(table, frame);
	if (!cursor->interrupted && rule->kind == FIELDPROF_RULE_SIGNAL)
		frame++; /* no call led to a signal's trampoline */
	cpu->stop = *cpu->at++ = frame;
	if (rule->kind == FIELDPROF_RULE_ANCHORED)
		return unwind_anchored(&memory, cursor, rule, anchor_of(cpu, rule->base));
	return unwind_step(&memory, cursor, rule);
}

static __always_inline const struct code_range *recall_range(struct code_map *map,
							     unsigned long address)
{
	bool holds;
	const struct code_range *range = code_map_recall(map, address, &holds);

	return likely(holds) ? range : NULL;
}

/* The rule where the code was interrupted, if its range and table are at hand. */
static __always_inline const struct fieldprof_rule *first_rule(const struct code_range *range,
							       u32 offset)
{
	const struct fieldprof_table *table = tables_find(&range->file->tables, offset);

	return likely(table && table != TABLE_WITHHELD) ? fieldprof_table_rule(table, offset) :
							  NULL;
}

static noinline bool cache_rule(struct cached_rule *cached, const struct code_range *range,
				u64 frame)
{
	const struct fieldprof_table *table = tables_find(&range->file->tables, frame);
	const struct fieldprof_rule *rule;

	if (!table || table == TABLE_WITHHELD || !fieldprof_table_ends_call(table, frame))
		return false;
	rule = fieldprof_table_rule(table, frame);
	*cached = (struct cached_rule){ frame, *rule };
	return true;
}

/* Adds the frames that repeat the last, at half the cost. Returns @limit, raised by what that saves. */
static __always_inline const u64 *walk_recursion(struct walker_cpu *cpu,
						 struct unwind_cursor *cursor, u64 **at,
						 const u64 *limit, const struct cached_rule *cached,
						 bool narrow)
{
	const u64 *first = *at, *end = min_t(const u64 *, cpu->limit, limit + (limit - first));
	struct unwind_memory memory = memory_of(NULL, narrow);
	const unsigned long pc = cursor->pc;

	while (*at < end && cursor->pc == pc &&
	       unwind_call(&memory, cursor, &cached->rule) == FIELDPROF_WALK_GOES_ON)
		*(*at)++ = cached->frame;
	cpu->map.budget += (*at - first) / 2 * COST_FRAME;
	return min_t(const u64 *, cpu->limit, limit + (*at - first) / 2);
}

/*
 * Goes as far as known ranges and their tables lead, and returns whether that is the whole stack, with
 * the *@shared frames of the trail, which it tries from @next on unless that is NULL.
 * Otherwise the cursor is at a frame that has yet to be added. Nearly every walk is this alone.
 */
static __always_inline bool walk_hastily(struct walker_cpu *cpu, struct unwind_cursor *cursor,
					 u64 **at, const struct trail_frame *next,
					 unsigned int *shared, bool narrow)
{
	const u64 *limit = min(cpu->limit, *at + max(cpu->map.budget, 0) / COST_FRAME);
	struct unwind_memory memory = memory_of(NULL, narrow);
	const struct fieldprof_rule *rule;
	const struct code_range *range;
	unsigned long start, bytes;
	u64 bias;

	range = recall_range(&cpu->map, cursor->pc - !cursor->interrupted);
	if (unlikely(!range || *at >= limit))
		return false;
	if (likely(cursor->interrupted)) {
		**at = range->bias + cursor->pc;
		rule = first_rule(range, **at);
		if (unlikely(!rule || rule->kind != FIELDPROF_RULE_CALLED ||
			     unwind_step(&memory, cursor, rule) != FIELDPROF_WALK_GOES_ON))
			return false;
		++*at;
	}

	for (cursor->interrupted = false; range; range = recall_range(&cpu->map, cursor->pc - 1)) {
		start = range->start + 1;
		bytes = range->bytes;
		bias = range->bias - 1;
		while (cursor->pc - start < bytes) {
			struct cached_rule *cached = cached_rule_of(cpu, bias + cursor->pc);

			if (unlikely(*at >= limit))
				return false;
			if (next && unlikely(cursor->sp >= next->sp)) {
				*shared = trail_join(&cpu->trail, &cpu->map, &next, cursor->pc,
						     cursor->sp, narrow);
				if (*shared && *at + *shared <= cpu->limit)
					return true;
				if (*shared)
					next = cpu->trail.frames;
				*shared = 0;
			}
			if (unlikely(cached->frame != bias + cursor->pc)) {
				if (!cache_rule(cached, range, bias + cursor->pc))
					return false;
				limit -= DIV_ROUND_UP(COST_TABLE_SEARCH, COST_FRAME);
			}
			**at = cached->frame;
			if (unlikely(cached->rule.kind != FIELDPROF_RULE_CALLED)) {
				*at += cached->rule.kind == FIELDPROF_RULE_OUTERMOST;
				return cached->rule.kind == FIELDPROF_RULE_OUTERMOST;
			}
			if (unlikely(unwind_call(&memory, cursor, &cached->rule) !=
				     FIELDPROF_WALK_GOES_ON))
				return false;
			++*at;
			if (unlikely(bias + cursor->pc == cached->frame))
				limit = walk_recursion(cpu, cursor, at, limit, cached, narrow);
		}
		limit--; /* pays for the next range */
	}
	return false;
}

/* Member by member, or the compiler would keep a local one in memory. */
static __always_inline void copy_cursor(struct unwind_cursor *to, const struct unwind_cursor *from)
{
	to->pc = from->pc;
	to->sp = from->sp;
	to->lr = from->lr;
	to->fp.value = from->fp.value;
	to->fp.saved_at = from->fp.saved_at;
	to->fp2.value = from->fp2.value;
	to->fp2.saved_at = from->fp2.saved_at;
	to->interrupted = from->interrupted;
}

/* Takes over where the first hasty walk stopped, at @cpu's cursor. @first is where that began. */
static enum fieldprof_walk_end walk_on(struct walker_cpu *cpu, const u64 *first, bool narrow)
{
	enum fieldprof_walk_end end;
	struct unwind_cursor cursor;
	const u64 *paid = first;
	u64 *at;

	cpu->stack_faults = false;
	cpu->stop = 0;
	for (;;) {
		cpu->map.budget -= (cpu->at - paid) * COST_FRAME;
		if (cpu->at > first)
			cpu->stop = cpu->at[-1];
		if (cpu->at == cpu->limit || (cpu->at > first && cpu->map.budget < COST_FRAME))
			return FIELDPROF_WALK_TOO_DEEP;
		end = walk_carefully(cpu, narrow);
		if (end != FIELDPROF_WALK_GOES_ON)
			return end;
		paid = at = cpu->at;
		if (cpu->stack_faults)
			continue;
		copy_cursor(&cursor, &cpu->cursor);
		end = walk_hastily(cpu, &cursor, &at, NULL, NULL, narrow) ? FIELDPROF_WALK_WHOLE :
									    end;
		copy_cursor(&cpu->cursor, &cursor);
		cpu->at = at;
		if (end == FIELDPROF_WALK_WHOLE)
			return end;
	}
}

static u32 add_stack(struct walker_cpu *cpu, struct ring *ring, u32 size,
		     const struct pt_regs *regs)
{
	struct unwind_memory memory = memory_of(cpu, arch_user_is_narrow(regs));
	struct fieldprof_stack *stack = ring_record(ring) + size;
	const struct unwind_cursor *cursor = &cpu->cursor;
	unsigned int i;

	if (tables_note_miss(&files_of_frame(cpu->map.locator.files, cpu->stop)->tables, cpu->stop))
		ring_wake(ring);
	*stack = (struct fieldprof_stack){
		.section = { FIELDPROF_SECTION_STACK, sizeof(*stack) },
		.word_bytes = memory.is_narrow ? sizeof(u32) : sizeof(u64),
		.interrupted = cursor->interrupted,
		.pc = cursor->pc,
		.registers = {
			[FIELDPROF_SP] = cursor->sp,
			[FIELDPROF_FP] = unwind_value(&memory, cursor->fp),
			[FIELDPROF_FP2] = unwind_value(&memory, cursor->fp2),
			[FIELDPROF_LR] = cursor->lr,
		},
	};
	for (i = 0; memory.is_narrow && i < FIELDPROF_ANCHORS; i++)
		stack->anchors[i] = anchor_of(cpu, i);
	return stack_copy_add(ring, size, regs, &cpu->map, &cpu->next_word);
}

/* Returns the record's new size. */
static __always_inline u32 close_frames(struct fieldprof_sample *sample,
					struct fieldprof_frames *frames, const u64 *end_of_frames,
					enum fieldprof_walk_end end)
{
	frames->section.kind = FIELDPROF_SECTION_USER_FRAMES;
	frames->section.bytes = (void *)end_of_frames - (void *)frames;
	frames->end = end;
	frames->is_trail = false;
	frames->shared = 0;
	if (sample->context == FIELDPROF_CONTEXT_USER)
		sample->ip = frames->at[0];
	return (void *)end_of_frames - (void *)sample;
}

static noinline u32 finish_user(struct walker_cpu *cpu, struct ring *ring,
				struct fieldprof_frames *frames, const struct pt_regs *regs)
{
	enum fieldprof_walk_end end = walk_on(cpu, frames->at, arch_user_is_narrow(regs));
	u32 size;

	if (end != FIELDPROF_WALK_WHOLE)
		*cpu->at++ = cpu->stop;
	size = close_frames(ring_record(ring), frames, cpu->at,
			    end == WALK_LACKS_TABLE ? FIELDPROF_WALK_GOES_ON : end);
	if (end == WALK_LACKS_TABLE)
		size = add_stack(cpu, ring, size, regs);
	locator_finish(&cpu->map.locator);
	return size;
}

static unsigned long range_bit(const struct code_map *map, u64 frame, unsigned long *pc)
{
	const struct code_range *range;

	for (range = map->ranges; range < map->end; range++) {
		*pc = frame - range->bias + 1;
		if (range->sample == map->sample && *pc - 1 + range->bias == frame &&
		    *pc - 1 - range->start < range->bytes)
			return BIT(range - map->ranges);
	}
	return 0;
}

/* Works inwards from the outermost of @frames, which a hasty walk has just left at @sp. */
static noinline void lay_trail(struct walker_cpu *cpu, struct fieldprof_frames *frames,
			       unsigned long sp, bool narrow)
{
	const u64 *at = (const u64 *)((void *)frames + frames->section.bytes) - 1;
	int room = min(TRAIL_FRAMES,
		       (cpu->map.budget - (int)(at - frames->at) * COST_FRAME) / COST_LAID_FRAME);
	struct trail_frame *caller = cpu->trail.frames;

	for (; at > frames->at && room > 0; at--, room--, caller++) {
		const struct cached_rule *cached = cached_rule_of(cpu, *at);
		struct trail_frame *frame = caller + 1;

		frame->ranges = range_bit(&cpu->map, *at, &frame->pc);
		if (!frame->ranges)
			break;
		frame->ranges |= caller->ranges;
		frame->sp = sp;
		if (caller == cpu->trail.frames)
			continue;
		if (cached->frame != *at || cached->rule.base != FIELDPROF_SP ||
		    cached->rule.cfa_is_saved)
			break;
		frame->sp = caller->sp - cached->rule.cfa;
		frame->slot = caller->sp + cached->rule.pc;
		frame->word = arch_read_user(frame->slot, narrow);
		if ((frame->word & memory_of(NULL, narrow).code_mask) != caller->pc)
			break;
	}
	cpu->trail.innermost = caller;
	cpu->trail.layout = cpu->map.layout;
	cpu->trail.life = TRAIL_LIFE;
	frames->is_trail = true;
}

static __always_inline u32 add_user(struct walker_cpu *cpu, struct ring *ring, u32 size,
				    struct pt_regs *regs, bool narrow)
{
	struct fieldprof_frames *frames = ring_record(ring) + size;
	unsigned long values[FIELDPROF_REGISTERS];
	struct trail *trail = &cpu->trail;
	const struct trail_frame *next;
	struct unwind_cursor cursor;
	unsigned int shared = 0;
	u64 *at = frames->at;

	arch_user_registers(regs, narrow, values);
	cursor = (struct unwind_cursor){
		.pc = instruction_pointer(regs) & memory_of(NULL, narrow).code_mask,
		.sp = values[FIELDPROF_SP],
		.lr = values[FIELDPROF_LR],
		.fp.value = values[FIELDPROF_FP],
		.fp2.value = values[FIELDPROF_FP2],
		.interrupted = true,
	};
	cpu->limit = at + FIELDPROF_MAX_USER_FRAMES;
	/* A sample that is to be the next trail has to have all its frames. */
	next = likely(--trail->life > 0) ? trail_begin(trail, &cpu->map) : trail->frames;
	/* A second copy of the loop, for 32-bit programs on a 64-bit kernel, is not worth its size. */
	if (likely(narrow == !IS_ENABLED(CONFIG_64BIT) &&
		   walk_hastily(cpu, &cursor, &at, next, &shared, narrow))) {
		size = close_frames((void *)frames - size, frames, at, FIELDPROF_WALK_WHOLE);
		frames->shared = shared;
		if (unlikely(!shared))
			trail->life -= TRAIL_MISS;
		if (unlikely(!shared && trail->life <= 0))
			lay_trail(cpu, frames, cursor.sp, narrow);
		return size;
	}
	copy_cursor(&cpu->cursor, &cursor);
	cpu->at = at;
	cpu->regs = regs;
	return finish_user(cpu, ring, frames, regs);
}

static noinline u32 add_kernel(struct fieldprof_frames *frames, struct pt_regs *regs, int *budget)
{
	unsigned int count =
		arch_walk_kernel(regs, frames->at, FIELDPROF_MAX_KERNEL_FRAMES, budget);
	bool is_cut = count + ARCH_ENTRIES_PER_STEP > FIELDPROF_MAX_KERNEL_FRAMES || *budget < 0;

	*frames = (struct fieldprof_frames){
		{ FIELDPROF_SECTION_KERNEL_FRAMES, struct_size(frames, at, count) },
		.end = is_cut ? FIELDPROF_WALK_TOO_DEEP : FIELDPROF_WALK_WHOLE
	};
	return frames->section.bytes;
}

/* The registers with which the task entered the kernel, or NULL if it has no user stack now. */
static struct pt_regs *entry_registers(void)
{
	struct pt_regs *regs;

	if (!current->mm || current->flags & PF_KTHREAD)
		return NULL;
	regs = task_pt_regs(current);
	/*
	 * In an exec the memory may be the new program's already. None of its code has run, so none
	 * is present, wherever it is mapped.
	 */
	if (!instruction_pointer(regs) ||
	    (current->in_execve && !locate_has_code_page(instruction_pointer(regs))))
		return NULL;
	return regs;
}

u32 walk_stacks(struct walker *walker, struct ring *ring, u32 size, struct pt_regs *regs,
		bool may_wake)
{
	struct walker_cpu *cpu = walker->cpus[smp_processor_id()];
	struct fieldprof_sample *sample = ring_record(ring);
	struct code_map *map = &cpu->map;
	unsigned int access;

	map->budget = BUDGET_STACKS;
	if (!user_mode(regs)) {
		size += add_kernel((void *)sample + size, regs, &map->budget);
		regs = entry_registers();
		if (!regs || map->budget < 0)
			return size;
	}
	/* Making tables for its own stack would be work that the owner causes by working. */
	if (unlikely(current->tgid == walker->owner)) {
		if (sample->context == FIELDPROF_CONTEXT_USER)
			sample->ip = locate_alone(map->locator.files, instruction_pointer(regs),
						  may_wake);
		return size;
	}

	code_map_begin(map, may_wake);
	pagefault_disable();
	access = arch_user_open();
	size = arch_user_is_narrow(regs) ? add_user(cpu, ring, size, regs, true) :
					   add_user(cpu, ring, size, regs, false);
	arch_user_close(access);
	pagefault_enable();
	return size;
}

bool walk_is_supported(void)
{
	return ARCH_WALKS_STACKS;
}

void walker_free(struct walker *walker)
{
	int cpu;

	if (!walker)
		return;
	for_each_possible_cpu(cpu)
		footprint_free(walker->cpus[cpu], sizeof(struct walker_cpu));
	kfree(walker);
}

struct walker *walker_alloc(struct files *files)
{
	struct walker *walker = kzalloc(struct_size(walker, cpus, nr_cpu_ids), GFP_KERNEL);
	int cpu;

	if (!walker)
		return NULL;
	walker->owner = current->tgid;
	for_each_possible_cpu(cpu) {
		walker->cpus[cpu] = footprint_alloc(sizeof(struct walker_cpu),
						    GFP_KERNEL | __GFP_ZERO, cpu_to_node(cpu));
		if (!walker->cpus[cpu]) {
			walker_free(walker);
			return NULL;
		}
		trail_init(&walker->cpus[cpu]->trail);
		code_map_init(&walker->cpus[cpu]->map, files);
	}
	return walker;
}

int __init walk_init(void)
{
	return arch_walk_init();
}

void walk_exit(void)
{
	arch_walk_exit();
}
