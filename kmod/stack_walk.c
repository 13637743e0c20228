// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/task_stack.h>
#include <linux/slab.h>

#include "arch/kernel_walk.h"
#include "counted_alloc.h"
#include "deferred_walk.h"
#include "stack_walk.h"
#include "wait_memo.h"
#include "walk_fast.h"
#include "walk_slow.h"

static_assert(sizeof(struct fieldprof_sample) == 24,
	      "sections begin there, so another size takes another FIELDPROF_GENL_VERSION");

struct walker {
	pid_t owner;
	size_t cpu_bytes;
	struct walker_cpu *cpus[];
};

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

/* Makes @frames the new stack prefix. The fast walk has just ended at their outermost, at @sp. */
static noinline void renew_prefix(struct walker_cpu *cpu, struct fieldprof_frames *frames,
				  unsigned long sp, bool is_32bit)
{
	const u64 *at = (const u64 *)((void *)frames + frames->section.bytes) - 1;
	int room = min(STACK_PREFIX_FRAMES,
		       (cpu->map.budget - (int)(at - frames->at) * COST_FRAME) / COST_PREFIX_FRAME);
	struct prefix_frame *caller = cpu->prefix.frames;

	for (; at > frames->at && room > 0; at--, room--, caller++) {
		const struct cached_rule *cached = cached_rule_of(cpu, *at);
		struct prefix_frame *frame = caller + 1;

		frame->ranges = range_bit(&cpu->map, *at, &frame->pc);
		if (!frame->ranges)
			break;
		frame->ranges |= caller->ranges;
		frame->sp = sp;
		if (caller == cpu->prefix.frames)
			continue;
		if (cached->frame != *at || cached->rule.base != FIELDPROF_SP ||
		    cached->rule.cfa_is_saved)
			break;
		frame->sp = caller->sp - cached->rule.cfa;
		frame->slot = caller->sp + cached->rule.pc;
		frame->word = arch_read_user(frame->slot, is_32bit);
		if ((frame->word & memory_of(NULL, is_32bit).code_mask) != caller->pc)
			break;
	}
	cpu->prefix.innermost = caller;
	cpu->prefix.layout = cpu->map.layout;
	cpu->prefix.life = STACK_PREFIX_LIFE;
	frames->is_prefix = true;
}

static __always_inline u32 add_user(struct walker_cpu *cpu, struct ring *ring, u32 size,
				    struct pt_regs *regs, bool is_32bit)
{
	struct fieldprof_frames *frames = ring_record(ring) + size;
	unsigned long values[FIELDPROF_REGISTERS];
	struct stack_prefix *prefix = &cpu->prefix;
	const struct prefix_frame *next;
	struct unwind_cursor cursor;
	unsigned int shared = 0;
	u64 *at = frames->at;

	arch_user_registers(regs, is_32bit, values);
	cursor = (struct unwind_cursor){
		.pc = instruction_pointer(regs) & memory_of(NULL, is_32bit).code_mask,
		.sp = values[FIELDPROF_SP],
		.lr = values[FIELDPROF_LR],
		.fp.value = values[FIELDPROF_FP],
		.fp2.value = values[FIELDPROF_FP2],
		.interrupted = true,
	};
	cpu->limit = at + FIELDPROF_MAX_USER_FRAMES;
	/* A sample that is to be the next prefix has to have all its frames. */
	next = likely(--prefix->life > 0) ? stack_prefix_begin(prefix, &cpu->map) : prefix->frames;
	/* A second copy of the loop, for 32-bit programs on a 64-bit kernel, is not worth its size. */
	if (likely(is_32bit == !IS_ENABLED(CONFIG_64BIT) &&
		   walk_fast(cpu, &cursor, &at, next, &shared, is_32bit))) {
		size = close_frames((void *)frames - size, frames, at, FIELDPROF_WALK_WHOLE);
		frames->shared = shared;
		if (unlikely(!shared))
			prefix->life -= STACK_PREFIX_MISS;
		/* After a switch, the next stack is another task's. */
		if (unlikely(!shared && prefix->life <= 0) && !is_switch(ring_record(ring)))
			renew_prefix(cpu, frames, cursor.sp, is_32bit);
		return size;
	}
	copy_cursor(&cpu->cursor, &cursor);
	cpu->at = at;
	cpu->regs = regs;
	return walk_slow_finish(cpu, ring, frames, regs);
}

