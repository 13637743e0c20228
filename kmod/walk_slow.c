// SPDX-License-Identifier: GPL-2.0
#include "stack_copy.h"
#include "walk_fast.h"
#include "walk_slow.h"

static enum fieldprof_walk_end end_outside_code(struct walker_cpu *cpu, u64 frame)
{
	bool interrupted = cpu->cursor.interrupted;

	if (!interrupted && cpu->map.lookup.mappings != MAPPINGS_BUSY)
		return FIELDPROF_WALK_BAD_STACK;
	if (interrupted)
		*cpu->at++ = frame;
	cpu->stop = frame;
	return FIELDPROF_WALK_NO_FILE;
}

static bool has_anchors(const struct walker_cpu *cpu)
{
	unsigned long values[FIELDPROF_REGISTERS];

	arch_user_registers(cpu->regs, arch_user_is_32bit(cpu->regs), values);
	return values[FIELDPROF_SP] == cpu->cursor.sp;
}

static unsigned long anchor_of(const struct walker_cpu *cpu, unsigned int number)
{
	return number < FIELDPROF_ANCHORS && has_anchors(cpu) ?
		       arch_user_anchor(cpu->regs, number) :
		       0;
}

/* In place of an end, for a walk that the owner finishes in a copy of the stack. */
#define WALK_LACKS_TABLE FIELDPROF_WALK_ENDS
#define WALK_LACKS_TIME (FIELDPROF_WALK_ENDS + 1)

/* Code that has made a call has its page, or has left a page table if that was reclaimed since. */
static bool may_have_called(unsigned long address)
{
	struct page_entry entry;

	if (address < SZ_32K || address >= current->mm->task_size)
		return false;
	if (page_entry_find(&entry, current->mm, address))
		return arch_pte_is_code(entry.pte) || address_may_hide_code(address);
	return !pmd_none(entry.pmd) || current->flags & PF_FORKNOEXEC;
}

static enum unwind_target unwind_target_of(struct unwind_memory *memory, unsigned long word)
{
	unsigned long address = (word & memory->code_mask) - 1;
	struct walker_cpu *cpu = memory->cpu;
	const struct fieldprof_table *table;
	const struct code_range *range;
	u64 frame = 0;

	cpu->map.budget -= COST_TRIED_WORD;
	if (cpu->map.budget < 0)
		return UNWIND_MAY_RETURN;
	if (word & ~memory->code_mask & BIT_ULL(55) || !may_have_called(address))
		return UNWIND_NO_RETURN;
	cpu->map.budget -= COST_RANGE_SEARCH + COST_TABLE_SEARCH;
	range = code_map_find(&cpu->map, address, &frame);
	if (!range && frame & FIELDPROF_FRAME_GENERATED)
		return UNWIND_GENERATED;
	if (!range)
		return cpu->map.lookup.mappings == MAPPINGS_BUSY ? UNWIND_MAY_RETURN :
								   UNWIND_NO_RETURN;
	frame = range->bias + address;
	table = unwind_tables_find(&range->file->tables, frame);
	if (!table)
		cpu->lacking = frame;
	return !table || table == TABLE_WITHHELD || fieldprof_table_ends_call(table, frame) ?
		       UNWIND_MAY_RETURN :
		       UNWIND_NO_RETURN;
}

#include "fieldprof_generated.h"

/* A step out of generated code may have failed only for lack of budget or of a table. */
static enum fieldprof_walk_end explain_doubt(const struct walker_cpu *cpu,
					     enum fieldprof_walk_end end)
{
	if (end != FIELDPROF_WALK_GENERATED)
		return end;
	if (cpu->map.budget < 0)
		return FIELDPROF_WALK_TOO_DEEP;
	return cpu->lacking ? WALK_LACKS_TABLE : end;
}

static noinline enum fieldprof_walk_end leave_generated(struct unwind_memory *memory, u64 frame,
							bool is_first)
{
	struct walker_cpu *cpu = memory->cpu;
	bool interrupted = cpu->cursor.interrupted;
	enum fieldprof_walk_end end;
	unsigned long link = 0;

	end = explain_doubt(cpu, unwind_generated(memory, &cpu->cursor, &link));
	if (end == FIELDPROF_WALK_GOES_ON || (interrupted && end != WALK_LACKS_TABLE))
		*cpu->at++ = frame;
	cpu->stop = frame;
	if (end != FIELDPROF_WALK_GOES_ON)
		return end;
	if (link && !is_first)
		return FIELDPROF_WALK_GENERATED;
	cpu->doubtful_link |= link;
	cpu->sp_is_low = !memory->is_32bit;
	return end;
}

