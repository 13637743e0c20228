/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_waiter.h: what /proc shows of a thread that is off its CPU, without disturbing it. */
#ifndef SOURCE_PERF_WAITER_H
#define SOURCE_PERF_WAITER_H

#include "source/perf_naming.h"
#include "track/kallsyms.h"

struct perf_waiter {
	struct perf_origin origin;
	enum fieldprof_thread_state
		state; /* also a thread that runs is FIELDPROF_THREAD_RUNNABLE */
	int cpu; /* its last */
	u64 nr_switches;
};

/* /proc gives kernel frames by name. This finds their addresses, and starts out zeroed. */
struct perf_waiter_symbols {
	bool is_read;
	struct kallsyms table; /* by name */
	/* For as long, it also keeps the processes whose memory was tried: those that hung, and the rest. */
	u32_vec tried[2];
};

/* Returns false if there is no such thread. */
bool perf_waiter_find(struct perf_waiter *waiter, u32 tid);
/*
 * Appends as much of its stacks as this user may read to @sample, which has PERF_STACKS_MAX_BYTES
 * of room; or nothing, if the thread has run since it was found. Returns the user stack, or NULL.
 */
const struct fieldprof_stack *perf_waiter_add_stacks(const struct perf_waiter *waiter,
						     struct perf_waiter_symbols *symbols,
						     struct fieldprof_sample *sample);
/* Does source_ops.describe_thread. */
int perf_waiter_describe(struct perf_naming *naming, struct perf_waiter_symbols *symbols, u32 tid,
			 enum thread_detail detail, struct fieldprof_sample **record);
/* Leaves it zeroed. */
void perf_waiter_symbols_free(struct perf_waiter_symbols *symbols);

#endif
