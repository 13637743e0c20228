// SPDX-License-Identifier: GPL-2.0
/*
 * A module cannot hold a reference on a kernel stack, as put_task_stack() is not exported. But a task
 * takes its own pi_lock before its last switch, so the stack of one that has not exited stays while
 * that is held. The kernel's get_wchan() walks under the same lock.
 *
 * Nothing keeps the thread from running. What has been read counts only if it has not.
 */
#include <linux/sched/mm.h>
#include <linux/sched/task_stack.h>

#include "arch/kernel_walk.h"
#include "arch/user_stack.h"
#include "counter.h"
#include "extack.h"
#include "fieldprof_netlink.h"
#include "task_section.h"
#include "thread_state.h"
#include "waiting_stack.h"
#include "waiting_thread.h"

static_assert(sizeof(struct fieldprof_sample) + sizeof(struct fieldprof_switch) +
		      TASK_SECTION_MAX_BYTES + sizeof(struct fieldprof_frames) +
		      FIELDPROF_MAX_KERNEL_FRAMES * sizeof(u64) + WAITING_STACK_EXTRA_BYTES <=
	      FIELDPROF_FOUND_EXTRA_BYTES);

static u32 count_switches(const struct task_struct *task)
{
	return READ_ONCE(task->nvcsw) + READ_ONCE(task->nivcsw);
}

/* The scheduler counts a switch, then saves the context, and then clears this. */
static bool is_on_cpu(const struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Orders the caller's earlier reads before this one. */
	smp_rmb();
	/* Pairs with the release in finish_task(). */
	return smp_load_acquire(&task->on_cpu);
#else
	barrier();
	return task == current;
#endif
}

static u32 add_kernel_frames(struct fieldprof_sample *sample, struct task_struct *task)
{
	struct fieldprof_frames *frames = (void *)sample + sample->size;
	struct kernel_walk walk = { frames->at, frames->at + FIELDPROF_MAX_KERNEL_FRAMES, INT_MAX };

	sample->ip = arch_walk_waiting(task, &walk);
	*frames = (struct fieldprof_frames){
		{ FIELDPROF_SECTION_KERNEL_FRAMES, (void *)walk.at - (void *)frames },
		.end = kernel_walk_end(&walk),
	};
	return frames->section.bytes;
}

/* Reads all that needs the kernel stack. Returns false if the thread has exited. */
static bool read_pinned(struct waiting_thread *thread, struct task_struct *task,
			struct waiting_stack *user)
{
	struct fieldprof_sample *sample = thread->record;
	struct fieldprof_switch *found = (void *)(sample + 1);
	bool is_alive;

	raw_spin_lock_irq(&task->pi_lock);
	is_alive = !READ_ONCE(task->exit_state);
	sample->time_ns = ktime_get_mono_fast_ns();
	if (is_alive)
		found->state = thread_state_of(task);
	if (is_alive && thread->has_stacks) {
		sample->size += add_kernel_frames(sample, task);
		/* PowerPC has none for a task that never was in user code. */
		if (task_pt_regs(task))
			user->regs = *task_pt_regs(task);
	}
	raw_spin_unlock_irq(&task->pi_lock);
	return is_alive;
}

static int describe(struct waiting_thread *thread, struct task_struct *task)
{
	struct waiting_stack user = { task, thread->files, .room = thread->stack_bytes };
	struct fieldprof_sample *sample = thread->record;
	struct fieldprof_switch *found = (void *)(sample + 1);

	*sample = (struct fieldprof_sample){ sizeof(*sample) + sizeof(*found), thread->event,
					     FIELDPROF_CONTEXT_KERNEL };
	thread_describe(task, FIELDPROF_SWITCH_FOUND, found);
	if (is_on_cpu(task))
		return -EBUSY;
	thread->cpu = task_cpu(task);
	sample->size += task_section_write(task, thread->pid_ns, thread->flags, found + 1);
	if (!read_pinned(thread, task, &user))
		return -ESRCH;
	if (ARCH_WALKS_STACKS && thread->has_stacks)
		sample->size += waiting_stack_add(&user, (void *)sample + sample->size);
	return is_on_cpu(task) || count_switches(task) != found->nr_switches ? -EBUSY : 0;
}

int waiting_thread_find(struct waiting_thread *thread, u32 tid, struct netlink_ext_ack *ack)
{
	struct task_struct *task = counter_get_thread(tid);
	int err = -ESRCH;

	if (task) {
		err = describe(thread, task);
		put_task_struct(task);
	}
	return err ? refuse(ack, err, "no such thread is waiting") : 0;
}
