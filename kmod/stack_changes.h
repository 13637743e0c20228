/* SPDX-License-Identifier: GPL-2.0 */
/*
 * stack_changes.h: tells a sample's copy of the stack by how it differs from the last one.
 *
 * A loop that has run away stays in the same calls, so a few words say what would take kilobytes.
 * The agent gets the same bytes either way, and this needs to know nothing of what they mean.
 */
#ifndef FIELDPROF_STACK_CHANGES_H
#define FIELDPROF_STACK_CHANGES_H

#include "walk_budget.h"

/* Of such a copy's data, so that it fits in FIELDPROF_KEPT_STACK_BYTES with all that it may have. */
#define STACK_CHANGES_DATA_BYTES (3 * 1024)
#define COST_STACK_CHANGES (IS_ENABLED(CONFIG_64BIT) ? 2400 : 3200)

/*
 * Takes the @bytes at @stack, which are a struct fieldprof_stack and its mappings, and makes them
 * the @kept ones. Replaces them by a struct fieldprof_changes or, if that would be large, appends an
 * empty one. Returns their new size.
 *
 * Context: any.
 */
u32 stack_changes_tell(u64 *kept, void *stack, u32 bytes);

#endif
