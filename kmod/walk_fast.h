/* SPDX-License-Identifier: GPL-2.0 */
/*
 * walk_fast.h: the usual walk of a user stack, through code whose range is in the code map and
 * whose unwind table has arrived. It stops at anything else, and walk_slow.h takes over.
 */
#ifndef FIELDPROF_WALK_FAST_H
#define FIELDPROF_WALK_FAST_H

#include "walk_state.h"

static __always_inline const struct code_range *recall_range(struct code_map *map,
							     unsigned long address)
{
	bool holds;
	const struct code_range *range = code_map_recall(map, address, &holds);

	return likely(holds) ? range : NULL;
}

/* The rule where the code was interrupted, if its range and table are known. */
static __always_inline const struct fieldprof_rule *first_rule(const struct code_range *range,
							       u32 offset)
{
	const struct fieldprof_table *table = unwind_tables_find(&range->file->tables, offset);

	return likely(table && table != TABLE_WITHHELD) ? fieldprof_table_rule(table, offset) :
							  NULL;
}

/* Adds the frames that repeat the last, at half the cost. Returns @limit, raised by what that saves. */
static __always_inline const u64 *walk_recursion(struct walker_cpu *cpu,
						 struct unwind_cursor *cursor, u64 **at,
						 const u64 *limit, const struct cached_rule *cached,
						 bool is_32bit)
{
	const u64 *first = *at, *end = min_t(const u64 *, cpu->limit, limit + (limit - first));
	struct unwind_memory memory = memory_of(NULL, is_32bit);
	const unsigned long pc = cursor->pc;

	while (*at < end && cursor->pc == pc &&
	       unwind_call(&memory, cursor, &cached->rule) == FIELDPROF_WALK_GOES_ON)
		*(*at)++ = cached->frame;
	cpu->map.budget += (*at - first) / 2 * COST_FRAME;
	return min_t(const u64 *, cpu->limit, limit + (*at - first) / 2);
}

/*
 * Goes as far as known ranges and their tables lead, and returns whether that is the whole stack, with
 * the *@shared frames of the prefix, which it tries from @next on unless that is NULL.
 * Otherwise the cursor is at a frame that has yet to be added. Nearly every walk is this alone.
 */
static __always_inline bool walk_fast(struct walker_cpu *cpu, struct unwind_cursor *cursor,
				      u64 **at, const struct prefix_frame *next,
				      unsigned int *shared, bool is_32bit)
{
	const u64 *limit = min(cpu->limit, *at + max(cpu->map.budget, 0) / COST_FRAME);
	struct unwind_memory memory = memory_of(NULL, is_32bit);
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
				*shared = stack_prefix_join(&cpu->prefix, &cpu->map, &next,
							    cursor->pc, cursor->sp, is_32bit);
				if (*shared && *at + *shared <= cpu->limit)
					return true;
				if (*shared)
					next = cpu->prefix.frames;
				*shared = 0;
			}
			if (unlikely(cached->frame != bias + cursor->pc)) {
				if (!walk_cache_rule(cached, range, bias + cursor->pc))
					return false;
				cpu->map.budget -= COST_TABLE_SEARCH;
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
				limit = walk_recursion(cpu, cursor, at, limit, cached, is_32bit);
		}
		limit--; /* pays for the next range */
	}
	return false;
}

#endif
