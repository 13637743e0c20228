/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_stacks.h: gets from perf_event_open what the module's sections on stacks hold. */
#ifndef SOURCE_PERF_STACKS_H
#define SOURCE_PERF_STACKS_H

#include <linux/perf_event.h>

#include "base/types.h"
#include "fieldprof_record.h"

/* perf copies no further than the stack goes, so this costs room rather than time. */
#define PERF_STACK_BYTES (16 << 10)
#define PERF_STACKS_MAX_BYTES                                                          \
	(sizeof(struct fieldprof_frames) + FIELDPROF_MAX_KERNEL_FRAMES * sizeof(u64) + \
	 sizeof(struct fieldprof_stack) + PERF_STACK_BYTES)

/* Returns false on an architecture whose registers are not known here. */
bool perf_stacks_ask(struct perf_event_attr *attr);
/*
 * Converts a sample from its call chain on. Returns the bytes that it has put at @out, and points
 * @stack at the user stack among them, if there is one.
 */
size_t perf_stacks_convert(const u64 *in, bool is_switch, void *out,
			   const struct fieldprof_stack **stack);

#endif
