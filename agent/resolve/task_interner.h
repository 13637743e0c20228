/* SPDX-License-Identifier: GPL-2.0 */
/* resolve/task_interner.h: enters the tasks that records name in a dictionary. */
#ifndef RESOLVE_TASK_INTERNER_H
#define RESOLVE_TASK_INTERNER_H

#include "profile/copy.h"
#include "resolve/sample_sections.h"

/* The IDs that one CPU's later records can build on: see enum fieldprof_task_form. */
struct task_slots {
	u32 ancestry; /* of the last parent */
	u32 tasks[FIELDPROF_TASK_SLOTS];
};

struct task_interner {
	struct dict *dict;
	bool omits_ids;
	struct id_table children; /* spares most tasks the hashing of any string */
	struct script_names *scripts; /* NULL until records have command lines */
};

void task_interner_init(struct task_interner *interner, struct dict *dict, bool omits_ids);
void task_interner_free(struct task_interner *interner);
/* Must follow a change of the dictionary. */
void task_interner_forget(struct task_interner *interner);
/* Takes @slots to another dictionary. */
void task_slots_copy(struct task_slots *slots, struct dict_copier *copier);

u32 task_interner_add_new(struct task_interner *interner, struct task_slots *slots,
			  const struct sections *sections);

/* The ID of the task in @sections, which must have one. */
static inline u32 task_interner_add(struct task_interner *interner, struct task_slots *slots,
				    const struct sections *sections)
{
	return sections->task->form == FIELDPROF_TASK_KNOWN ?
		       slots->tasks[sections->task->slot] :
		       task_interner_add_new(interner, slots, sections);
}

#endif
