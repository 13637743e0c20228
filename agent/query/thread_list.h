/* SPDX-License-Identifier: GPL-2.0 */
/* query/thread_list.h: what each thread was doing at the selected marks, like ones together. */
#ifndef QUERY_THREAD_LIST_H
#define QUERY_THREAD_LIST_H

#include "query/culprits.h"

/* What most needs explaining comes first. */
enum noted_state {
	NOTED_UNINTERRUPTIBLE,
	NOTED_LOCK,
	NOTED_RUNNING,
	NOTED_RUNNING_OR_RUNNABLE, /* /proc does not tell which */
	NOTED_RUNNABLE,
	NOTED_SLEEPING,
	NOTED_IDLE,
	NOTED_STATES
};

struct noted_thread {
	struct thread_key key; /* without a thread's ID, it stands for those that were left out */
	u64 count;
	enum noted_state state;
	u32 stack; /* may be ID_NONE */
	u32 path; /* equal for stacks of the same functions */
	u64 nr_alike; /* threads with this state and path */
	struct function_name function; /* own_function() */
};

struct noted_mark {
	u64 boot_number; /* or 0 */
	u32 origin;
	u32 version;
	u64 time_ns; /* CLOCK_BOOTTIME */
	u64 delay_ns; /* from then until the threads were noted */
	bool is_dated;
	s64 date_ns;
	u64 nr_unseen;
	VEC(struct noted_thread) threads; /* by state, and then the largest group first */
};

struct thread_list {
	struct query *query;
	struct locations locations;
	struct id_table paths;
	VEC(struct noted_mark) marks; /* the oldest first */
	bool shows_idle; /* the selection asks for tasks or contexts */
};

/* Fails if no selected mark has threads. It is to be freed either way. */
int thread_list_read(struct thread_list *list, struct query *query, bool inlined,
		     struct error *err);
void thread_list_free(struct thread_list *list);

static inline bool noted_threads_are_alike(const struct noted_thread *a,
					   const struct noted_thread *b)
{
	return a->state == b->state && a->path == b->path && !a->key.tid == !b->key.tid;
}

#endif
