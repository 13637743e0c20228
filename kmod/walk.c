// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>
#include <linux/slab.h>

#include "arch/stack.h"
#include "footprint.h"
#include "stack_copy.h"
#include "walk.h"

#define RULE_CACHE_BITS 9

static_assert(sizeof(struct fieldprof_sample) == 24,
	      "sections begin there, so another size takes another FIELDPROF_GENL_VERSION");

/* For a return address. No file's ID is given to other code, so an entry never goes stale. */
struct cached_rule {
	u64 frame;
	struct fieldprof_rule rule;
} __aligned(32);

/* Guarded by the claim on that CPU's ring. */
struct walker_cpu {
	struct cached_rule rules[1 << RULE_CACHE_BITS];
	struct code_map map;
	struct code_hints hints;
};

struct walker {
	pid_t owner;
	struct walker_cpu *cpus[];
};

typedef unsigned long unwind_word;

struct unwind_memory {
	struct walker_cpu *cpu;
	unsigned long code_mask;
	bool is_narrow;
	bool has_back_chain;
};

#define UNREADABLE 1UL

/* A read gives 0 for a fault, too. Returns the word, or UNREADABLE. */
static noinline unsigned long read_by_page(struct walker_cpu *cpu, unsigned long address,
					   bool narrow)
{
	unsigned long wide;
	u32 word;

	cpu->map.budget -= COST_FAULT + COST_PAGE_LOOKUP;
	if (cpu->map.budget < 0 || !IS_ALIGNED(address, narrow ? sizeof(word) : sizeof(wide)))
		return UNREADABLE;
	if (narrow)
		return pages_read(&word, address, sizeof(word)) ? word : UNREADABLE;
	return pages_read(&wide, address, sizeof(wide)) ? wide : UNREADABLE;
}

static __always_inline bool unwind_read(struct unwind_memory *memory, unsigned long address,
					unsigned long *word)
{
	*word = arch_read_user(address, memory->is_narrow);
	if (likely(*word))
		return true;
	*word = read_by_page(memory->cpu, address, memory->is_narrow);
	return *word != UNREADABLE;
}

#include "fieldprof_unwind.h"

static __always_inline struct unwind_cursor first_cursor(const struct pt_regs *regs,
							 const struct unwind_memory *memory)
{
	unsigned long values[FIELDPROF_REGISTERS];

	arch_user_registers(regs, memory->is_narrow, values);
	return (struct unwind_cursor){
		.pc = instruction_pointer((struct pt_regs *)regs) & memory->code_mask,
		.sp = values[FIELDPROF_SP],
		.lr = values[FIELDPROF_LR],
		.fp.value = values[FIELDPROF_FP],
		.fp2.value = values[FIELDPROF_FP2],
		.interrupted = true,
	};
}

/* Returns NULL, and says in @end why, if there is none. */
static __always_inline const struct fieldprof_rule *search_table(struct code_map *map, u64 frame,
								 bool interrupted,
								 enum fieldprof_walk_end *end)
{
	struct file_tables *tables = &files_of_frame(map->locator.files, frame)->tables;
	const struct fieldprof_table *table = tables_find(tables, frame);

	map->budget -= COST_TABLE_SEARCH;
	if (unlikely(!table))
		*end = FIELDPROF_WALK_GOES_ON;
	else if (unlikely(table == TABLE_WITHHELD))
		*end = FIELDPROF_WALK_NO_RULE;
	else if (unlikely(!interrupted && !fieldprof_table_ends_call(table, frame)))
		*end = FIELDPROF_WALK_BAD_STACK;
	else
		return fieldprof_table_rule(table, frame);
	return NULL;
}

static noinline enum fieldprof_walk_end cache_rule(struct code_map *map, u64 frame,
						   struct cached_rule *cached)
{
	enum fieldprof_walk_end end = FIELDPROF_WALK_WHOLE;
	const struct fieldprof_rule *rule = search_table(map, frame, false, &end);

	if (rule)
		*cached = (struct cached_rule){ frame, *rule };
	return end;
}

static noinline const struct code_range *find_range(struct code_map *map, unsigned long address,
						    u64 *frame)
{
	return code_map_find(map, address, frame);
}

/*
 * Stores frames from *@at on, and leaves that after the last. Unless the stack is whole, *@stop is
 * where the walk stopped.
 */
