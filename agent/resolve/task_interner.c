// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/ancestry.h"
#include "resolve/script_names.h"
#include "resolve/task_interner.h"

#define MAX_CHILDREN 2048

struct child_key {
	u32 parent; /* an ancestry */
	char name[FIELDPROF_COMM_BYTES]; /* as in a record, where it need not end */
};

struct child {
	struct child_key key;
	u32 name;
	u32 ancestry;
};

void task_interner_init(struct task_interner *interner, struct dict *dict, bool omits_ids)
{
	*interner = (struct task_interner){ .dict = dict, .omits_ids = omits_ids };
	id_table_init(&interner->children, sizeof(struct child_key), sizeof(struct child));
}

void task_interner_free(struct task_interner *interner)
{
	id_table_free(&interner->children);
	free(interner->scripts);
}

void task_interner_forget(struct task_interner *interner)
{
	id_table_clear(&interner->children);
}

void task_slots_copy(struct task_slots *slots, struct dict_copier *copier)
{
	slots->ancestry = dict_copy(copier, DICT_STRING, slots->ancestry);
	array_for_each(task, slots->tasks)
		*task = dict_copy(copier, DICT_TASK, *task);
}

static NOINLINE void name_child(struct dict *dict, struct child *child)
{
	char name[FIELDPROF_COMM_BYTES] = "";

	memcpy(name, child->key.name, sizeof(name) - 1);
	child->name = dict_add_string(dict, name);
	if (child->key.parent || *name)
		child->ancestry = ancestry_add(dict, child->key.parent, name);
}

/* It is good until the next call. */
static const struct child *find_child(struct task_interner *interner, u32 parent, const char *name)
{
	struct child_key key;
	struct child *child;
	u32 number;

	key.parent = parent;
	memcpy(key.name, name, sizeof(key.name));
	number = id_table_add_inline(&interner->children, &key, sizeof(key), sizeof(*child));
	child = (struct child *)interner->children.entries + number;
	if (!child->ancestry)
		name_child(interner->dict, child);
	return child;
}

/* With command lines, an interpreter is told apart by its script. @generation is 0 for the task. */
static inline u32 ancestry_of(struct task_interner *interner, const struct child *child,
			      const struct sections *sections, size_t generation)
{
	const char *name;

	if (generation >= programs_count(sections->programs))
		return child->ancestry;
	name = script_name(&interner->scripts, dict_string(interner->dict, child->name),
			   sections->programs->at[generation],
			   generation ? NULL : sections->command, sections->task->started_ns);
	return name ? ancestry_add(interner->dict, child->key.parent, name) : child->ancestry;
}

static u32 add_ancestors(struct task_interner *interner, const struct sections *sections)
{
	const struct fieldprof_ancestors *ancestors = sections->ancestors;
	u32 ancestry = ancestors->is_cut ? dict_add_string(interner->dict, CUT_MARK) : ID_NONE;

	for (size_t i = ancestors_count(ancestors); i; i--)
		ancestry = ancestry_of(interner,
				       find_child(interner, ancestry, ancestors->names[i - 1]),
				       sections, i);
	return ancestry;
}

/* As ps shows it. A program that has given itself a title leaves zeroes after that. */
static u32 add_command(struct dict *dict, const struct fieldprof_command *command)
{
	char text[FIELDPROF_MAX_COMMAND_BYTES + sizeof(CUT_MARK)];
	size_t len = command->bytes;

	while (len && !command->text[len - 1])
		len--;
	for (size_t i = 0; i < len; i++)
		text[i] = command->text[i] ?: ' ';
	text[len] = '\0';
	if (command->is_cut && len + 1 >= command->bytes)
		memcpy(text + len, CUT_MARK, sizeof(CUT_MARK));
	return dict_add_string(dict, text);
}

u32 task_interner_add_new(struct task_interner *interner, struct task_slots *slots,
			  const struct sections *sections)
{
	const struct fieldprof_task *named = sections->task;
	u32 parent = named->form == FIELDPROF_TASK_NEW ? slots->ancestry : ID_NONE, id;
	const struct child *process;
	struct task task;

	if (interner->children.len > MAX_CHILDREN)
		task_interner_forget(interner);
	if (sections->ancestors)
		parent = add_ancestors(interner, sections);
	process = find_child(interner, parent, named->process);
	task.comm = task.process = process->name;
	task.pid = interner->omits_ids ? 0 : named->pid;
	task.tid = interner->omits_ids ? 0 : named->tid;
	task.ancestry = named->form == FIELDPROF_TASK_PARENT ?
				slots->ancestry :
				ancestry_of(interner, process, sections, 0);
	task.command = sections->command ? add_command(interner->dict, sections->command) : ID_NONE;
	if (!id_table_keys_equal((const void *)named->comm, (const void *)named->process,
				 sizeof(named->comm)))
		task.comm = find_child(interner, ID_NONE, named->comm)->name;

	id = id_table_add_inline(&interner->dict->tables[DICT_TASK], &task, sizeof(task),
				 sizeof(task));
	if (named->form == FIELDPROF_TASK_NEW)
		slots->ancestry = parent;
	if (named->form != FIELDPROF_TASK_ALONE)
		slots->tasks[named->slot] = id;
	return id;
}
