/* SPDX-License-Identifier: GPL-2.0 */
/* counter.h: what perf's core leaves to the users of kernel counters. */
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

/* Whether a counter failed only for a CPU that is offline, or on its way up or down. */
static inline bool counter_lacks_cpu(int err, int cpu)
{
	return err == -ENODEV && !cpu_active(cpu);
}

/* As perf_event_read_local(), which is not exported. Context: interrupts off. */
static inline u64 counter_read_local(struct perf_event *event)
{
	if (READ_ONCE(event->oncpu) == smp_processor_id())
		event->pmu->read(event);
	return local64_read(&event->count);
}

#endif
