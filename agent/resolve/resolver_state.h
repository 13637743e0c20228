/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/resolver_state.h: what the files of the resolver share. */
#ifndef RESOLVE_RESOLVER_STATE_H
#define RESOLVE_RESOLVER_STATE_H

#include "profile/window.h"
#include "resolve/backlog.h"
#include "resolve/cpu_budget.h"
#include "resolve/frame_interner.h"
#include "resolve/thread_priority.h"
#include "resolve/resolver.h"
#include "resolve/stack_changes.h"
#include "resolve/stack_prefix.h"
#include "resolve/task_interner.h"
#include "resolve/wait_slots.h"
#include "resolve/wait_stacks.h"

#define SINK_BATCH 128
/* As a program starts, the kernel's part may leave no time for a whole copy. */
#define FEW_CUT_STACKS 8

/* The task that samples from one CPU are of. */
struct cpu_task {
	struct fieldprof_task task;
	u32 id;
};

struct cpu_tasks {
	struct cpu_task current;
	struct task_slots slots;
	struct wait_slots *waits; /* NULL until a record has one */
	struct kept_stack *kept_stack; /* the same */
};

struct resolver {
	struct resolver_config config;
	struct dict dict;
	struct files *files;
	struct table_store *tables; /* NULL without stacks */
	unsigned int nr_events;
	u32 own_pid; /* whose user stack is not walked; U32_MAX without stacks */
	VEC(struct cpu_tasks) cpus;
	struct task_interner tasks;
	VEC(struct stack_prefix *) prefixes; /* by CPU */
	struct wait_stacks *wait_stacks; /* NULL until one is needed */
	u32 context_tasks[CONTEXT_IDLE + 1]; /* for work that is no task's own */

	struct backlog backlog;
	bool has_work;
	size_t nr_cut; /* of the samples that wait, those whose stack is larger than its copy */
	bool last_was_large; /* the last stack that lacked a table fitted in no copy */
	bool is_hurrying; /* until no sample waits */
	bool is_losing_stacks; /* until the source has all tables of their files */
	bool holds_stacks; /* records wait in a struct thread_stacks too... */
	bool ignores_budget; /* ...and that is hurrying */
	struct priority priority;
	struct cpu_budget budget;
	u64 now_ns; /* as of the last work */
	u64 due_ns;
	size_t nr_resolved;
	struct frame_interner interner;
	struct resolved_sample resolved[SINK_BATCH];
	u64 whole[STACK_PREFIX_MAX_SAMPLE_BYTES / sizeof(u64)];
};

/* Such a stack may stay truncated, and so may each that is taken until the source has the table. */
static inline bool has_many_cut_stacks(const struct resolver *resolver)
{
	return resolver->nr_cut > FEW_CUT_STACKS + resolver->backlog.samples.len / 100;
}

/* Takes records from @at on while they are of that kind, and returns where it has stopped. */
const u8 *resolver_add_usual_switches(struct resolver *resolver, int cpu, const u8 *at,
				      const u8 *end);
/* Resolves the waiting samples whose file or table has come. */
void resolver_retry_backlog(struct resolver *resolver);
/* Hands over those that wait only for a table. */
void resolver_give_up_tables(struct resolver *resolver);
/* Hands what is resolved to the sink. */
void resolver_empty_batch(struct resolver *resolver);

#endif
