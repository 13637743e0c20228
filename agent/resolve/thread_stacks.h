/* SPDX-License-Identifier: GPL-2.0 */
/*
 * resolve/thread_stacks.h: resolves the stacks of a snapshot of threads, into a dictionary of their
 * own. A record that lacks a table waits here, for longer than the resolver's own samples may.
 *
 * Context: outside the source's callbacks, unless a function says otherwise.
 */
#ifndef RESOLVE_THREAD_STACKS_H
#define RESOLVE_THREAD_STACKS_H

#include "resolve/backlog.h"
#include "resolve/resolver.h"

/* The owner fills in the first three, which are borrowed, and zeroes the rest. */
struct thread_stacks {
	struct resolver *resolver;
	struct dict *dict;
	size_t max_dict_bytes;

	u32_vec ids; /* by the owner's number for a thread; ID_NONE unless it has a stack */
	struct backlog waiting;
};

void thread_stacks_free(struct thread_stacks *stacks);

/* Whether the dictionary takes no more. */
bool thread_stacks_are_full(const struct thread_stacks *stacks);
/* Whether another record may wait. */
bool thread_stacks_have_room(const struct thread_stacks *stacks);
/* Takes a FIELDPROF_SWITCH_FOUND, or a sample that stands alone. It may change that. */
void thread_stacks_add(struct thread_stacks *stacks, u32 number, const struct fieldprof_task *task,
		       struct fieldprof_sample *record);
/* Resolves the records whose tables have come. Returns whether any still waits. */
bool thread_stacks_retry(struct thread_stacks *stacks);
/* The same, after a step of the work on tables, whatever the resolver's budget. */
bool thread_stacks_hurry(struct thread_stacks *stacks);
/* Gives each record that waits a truncated stack, which holds until its tables have come. */
void thread_stacks_settle(struct thread_stacks *stacks);

/*
 * Of the sample that resolver_add() has just taken from @cpu, gives the task and a form that stands
 * alone. They last until its next call. Returns NULL for any other record. Context: any.
 */
const struct fieldprof_sample *resolver_last_sample(struct resolver *resolver, int cpu,
						    const struct fieldprof_sample *record,
						    const struct fieldprof_task **task);

#endif