static __always_inline enum fieldprof_walk_end walk_frames(struct unwind_memory *memory,
							   struct unwind_cursor *cursor, u64 **at,
							   u64 *stop)
{
	const u64 *limit = *at + FIELDPROF_MAX_USER_FRAMES;
	struct walker_cpu *cpu = memory->cpu;
	struct code_map *map = &cpu->map;
	enum fieldprof_walk_end end = FIELDPROF_WALK_GOES_ON;
	struct code_range range = {};
	u64 frame = 0;

	while (end == FIELDPROF_WALK_GOES_ON) {
		unsigned long address = cursor->pc - !cursor->interrupted;
		const struct fieldprof_rule *rule;

		map->budget -= COST_FRAME;
		if (unlikely(*at == limit || map->budget < 0)) {
			end = FIELDPROF_WALK_TOO_DEEP;
			break;
		}
		if (unlikely(address - range.start >= range.bytes)) {
			const struct code_range *found = find_range(map, address, stop);

			if (unlikely(!found)) {
				if (cursor->interrupted)
					*(*at)++ = *stop;
				if (*stop & FIELDPROF_FRAME_GENERATED)
					return FIELDPROF_WALK_GENERATED;
				if (cursor->interrupted || map->locator.mappings == MAPPINGS_BUSY)
					return FIELDPROF_WALK_NO_FILE;
				end = FIELDPROF_WALK_BAD_STACK;
				break;
			}
			range = *found;
		}
		frame = (range.frame & ~(u64)U32_MAX) | (u32)(range.frame + address - range.start);

		if (unlikely(cursor->interrupted)) {
			rule = search_table(map, frame, true, &end);
			if (unlikely(!rule)) {
				if (end != FIELDPROF_WALK_GOES_ON)
					*(*at)++ = frame;
				break;
			}
		} else {
			struct cached_rule *cached = &cpu->rules[hash_32(frame, RULE_CACHE_BITS)];

			if (unlikely(cached->frame != frame)) {
				end = cache_rule(map, frame, cached);
				if (unlikely(end != FIELDPROF_WALK_WHOLE))
					break;
			}
			rule = &cached->rule;
			/* No call led to a signal's trampoline. */
			if (unlikely(rule->kind == FIELDPROF_RULE_SIGNAL))
				frame++;
		}
		*(*at)++ = frame;
		end = unwind_step(memory, cursor, rule);
	}
	*stop = frame;
	return end;
}

static noinline u32 add_stack(struct unwind_memory memory, struct unwind_cursor cursor,
			      struct ring *ring, u32 size, const struct pt_regs *regs)
{
	struct fieldprof_stack *stack = ring_record(ring) + size;
	u64 frame = ((const u64 *)stack)[-1];
	struct walker_cpu *cpu = memory.cpu;

	if (tables_note_miss(&files_of_frame(cpu->map.locator.files, frame)->tables, frame))
		ring_wake(ring);
	*stack = (struct fieldprof_stack){
		.section = { FIELDPROF_SECTION_STACK, sizeof(*stack) },
		.word_bytes = memory.is_narrow ? sizeof(u32) : sizeof(u64),
		.interrupted = cursor.interrupted,
		.pc = cursor.pc,
		.registers = {
			[FIELDPROF_SP] = cursor.sp,
			[FIELDPROF_FP] = unwind_value(&memory, cursor.fp),
			[FIELDPROF_FP2] = unwind_value(&memory, cursor.fp2),
			[FIELDPROF_LR] = cursor.lr,
		},
	};
	return stack_copy_add(ring, size, regs, &cpu->map, &cpu->hints);
}

static __always_inline u32 add_user(struct walker_cpu *cpu, struct ring *ring, u32 size,
				    const struct pt_regs *regs, bool narrow)
{
	struct unwind_memory memory = { cpu, ARCH_CODE_ADDRESS_MASK & ~(unsigned long)narrow,
					narrow, ARCH_HAS_BACK_CHAIN };
	struct unwind_cursor cursor = first_cursor(regs, &memory);
	struct fieldprof_sample *sample = ring_record(ring);
	struct fieldprof_frames *frames = (void *)sample + size;
	u64 *at = frames->at, stop;
	enum fieldprof_walk_end end = walk_frames(&memory, &cursor, &at, &stop);

	if (unlikely(end != FIELDPROF_WALK_WHOLE))
		*at++ = stop;
	*frames = (struct fieldprof_frames){
		{ FIELDPROF_SECTION_USER_FRAMES, (void *)at - (void *)frames }, end
	};
	if (sample->context == FIELDPROF_CONTEXT_USER)
		sample->ip = frames->at[0];
	size = (void *)at - (void *)sample;
	return unlikely(end == FIELDPROF_WALK_GOES_ON) ?
		       add_stack(memory, cursor, ring, size, regs) :
		       size;
}

static noinline u32 add_kernel(struct fieldprof_frames *frames, struct pt_regs *regs, int *budget)
{
	unsigned int count =
		arch_walk_kernel(regs, frames->at, FIELDPROF_MAX_KERNEL_FRAMES, budget);
	bool is_cut = count + ARCH_ENTRIES_PER_STEP > FIELDPROF_MAX_KERNEL_FRAMES || *budget < 0;

	*frames = (struct fieldprof_frames){
		{ FIELDPROF_SECTION_KERNEL_FRAMES, struct_size(frames, at, count) },
		is_cut ? FIELDPROF_WALK_TOO_DEEP : FIELDPROF_WALK_WHOLE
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

	map->locator.may_wake = may_wake;
	map->locator.mappings = MAPPINGS_UNTRIED;
	map->budget = BUDGET_STACKS;
	map->nr_ranges = 0;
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

	pagefault_disable();
	access = arch_user_open();
	size = arch_user_is_narrow(regs) ? add_user(cpu, ring, size, regs, true) :
					   add_user(cpu, ring, size, regs, false);
	arch_user_close(access);
	pagefault_enable();
	locator_finish(&map->locator);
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
		walker->cpus[cpu]->map.locator.files = files;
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
