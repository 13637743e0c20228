// SPDX-License-Identifier: GPL-2.0
#include "walk_state.h"

static bool select_stack_page(struct walker_cpu *cpu, unsigned long address)
{
	if (cpu->stack_page_at && cpu->stack_page_at == (address & PAGE_MASK))
		return true;
	cpu->map.budget -= COST_STACK_PAGE;
	cpu->stack_page_at = stack_page_find(&cpu->stack_page, address) ? address & PAGE_MASK : 0;
	return cpu->stack_page_at;
}

/* A fault reads as 0 too, and is costly. So after the first 0, reads use the kernel's mapping. */
bool walk_read_slow(struct walker_cpu *cpu, unsigned long address, unsigned long *word,
		    bool is_32bit)
{
	u32 word32;

	*word = cpu->stack_faults ? 0 : arch_read_user(address, is_32bit);
	if (likely(*word))
		return true;
	cpu->map.budget -= COST_READ_BY_PAGE + (cpu->stack_faults ? 0 : 2 * COST_FAULT);
	cpu->stack_faults = true;
	if (!IS_ALIGNED(address, is_32bit ? sizeof(word32) : sizeof(*word)) ||
	    !select_stack_page(cpu, address))
		return false;
	if (!is_32bit)
		return stack_page_read(&cpu->stack_page, word, address, sizeof(*word));
	if (!stack_page_read(&cpu->stack_page, &word32, address, sizeof(word32)))
		return false;
	*word = word32;
	return true;
}

bool walk_cache_rule(struct cached_rule *cached, const struct code_range *range, u64 frame)
{
	const struct fieldprof_table *table = unwind_tables_find(&range->file->tables, frame);
	const struct fieldprof_rule *rule;

	if (!table || table == TABLE_WITHHELD || !fieldprof_table_ends_call(table, frame))
		return false;
	rule = fieldprof_table_rule(table, frame);
	*cached = (struct cached_rule){ frame, *rule };
	return true;
}
