// SPDX-License-Identifier: GPL-2.0
#include <linux/jiffies.h>
#include <linux/sched/task.h>

#include "counted_alloc.h"
#include "fieldprof_netlink.h"
#include "page_tables.h"
#include "task_section.h"

/* A chain is followed through so many processes, subshells included. */
#define MAX_STEPS (2 * FIELDPROF_MAX_ANCESTORS)
#define SLOTS_BYTES (FIELDPROF_TASK_SLOTS * sizeof(struct task_slot))
#define ANCESTORS_BYTES(count) (sizeof(struct fieldprof_ancestors) + (count)*FIELDPROF_COMM_BYTES)

int named_task_init(struct named_task *named, u32 flags, int node)
{
	int i;

	named->pid = -1;
	named->args = flags & FIELDPROF_CAPTURE_ARGS;
	named->slots = counted_alloc(SLOTS_BYTES, GFP_KERNEL | __GFP_ZERO, node);
	if (!named->slots)
		return -ENOMEM;
	for (i = 0; i < FIELDPROF_TASK_SLOTS; i++)
		named->slots[i].pid = -1;
	return 0;
}

void named_task_destroy(struct named_task *named)
{
	counted_free(named->slots, SLOTS_BYTES);
}

/* Changes with an exec, and when another task gets the same ID. */
static __always_inline u32 stamp_of(const struct task_struct *task)
{
	return task->start_time + task->self_exec_id;
}

static __always_inline pid_t process_id(struct task_struct *task, struct pid_namespace *pid_ns)
{
	return pid_ns ? task_tgid_nr_ns(task, pid_ns) : task_tgid_nr(task);
}

static void describe(struct task_struct *task, struct pid_namespace *pid_ns,
		     struct fieldprof_task *section)
{
	const struct task_struct *leader = main_thread(task);

	static_assert(FIELDPROF_COMM_BYTES <= TASK_COMM_LEN);
	*section = (struct fieldprof_task){
		.section = { FIELDPROF_SECTION_TASK, sizeof(*section) },
		.pid = process_id(task, pid_ns),
		.tid = pid_ns ? task_pid_nr_ns(task, pid_ns) : task_pid_nr(task),
		.started_ns = leader->start_time,
	};
	memcpy(section->comm, task->comm, sizeof(section->comm));
	memcpy(section->process, leader->comm, sizeof(section->process));
}

static __always_inline bool has_called_exec(const struct task_struct *leader)
{
	return leader->self_exec_id != leader->parent_exec_id;
}

/*
 * A parent is released only after its children have another, and is freed a grace period later. So
 * all that can be reached from a task that is not yet released is safe to read.
 *
 * Context: interrupts off, which holds up RCU.
 */
static __always_inline struct task_struct *parent_of(const struct task_struct *leader)
{
	return READ_ONCE(rcu_dereference_raw(leader->real_parent)->group_leader);
}

static __always_inline bool is_subshell(const struct task_struct *leader,
					const struct task_struct *parent)
{
	return !has_called_exec(leader) && same_comm(leader->comm, parent->comm);
}

/* Fills in @out and @programs. Returns the number of ancestors. */
static u32 find_ancestors(struct task_struct *task, struct pid_namespace *pid_ns,
			  struct fieldprof_ancestors *out, struct fieldprof_program *programs)
{
	struct task_struct *parent;
	u32 count = 0, steps = 0;

	out->is_cut = !pid_alive(task);
	*programs = (struct fieldprof_program){};
	for (task = READ_ONCE(task->group_leader); !out->is_cut; task = parent) {
		programs[count] =
			(struct fieldprof_program){ process_id(task, pid_ns), stamp_of(task) };
		parent = parent_of(task);
		/* That is the idle task, above init and kthreadd, or one outside the namespace. */
		if (!process_id(parent, pid_ns))
			break;
		out->is_cut = ++steps > MAX_STEPS;
		if (is_subshell(task, parent))
			continue;
		out->is_cut |= count == FIELDPROF_MAX_ANCESTORS;
		if (!out->is_cut)
			memcpy(out->names[count++], parent->comm, FIELDPROF_COMM_BYTES);
	}
	out->section =
		(struct fieldprof_section){ FIELDPROF_SECTION_ANCESTORS, ANCESTORS_BYTES(count) };
	return count;
}