/* Pages that fault are costly to walk, and where they stay mapped cheap to copy. */
static bool must_copy_now(const struct walker_cpu *cpu)
{
	if (!PAGES_STAY_MAPPED)
		return false;
	return cpu->stack_faults && cpu->map.budget < BUDGET_LAST_COPY;
}

/* Adds the frame at the cursor, whatever it takes, and moves on to its caller or says why not. */
static noinline enum fieldprof_walk_end step_slowly(struct walker_cpu *cpu, bool is_first,
						    bool is_32bit)
{
	struct unwind_memory memory = memory_of(cpu, is_32bit);
	struct unwind_cursor *cursor = &cpu->cursor;
	unsigned long address = cursor->pc - !cursor->interrupted, anchor;
	const struct fieldprof_table *table;
	const struct fieldprof_rule *rule;
	const struct code_range *range;
	enum fieldprof_walk_end end;
	struct cached_rule *cached;
	u64 frame;

	cpu->map.budget -= COST_SLOW_FRAME;
	cpu->lacking = 0;
	if (unwind_kernel_helper(&memory, cursor)) {
		cpu->stop = *cpu->at++ = address;
		return FIELDPROF_WALK_GOES_ON;
	}
	range = code_map_find(&cpu->map, address, &frame);
	if (!range)
		return frame & FIELDPROF_FRAME_GENERATED ?
			       leave_generated(&memory, frame, is_first) :
			       end_outside_code(cpu, frame);
	frame = range->bias + address;
	if (must_copy_now(cpu)) {
		cpu->stop = frame;
		return WALK_LACKS_TIME;
	}

	cached = cached_rule_of(cpu, frame);
	rule = &cached->rule;
	if (cursor->interrupted || cached->frame != frame) {
		cpu->map.budget -= COST_TABLE_SEARCH;
		table = unwind_tables_find(&range->file->tables, frame);
		if (!table || table == TABLE_WITHHELD) {
			if (table && cursor->interrupted)
				*cpu->at++ = frame;
			cpu->stop = frame;
			return table ? FIELDPROF_WALK_NO_RULE : WALK_LACKS_TABLE;
		}
		if (!cursor->interrupted && !fieldprof_table_ends_call(table, frame))
			return FIELDPROF_WALK_BAD_STACK;
		rule = fieldprof_table_rule(table, frame);
		if (!cursor->interrupted)
			*cached = (struct cached_rule){ frame, *rule };
	}

	if (!cursor->interrupted && rule->kind == FIELDPROF_RULE_COROUTINE)
		return FIELDPROF_WALK_WHOLE;
	if (cpu->sp_is_low) {
		end = explain_doubt(cpu, unwind_raise_sp(&memory, cursor, rule));
		if (end == WALK_LACKS_TABLE)
			cpu->stop = frame;
		if (end != FIELDPROF_WALK_GOES_ON)
			return end;
		cpu->sp_is_low = false;
	}
	if (!cursor->interrupted && rule->kind == FIELDPROF_RULE_SIGNAL)
		frame++; /* no call led to a signal's trampoline */
	cpu->stop = *cpu->at++ = frame;
	if (rule->kind < FIELDPROF_RULE_ANCHORED)
		return unwind_step(&memory, cursor, rule);
	anchor = anchor_of(cpu, rule->base);
	if (unwind_is_new_thread(rule, anchor) && has_anchors(cpu))
		return FIELDPROF_WALK_WHOLE;
	return unwind_anchored(&memory, cursor, rule, anchor);
}

/* Takes over where the first fast walk stopped, at @cpu's cursor. @first is where that began. */
static enum fieldprof_walk_end walk_on(struct walker_cpu *cpu, const u64 *first, bool is_32bit)
{
	enum fieldprof_walk_end end;
	struct unwind_cursor cursor;
	const u64 *paid = first;
	u64 *at;

