// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "long_waits.h"
#include "thread_state.h"

unsigned int long_waits_look(struct long_waits *waits)
{
	struct task_struct *process, *task;
	unsigned int count = 0;

	rcu_read_lock();
	for_each_process_thread(process, task)
	{
		struct seen_thread *seen = &waits->slots[task->pid % LONG_WAITS_SLOTS];
		const u16 nr_switches = READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);

		if (task->flags & PF_KTHREAD)
			continue;
		if (seen->pid != task->pid || seen->nr_switches != nr_switches) {
			*seen = (struct seen_thread){ task->pid, nr_switches };
		} else if (!seen->was_found && !thread_is_runnable(task) &&
			   count < LONG_WAITS_AT_ONCE) {
			seen->was_found = true;
			waits->found[count++] = task->pid;
		}
	}
	rcu_read_unlock();
	return count;
}
