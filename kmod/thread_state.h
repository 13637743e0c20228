/* SPDX-License-Identifier: GPL-2.0 */
/* thread_state.h: tells why a thread is off its CPU, from its state and its system call. */
#ifndef FIELDPROF_THREAD_STATE_H
#define FIELDPROF_THREAD_STATE_H

#include <linux/sched.h>

#include "fieldprof_record.h"

/*
 * For the task that is leaving this CPU, or one that is on none. The caller keeps the task's kernel
 * stack from being freed. Context: any.
 */
enum fieldprof_thread_state thread_state_of(struct task_struct *task);

/* Its state cannot tell that: a task may be preempted after it has set one, on its way to sleep. */
bool thread_is_runnable(const struct task_struct *task);

/* Fills in all of @section that is about @task, but for its state and since when. */
static __always_inline void thread_describe(const struct task_struct *task,
					    enum fieldprof_switch_kind kind,
					    struct fieldprof_switch *section)
{
	*section = (struct fieldprof_switch){
		.section = { FIELDPROF_SECTION_SWITCH, sizeof(*section) },
		.kind = kind,
		.thread = task->pid,
		.nr_switches = task->nvcsw + task->nivcsw,
#ifdef CONFIG_SCHED_INFO
		.delay_ns = task->sched_info.run_delay,
#endif
	};
}

/* When the task joined a run queue, by the scheduler's clock; or 0 if the kernel does not tell. */
static inline u64 thread_queued_ns(const struct task_struct *task)
{
#ifdef CONFIG_SCHED_INFO
	return data_race(task->sched_info.last_queued);
#else
	return 0;
#endif
}

#endif