/*
 * A switch's own place is the call of schedule() or the like. That is the first caller, which passes
 * through the place of the section's header.
 */
static void walk_from_switch(struct fieldprof_sample *sample, struct pt_regs *regs,
			     struct kernel_walk *walk)
{
	u64 *own = --walk->at;

	static_assert(sizeof(struct fieldprof_frames) == sizeof(*own));
	*own = instruction_pointer(regs);
	walk->budget += BUDGET_SWITCH_EXTRA;
	arch_walk_switch(regs, walk);
	walk->budget = min(walk->budget, BUDGET_STACKS);
	sample->ip = (*own & ~1UL) - 1;
	walk->at = max(walk->at, own + 1);
}

/* Returns the record's new size. */
static noinline u32 add_kernel(struct ring *ring, u32 size, struct pt_regs *regs, int *budget)
{
	struct fieldprof_sample *sample = ring_record(ring);
	struct fieldprof_frames *frames = (void *)sample + size;
	struct kernel_walk walk = { frames->at, frames->at + FIELDPROF_MAX_KERNEL_FRAMES, *budget };

	if (is_switch(sample))
		walk_from_switch(sample, regs, &walk);
	else
		arch_walk_kernel(regs, &walk);
	*budget = walk.budget;
	*frames = (struct fieldprof_frames){
		{ FIELDPROF_SECTION_KERNEL_FRAMES, (void *)walk.at - (void *)frames },
		.end = kernel_walk_end(&walk),
	};
	size += frames->section.bytes;
	if (unlikely(walk.deferred_sp)) {
		size = deferred_walk_add(ring, size, STACK_WALK_BYTES, walk.deferred_sp, budget);
		/* The deferred walk may yet make it whole, and then it must not lack its user frames. */
		*budget = max(*budget, 0);
	}
	return size;
}

/* The registers with which the task entered the kernel, or NULL if it has no user stack now. */
static __always_inline struct pt_regs *entry_registers(void)
{
	struct pt_regs *regs;

	if (!current->mm || current->flags & PF_KTHREAD)
		return NULL;
	regs = task_pt_regs(current);
	/*
	 * In an exec the memory may be the new program's already. None of its code has run, so none
	 * is present, wherever it is mapped. PowerPC gives io_uring's workers no registers.
	 */
	if (!regs || !instruction_pointer(regs) ||
	    (current->in_execve && !address_has_code_page(instruction_pointer(regs))))
		return NULL;
	return regs;
}

/* stack_walk_sample() with the budget that is left. */
static noinline u32 add_stacks(struct walker *walker, struct ring *ring, u32 size,
			       struct pt_regs *regs, bool may_wake, struct walker_cpu *cpu)
{
	struct code_map *map = &cpu->map;
	unsigned int access;

	if (!user_mode(regs)) {
		size = add_kernel(ring, size, regs, &map->budget);
		regs = entry_registers();
		if (!regs || map->budget < 0)
			return size;
	}
	/* While the owner makes a table it reads nothing, and copies of its stack would fill the ring. */
	if (unlikely(current->tgid == walker->owner) && ring_is_half_full(ring)) {
		struct fieldprof_sample *sample = ring_record(ring);

		if (sample->context == FIELDPROF_CONTEXT_USER)
			sample->ip = address_lookup_once(map->lookup.files,
							 instruction_pointer(regs), may_wake);
		return size;
	}

	code_map_begin(map, may_wake);
	pagefault_disable();
	access = arch_user_open();
	size = arch_user_is_32bit(regs) ? add_user(cpu, ring, size, regs, true) :
					  add_user(cpu, ring, size, regs, false);
	arch_user_close(access);
	pagefault_enable();
	return size;
}

u32 stack_walk_sample(struct walker *walker, struct ring *ring, u32 size, struct pt_regs *regs,
		      bool may_wake)
{
	struct walker_cpu *cpu = walker->cpus[smp_processor_id()];

	cpu->map.budget = BUDGET_STACKS;
	return add_stacks(walker, ring, size, regs, may_wake, cpu);
}