	cpu->stack_faults = false;
	cpu->stack_page_at = 0;
	cpu->stop = cpu->doubtful_link = 0;
	cpu->sp_is_low = false;
	for (;;) {
		cpu->map.budget -= (cpu->at - paid) * COST_FRAME;
		if (cpu->at > first)
			cpu->stop = cpu->at[-1];
		if (cpu->at == cpu->limit || (cpu->at > first && cpu->map.budget < COST_FRAME))
			return FIELDPROF_WALK_TOO_DEEP;
		end = step_slowly(cpu, cpu->at == first, is_32bit);
		if (end != FIELDPROF_WALK_GOES_ON)
			return end;
		paid = at = cpu->at;
		if (cpu->stack_faults || cpu->sp_is_low)
			continue;
		copy_cursor(&cursor, &cpu->cursor);
		end = walk_fast(cpu, &cursor, &at, NULL, NULL, is_32bit) ? FIELDPROF_WALK_WHOLE :
									   end;
		copy_cursor(&cpu->cursor, &cursor);
		cpu->at = at;
		if (end == FIELDPROF_WALK_WHOLE)
			return end;
	}
}

/* Until the table comes, samples are costly and may be truncated. So the agent is told at once. */
static void ask_for_table(struct ring *ring, struct code_map *map, u64 frame)
{
	if (!unwind_tables_note_miss(&file_of_frame(map->lookup.files, frame)->tables, frame))
		return;
	if (arch_irq_work_is_prompt() || !map->lookup.may_wake || map->budget < COST_WAKE_UP) {
		ring_wake(ring);
		return;
	}
	map->budget -= COST_WAKE_UP;
	ring->wake->func(ring->wake);
}

static u32 add_stack(struct walker_cpu *cpu, struct ring *ring, u32 size,
		     const struct pt_regs *regs)
{
	struct unwind_memory memory = memory_of(cpu, arch_user_is_32bit(regs));
	struct fieldprof_stack *stack = ring_record(ring) + size;
	const struct unwind_cursor *cursor = &cpu->cursor;
	unsigned int i;

	*stack = (struct fieldprof_stack){
		.section = { FIELDPROF_SECTION_STACK, sizeof(*stack) },
		.word_bytes = memory.is_32bit ? sizeof(u32) : sizeof(u64),
		.interrupted = cursor->interrupted,
		.sp_is_low = cpu->sp_is_low,
		.pc = cursor->pc,
		.registers = {
			[FIELDPROF_SP] = cursor->sp,
			[FIELDPROF_FP] = unwind_value(&memory, cursor->fp),
			[FIELDPROF_FP2] = unwind_value(&memory, cursor->fp2),
			[FIELDPROF_LR] = cursor->lr,
		},
	};
	for (i = 0; i < (memory.is_32bit ? FIELDPROF_ANCHORS : 1); i++)
		stack->anchors[i] = anchor_of(cpu, i);
	/* Nothing holds the rate of switches down, and a lost one costs more than its stack. */
	if (is_switch(ring_record(ring)) && ring_is_half_full(ring))
		return size + sizeof(*stack);
	return stack_copy_add(ring, size, regs, &cpu->map);
}

static u32 add_link(struct ring *ring, u32 size, unsigned long address)
{
	struct fieldprof_link *link = ring_record(ring) + size;

	*link = (struct fieldprof_link){ { FIELDPROF_SECTION_LINK, sizeof(*link) },
					 .address = address };
	return size + sizeof(*link);
}

u32 walk_slow_finish(struct walker_cpu *cpu, struct ring *ring, struct fieldprof_frames *frames,
		     const struct pt_regs *regs)
{
	enum fieldprof_walk_end end = walk_on(cpu, frames->at, arch_user_is_32bit(regs));
	u32 size;

	if (end != FIELDPROF_WALK_WHOLE)
		*cpu->at++ = cpu->stop;
	size = close_frames(ring_record(ring), frames, cpu->at,
			    end == WALK_LACKS_TABLE ? FIELDPROF_WALK_GOES_ON :
			    end == WALK_LACKS_TIME  ? FIELDPROF_WALK_TOO_DEEP :
						      end);
	if (cpu->doubtful_link)
		size = add_link(ring, size, cpu->doubtful_link);
	if (end == WALK_LACKS_TABLE)
		ask_for_table(ring, &cpu->map, cpu->lacking ?: cpu->stop);
	if (end >= WALK_LACKS_TABLE)
		size = add_stack(cpu, ring, size, regs);
	address_lookup_finish(&cpu->map.lookup);
	return size;
}
