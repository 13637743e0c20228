// SPDX-License-Identifier: GPL-2.0
#include "task_section.h"

static void describe(struct task_struct *task, struct pid_namespace *pid_ns,
		     struct fieldprof_task *section)
{
	const struct task_struct *leader = main_thread(task);

	static_assert(FIELDPROF_COMM_BYTES <= TASK_COMM_LEN);
	*section = (struct fieldprof_task){
		.section = { FIELDPROF_SECTION_TASK, sizeof(*section) },
		.pid = pid_ns ? task_tgid_nr_ns(task, pid_ns) : task_tgid_nr(task),
		.tid = pid_ns ? task_pid_nr_ns(task, pid_ns) : task_pid_nr(task),
		.started_ns = leader->start_time,
	};
	memcpy(section->comm, task->comm, sizeof(section->comm));
	memcpy(section->process, leader->comm, sizeof(section->process));
}

u32 task_section_add(struct named_task *named, struct pid_namespace *pid_ns, void *at)
{
	struct fieldprof_task *section = at;

	describe(current, pid_ns, section);
	named->pid = current->pid;
	named->section = *section;
	return sizeof(*section);
}

u32 task_section_write(struct task_struct *task, struct pid_namespace *pid_ns, u32 flags, void *at)
{
	rcu_read_lock();
	describe(task, pid_ns, at);
	rcu_read_unlock();
	return sizeof(struct fieldprof_task);
}