u32 stack_walk_switch(struct walker *walker, struct ring *ring, u32 size, struct pt_regs *regs)
{
	struct walker_cpu *cpu = walker->cpus[smp_processor_id()];
	const u32 kernel_at = size;
	struct code_map *map = &cpu->map;

	map->budget = BUDGET_STACKS;
	size = add_kernel(ring, size, regs, &map->budget);
	regs = entry_registers();
	if (!regs || !user_mode(regs) || map->budget < 0)
		return size;
	if (likely(wait_memo_recall(cpu->memo, map, ring_record(ring) + kernel_at, size - kernel_at,
				    regs)))
		return kernel_at + sizeof(struct fieldprof_wait);
	size = add_stacks(walker, ring, size, regs, false, cpu);
	return kernel_at + wait_memo_learn(cpu->memo, map, ring_record(ring) + kernel_at,
					   size - kernel_at, regs);
}

u32 stack_walk_aside(struct walker *walker, const struct ring *ring,
		     struct fieldprof_sample *sample, struct pt_regs *regs, bool may_wake)
{
	/* Every position falls on @sample, near the end of a chunk that no other follows. */
	const u32 head = RING_CHUNK_FILL - sizeof(*sample) - STACK_WALK_BYTES;
	struct ring aside = { .data = sample, .head = head, .tail = head, .wake = ring->wake };
	struct stack_prefix *prefix = &walker->cpus[smp_processor_id()]->prefix;
	const int life = prefix->life;
	u32 size = sizeof(*sample);

	regs = regs ?: entry_registers();
	/* The reader would not learn of a new prefix, so the old one has to last. */
	prefix->life = STACK_PREFIX_LIFE;
	if (regs)
		size = stack_walk_sample(walker, &aside, size, regs, may_wake);
	prefix->life = life;
	return size;
}

/* Joining the prefix has checked the range of each. */
void stack_walk_shared_frames(const struct walker *walker, u64 *frames, unsigned int count)
{
	const struct walker_cpu *cpu = walker->cpus[smp_processor_id()];
	const struct code_range *range = cpu->map.ranges;

	for (; count; count--) {
		const struct prefix_frame *frame = &cpu->prefix.frames[count];
		unsigned long address = frame->pc - 1, ranges = frame->ranges;

		for (; ranges &&
		       (address - range->start >= range->bytes || range->sample != cpu->map.sample);
		     ranges &= ranges - 1)
			range = &cpu->map.ranges[__ffs(ranges)];
		*frames++ = range->bias + address;
	}
}

void stack_walk_forget_prefix(struct walker *walker)
{
	struct stack_prefix *prefix = &walker->cpus[smp_processor_id()]->prefix;

	prefix->innermost = prefix->frames;
	prefix->life = 0;
}

bool stack_walk_is_supported(void)
{
	return ARCH_WALKS_STACKS;
}

void walker_free(struct walker *walker)
{
	int cpu;

	if (!walker)
		return;
	for_each_possible_cpu(cpu)
		counted_free(walker->cpus[cpu], walker->cpu_bytes);
	kfree(walker);
}

struct walker *walker_alloc(struct file_ids *files, bool at_switches)
{
	const unsigned int nr_programs = at_switches ? CODE_MAP_PROGRAMS : 1;
	struct walker *walker = kzalloc(struct_size(walker, cpus, nr_cpu_ids), GFP_KERNEL);
	int cpu;

	if (!walker)
		return NULL;
	walker->owner = current->tgid;
	walker->cpu_bytes = struct_size(*walker->cpus, programs, nr_programs) +
			    (at_switches ? sizeof(struct wait_memo) : 0);
	for_each_possible_cpu(cpu) {
		walker->cpus[cpu] =
			counted_alloc(walker->cpu_bytes, GFP_KERNEL | __GFP_ZERO, cpu_to_node(cpu));
		if (!walker->cpus[cpu]) {
			walker_free(walker);
			return NULL;
		}
		if (at_switches)
			walker->cpus[cpu]->memo = (void *)&walker->cpus[cpu]->programs[nr_programs];
		stack_prefix_init(&walker->cpus[cpu]->prefix);
		code_map_init(&walker->cpus[cpu]->map, files, walker->cpus[cpu]->programs,
			      nr_programs);
	}
	return walker;
}

int __init stack_walk_init(void)
{
	return arch_walk_init();
}

void stack_walk_exit(void)
{
	arch_walk_exit();
}