/* 0 if there are no arguments, as for a while during an exec and an exit. */
static __always_inline unsigned long args_end(const struct task_struct *task)
{
	const struct mm_struct *mm = task->mm;
	unsigned long end = mm && !(task->flags & PF_KTHREAD) ? READ_ONCE(mm->arg_end) : 0;

	return end && end > READ_ONCE(mm->arg_start) ? end : 0;
}

/* Through the page tables, as touching the address could fault. Context: interrupts off. */
static bool read_args(struct mm_struct *mm, char *to, unsigned long address, u32 bytes)
{
	while (bytes) {
		u32 part = min_t(u32, bytes, PAGE_SIZE - offset_in_page(address));
		struct stack_page found;

		if (!stack_page_find_in(&found, mm, address) ||
		    !stack_page_read(&found, to, address, part))
			return false;
		to += part;
		address += part;
		bytes -= part;
	}
	return true;
}

/* Returns the bytes of the section, or 0 if there is none. */
static u32 add_command(const struct task_struct *task, struct fieldprof_command *out)
{
	unsigned long end = args_end(task), start = end ? READ_ONCE(task->mm->arg_start) : 0;
	u32 bytes = min_t(unsigned long, end - start, FIELDPROF_MAX_COMMAND_BYTES);
	u32 size = sizeof(*out) + round_up(bytes, sizeof(u64));

	if (start >= end)
		return 0;
	*(u64 *)((void *)out + size - sizeof(u64)) = 0;
	if (!read_args(task->mm, out->text, start, bytes))
		return 0;
	out->section = (struct fieldprof_section){ FIELDPROF_SECTION_COMMAND, size };
	out->bytes = bytes;
	out->is_cut = end - start > bytes;
	return size;
}

/*
 * Writes all sections of @task, with its ancestors directly after its own, and returns their bytes.
 *
 * Context: interrupts off, and @task's mm cannot change.
 */
static noinline u32 add_sections(struct task_struct *task, struct pid_namespace *pid_ns, bool args,
				 struct fieldprof_task *section, struct last_parent *parent,
				 bool *has_command)
{
	struct fieldprof_program found[FIELDPROF_MAX_ANCESTORS + 1];
	struct fieldprof_ancestors *ancestors = (void *)(section + 1);
	struct fieldprof_programs *programs;
	u32 count, size, command_bytes;

	describe(task, pid_ns, section);
	parent->program.pid = 0;
	/* Of a task outside the owner's namespace, only the name is told. */
	if (pid_ns && !section->pid) {
		*ancestors = (struct fieldprof_ancestors){ { FIELDPROF_SECTION_ANCESTORS,
							     ANCESTORS_BYTES(0) } };
		return sizeof(*section) + ANCESTORS_BYTES(0);
	}
	count = find_ancestors(task, pid_ns, ancestors, found);
	size = sizeof(*section) + ANCESTORS_BYTES(count);
	if (!args) {
		/* Where a chain is cut depends on where it begins. */
		if (count && !ancestors->is_cut) {
			parent->program = found[1];
			parent->since_jiffies = jiffies;
			memcpy(parent->name, ancestors->names[0], sizeof(parent->name));
		}
		return size;
	}

	programs = (void *)section + size;
	*programs = (struct fieldprof_programs){ { FIELDPROF_SECTION_PROGRAMS,
						   struct_size(programs, at, count + 1) } };
	memcpy(programs->at, found, (count + 1) * sizeof(*found));
	size += programs->section.bytes;
	command_bytes = add_command(task, (void *)section + size);
	*has_command = command_bytes;
	return size + command_bytes;
}

