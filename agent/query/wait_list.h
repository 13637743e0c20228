/* SPDX-License-Identifier: GPL-2.0 */
/* query/wait_list.h: the longest waits of the selected windows, each once, and the threads' sums. */
#ifndef QUERY_WAIT_LIST_H
#define QUERY_WAIT_LIST_H

#include "profile/wait_finder.h"
#include "query/query.h"

/* Of each context it keeps so many waits, and the longest at as many other places. */
#define WAIT_LIST_ROOM 500

/* What a thread is shown by. Its tasks may differ in other ways. */
struct thread_key {
	u32 comm;
	u32 process;
	u32 pid; /* these two are 0 if they were not kept */
	u32 tid;
};

struct listed_wait {
	struct span span;
	VEC(struct meanwhile) meanwhile;
	u32 thread; /* a number in the list's @threads */
	u32 board;
	u64 clock; /* equal for waits whose times can be compared */
	u64 boot_number; /* or 0 */
	bool is_dated;
	s64 date_ns; /* of its start */
};

struct listed_thread {
	struct thread_key identity; /* the key; with a thread's ID it has no process */
	struct thread_key key; /* as it was last seen */
	struct u128 running_ns;
	struct u128 runnable_ns;
	struct u128 blocked_ns;
	u64 longest_delay_ns;
	/* These are set at the end. The percentiles are 0 without @delays. */
	u64 delays;
	u64 median_delay_ns;
	u64 p99_delay_ns;
};

/* All the waits at one stack, from the rows. */
struct wait_total {
	u32 thread; /* these three are the key */
	u32 context;
	u32 stack;
	double waits;
	double ns;
};

struct wait_list {
	struct query *query;
	struct stack_sums sums; /* for their summary */
	VEC(struct listed_wait) waits; /* in the end, the longest first */
	struct id_table threads; /* those with no time are there only for their names */
	struct id_table totals;
	bool shows_dormant;
	bool names_tasks; /* the selection does */

	/* While it reads. */
	struct id_table delays; /* of struct delay_count, by thread in place of task */
	VEC(u8) verdicts; /* by stack; see takes_stack() */
	bool names_frames; /* the selection does */
	size_t prune_at;
	struct row_frame place;
	u64 start_ns; /* the selected time of the window in hand */
	u64 end_ns;
	struct wait_finder *finder; /* has seen traces up to @traced_ns of @traced_stream */
	u64 traced_stream;
	u64 traced_ns;
	bool had_waits;
	bool lacked_waits;
};

/* Fails if windows are selected and none has waits or a trace. It is to be freed either way. */
int wait_list_read(struct wait_list *list, struct query *query, struct error *err);
void wait_list_free(struct wait_list *list);

struct thread_key thread_key_of(const struct dict *dict, u32 task);

static inline struct listed_thread *wait_list_thread(const struct wait_list *list, u32 number)
{
	return id_table_at(&list->threads, number);
}

static inline u64 listed_wait_ns(const struct listed_wait *wait)
{
	return wait->span.end_ns - wait->span.start_ns;
}

#endif
