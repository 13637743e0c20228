// SPDX-License-Identifier: GPL-2.0
#include <linux/fcntl.h>
#include <uapi/linux/futex.h>

#include "arch/system_call.h"
#include "compat.h"
#include "thread_state.h"

/* glibc and musl wait for a mutex while its word says that it is taken, which 0 never does. */
static bool futex_is_lock(u32 operation, u32 value)
{
	operation &= FUTEX_CMD_MASK;
	return operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI2 ||
	       (operation == FUTEX_WAIT && value);
}

static bool waits_for_lock(struct task_struct *task)
{
	const struct system_call call = arch_system_call(task);

	switch (call.kind) {
	case CALL_FUTEX:
		return futex_is_lock(call.second, call.third);
	case CALL_FCNTL:
		return call.second == F_SETLKW || call.second == CALL_F_SETLKW64 ||
		       call.second == F_OFD_SETLKW;
	default:
		return call.kind == CALL_FLOCK;
	}
}

bool thread_is_runnable(const struct task_struct *task)
{
	return READ_ONCE(task->on_rq) && !compat_dequeue_is_delayed(task);
}

enum fieldprof_thread_state thread_state_of(struct task_struct *task)
{
	const unsigned int state = compat_task_state(task);

	if (state == TASK_RUNNING || thread_is_runnable(task))
		return FIELDPROF_THREAD_RUNNABLE;
	if (state & TASK_DEAD)
		return FIELDPROF_THREAD_DEAD;
	if (unlikely(compat_task_is_frozen(task)))
		return FIELDPROF_THREAD_SLEEPING;
	if (state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT) && !(state & TASK_NOLOAD))
		return FIELDPROF_THREAD_UNINTERRUPTIBLE;
	if (task->flags & PF_KTHREAD)
		return FIELDPROF_THREAD_IDLE;
	/* Another CPU may be waking it already, and has then overwritten the state. */
	if (state & (TASK_INTERRUPTIBLE | TASK_WAKING) && waits_for_lock(task))
		return FIELDPROF_THREAD_LOCKED_OUT;
	return FIELDPROF_THREAD_SLEEPING;
}