/* Nothing tells when an ancestor ends or changes its name, so what is known lasts for a second. */
static __always_inline bool is_recent(unsigned long since_jiffies)
{
	return jiffies - since_jiffies < HZ;
}

/*
 * A script and the programs that it starts need no walk to the top. Returns the form in which the
 * current task builds on @last, or FIELDPROF_TASK_ALONE.
 */
static __always_inline enum fieldprof_task_form find_kinship(const struct last_parent *last,
							     struct pid_namespace *pid_ns)
{
	enum fieldprof_task_form form = FIELDPROF_TASK_PARENT;
	struct task_struct *task = READ_ONCE(current->group_leader), *parent;
	u32 steps;

	if (!last->program.pid || !is_recent(last->since_jiffies) || !pid_alive(current))
		return FIELDPROF_TASK_ALONE;
	for (steps = 0; task->pid && steps < MAX_STEPS; steps++, task = parent) {
		if (stamp_of(task) == last->program.stamp &&
		    process_id(task, pid_ns) == last->program.pid &&
		    same_comm(task->comm, last->name))
			return form;
		parent = parent_of(task);
		if (is_subshell(task, parent))
			continue;
		if (form == FIELDPROF_TASK_NEW)
			break;
		form = FIELDPROF_TASK_NEW;
	}
	return FIELDPROF_TASK_ALONE;
}

static noinline u32 fill_slot(struct named_task *named, struct task_slot *slot,
			      struct pid_namespace *pid_ns, struct fieldprof_task *section)
{
	enum fieldprof_task_form form = find_kinship(&named->parent, pid_ns);
	unsigned long end = named->args ? args_end(current) : 0;
	u32 size = sizeof(*section);
	bool has_command = false;

	if (form == FIELDPROF_TASK_ALONE) {
		size = add_sections(current, pid_ns, named->args, section, &named->parent,
				    &has_command);
		form = FIELDPROF_TASK_NEW;
		slot->since_jiffies = jiffies;
	} else {
		describe(current, pid_ns, section);
		slot->since_jiffies = named->parent.since_jiffies;
	}
	/* A process that was just forked may well exec a program of the same name. */
	slot->may_change = named->args ||
			   (slot->pid != current->pid && !has_called_exec(main_thread(current)));
	slot->pid = current->pid;
	slot->stamp = stamp_of(current);
	slot->args_end = has_command ? end : 0;
	section->slot = slot - named->slots;
	slot->section = *section;
	slot->section.form = FIELDPROF_TASK_KNOWN;
	section->form = form;
	return size;
}

static __always_inline bool slot_holds(const struct task_slot *slot, bool args)
{
	unsigned long end;

	if (slot->pid != current->pid || slot->stamp != stamp_of(current) ||
	    (!is_recent(slot->since_jiffies) && pid_alive(current)) ||
	    !has_names_of(&slot->section))
		return false;
	end = args ? args_end(current) : 0;
	return !end || end == slot->args_end;
}

u32 task_section_add(struct named_task *named, struct pid_namespace *pid_ns, void *at)
{
	struct task_slot *slot = &named->slots[(u32)current->pid % FIELDPROF_TASK_SLOTS];
	u32 size = 0;

	if (!slot_holds(slot, named->args)) {
		size = fill_slot(named, slot, pid_ns, at);
	} else if (slot != named->last) {
		*(struct fieldprof_task *)at = slot->section;
		size = sizeof(slot->section);
	}
	named->last = slot;
	WRITE_ONCE(named->pid, slot->may_change ? -1 : slot->pid);
	return size;
}

u32 task_section_write(struct task_struct *task, struct pid_namespace *pid_ns, u32 flags, void *at)
{
	struct last_parent parent;
	bool has_command;
	u32 size;

	task_lock(task);
	local_irq_disable();
	size = add_sections(task, pid_ns, flags & FIELDPROF_CAPTURE_ARGS, at, &parent,
			    &has_command);
	local_irq_enable();
	task_unlock(task);
	return size;
}
