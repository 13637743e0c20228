/* SPDX-License-Identifier: GPL-2.0 */
/* counter.h: helpers for calling perf_event_create_kernel_counter(). */
#ifndef FIELDPROF_COUNTER_H
#define FIELDPROF_COUNTER_H

#include <linux/perf_event.h>
#include <linux/pid.h>
#include <linux/sched/task.h>

/* Returns a thread of the caller's PID namespace, for put_task_struct(); or NULL. */
static inline struct task_struct *counter_get_thread(u32 tid)
{
	struct pid *pid = find_get_pid(tid);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);

	put_pid(pid);
	return task;
}

static inline void counter_release_event(struct perf_event **event)
{
	if (*event)
		perf_event_release_kernel(*event);
	*event = NULL;
}

/* Whether a counter failed only for a CPU that is offline, or on its way up or down. */
static inline bool counter_lacks_cpu(int err, int cpu)
{
	return err == -ENODEV && !cpu_active(cpu);
}

#endif
