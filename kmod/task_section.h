/* SPDX-License-Identifier: GPL-2.0 */
/* task_section.h: names a task in a record, unless the ring's last record is of the same one. */
#ifndef FIELDPROF_TASK_SECTION_H
#define FIELDPROF_TASK_SECTION_H

#include <linux/sched/signal.h>

#include "fieldprof_record.h"

#define TASK_SECTION_MAX_BYTES FIELDPROF_MAX_TASK_BYTES

/* A task whose ancestors and command line the ring's reader has been told. */
struct task_slot {
	pid_t pid; /* in the initial namespace */
	u32 stamp;
	unsigned long since_jiffies;
	unsigned long args_end; /* 0 unless its command line was sent */
	bool may_change; /* in a way that task_is_named() would miss */
	struct fieldprof_task section;
};

/* The nearest of the ancestors that the reader was told last. */
struct last_parent {
	struct fieldprof_program program; /* its ID is 0 if there is none to build on */
	unsigned long since_jiffies;
	char name[FIELDPROF_COMM_BYTES];
};

/* The task that a ring's records last named, and what else later ones can build on. */
struct named_task {
	pid_t pid; /* in the initial namespace; -1 to have the next record check all */
	bool args;
	const struct task_slot *last;
	struct task_slot *slots;
	struct last_parent parent;
};

/* @flags are the capture's. */
int named_task_init(struct named_task *named, u32 flags, int node);
/* Also takes a zeroed one. */
void named_task_destroy(struct named_task *named);

/* Without this, a task that has a CPU to itself would never show a change among its ancestors. */
static inline void named_task_doubt(struct named_task *named)
{
	WRITE_ONCE(named->pid, -1);
}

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

/* A task that has been reaped keeps the process that it was last known by. */
static __always_inline bool has_names_of(const struct fieldprof_task *section)
{
	return same_comm(section->comm, current->comm) &&
	       (thread_group_leader(current) || unlikely(!pid_alive(current)) ||
		same_comm(section->process, current->group_leader->comm));
}

static __always_inline bool task_is_named(const struct named_task *named)
{
	return READ_ONCE(named->pid) == current->pid && has_names_of(&named->last->section);
}

/*
 * Names the current task at @at, and returns the bytes that took, which may be 0. The record must
 * then be committed. @pid_ns is NULL for the initial one.
 *
 * Context: any, with the ring claimed.
 */
u32 task_section_add(struct named_task *named, struct pid_namespace *pid_ns, void *at);
/* The same for any task, in a record that stands alone. @flags are the capture's. Context: process. */
u32 task_section_write(struct task_struct *task, struct pid_namespace *pid_ns, u32 flags, void *at);

#endif
