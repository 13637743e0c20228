/* SPDX-License-Identifier: GPL-2.0 */
/* task_section.h: names a task in a record, unless the ring's last record is of the same one. */
#ifndef FIELDPROF_TASK_SECTION_H
#define FIELDPROF_TASK_SECTION_H

#include <linux/sched/signal.h>

#include "fieldprof_record.h"

#define TASK_SECTION_MAX_BYTES sizeof(struct fieldprof_task)

/* The task that a ring's records last named. */
struct named_task {
	pid_t pid; /* in the initial namespace */
	struct fieldprof_task section;
};

static __always_inline unsigned long word_of(const char *comm, unsigned int index)
{
	unsigned long word;

	__builtin_memcpy(&word, comm + index * sizeof(word), sizeof(word));
	return word;
}

static __always_inline bool same_comm(const char *ours, const char *theirs)
{
	static_assert(FIELDPROF_COMM_BYTES == 16);
	return word_of(ours, 0) == word_of(theirs, 0) && word_of(ours, 1) == word_of(theirs, 1) &&
	       (IS_ENABLED(CONFIG_64BIT) ||
		(word_of(ours, 2) == word_of(theirs, 2) && word_of(ours, 3) == word_of(theirs, 3)));
}

/* A task that has been reaped runs on a little, and its main thread may be gone by then. */
static __always_inline const struct task_struct *main_thread(const struct task_struct *task)
{
	return likely(pid_alive(task)) ? task->group_leader : task;
}

static __always_inline bool task_is_named(const struct named_task *named)
{
	return named->pid == current->pid && same_comm(named->section.comm, current->comm) &&
	       (thread_group_leader(current) ||
		same_comm(named->section.process, main_thread(current)->comm));
}

/*
 * Names the current task at @at, and returns the bytes that took. @pid_ns is NULL for the initial one.
 *
 * Context: any, with the ring claimed.
 */
u32 task_section_add(struct named_task *named, struct pid_namespace *pid_ns, void *at);
/* The same for any task, in a record that stands alone. @flags are the capture's. Context: process. */
u32 task_section_write(struct task_struct *task, struct pid_namespace *pid_ns, u32 flags, void *at);

#endif
