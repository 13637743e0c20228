/* SPDX-License-Identifier: GPL-2.0 */
/*
 * record/thread_states.h: follows each thread through records of scheduling, and makes the spans of
 * its time. Times are CLOCK_MONOTONIC, except in the spans.
 *
 * No record is made when a thread gets a CPU. Its next one tells when that was, and so ends its wait.
 */
#ifndef RECORD_THREAD_STATES_H
#define RECORD_THREAD_STATES_H

#include "profile/trace.h"
#include "resolve/resolver.h"

#define THREAD_STATES_MAX 32768
/* The stacks of a thread that has yet to run, and of one whose source could take none. */
#define NEW_THREAD_NAME "[new thread]"
#define NO_STACK_NAME "[no stack]"

/* The owner fills in the first part, and keeps it up to date. */
struct thread_states {
	struct dict *dict;
	struct trace *trace; /* that the spans go to */
	u64 began_ns; /* the recording */
	u64 window_start_ns;
	u64 clock_offset_ns; /* is added to the times of spans */
	u32 own_pid;
	bool has_stacks;
	bool tells_dormant;
	bool spares_newcomers; /* no thread that a program starts is dormant, as in a boot */

	u64 untracked; /* records of threads that found no room */
	struct id_table threads;
	VEC(struct span) running; /* by CPU, as of the last look ahead */
	u32 nr_absent;
};

void thread_states_init(struct thread_states *states);
void thread_states_free(struct thread_states *states);

/* Takes records in order of time. */
void thread_states_take(struct thread_states *states, u32 cpu,
			const struct resolved_switch *record);
/* After all records before @time_ns, takes what a later one of the same flush tells of that time. */
void thread_states_look_ahead(struct thread_states *states, u32 cpu,
			      const struct resolved_switch *record, u64 time_ns);
/* Follows those. If a window ends there, adds the spans that go on. */
void thread_states_cut(struct thread_states *states, u64 time_ns, bool ends_window);

/* Appends threads that have long been waiting, and whose stacks may come out whole if asked again. */
void thread_states_list_truncated(struct thread_states *states, u64 now_ns, u32_vec *tids);
/* Appends all threads. The second forgets those of which no record has been taken since. */
void thread_states_doubt(struct thread_states *states, u32_vec *tids);
void thread_states_forget_doubted(struct thread_states *states);

void thread_states_renumber(struct thread_states *states, struct dict_copier *copier);

#endif
