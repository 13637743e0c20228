// SPDX-License-Identifier: GPL-2.0
#include "profile/task.h"

/* Field by field, so that the pids which are dropped never reach the sum's dictionary. */
u32 task_copy(struct dict_copier *copier, u32 id, u32 keys)
{
	struct task from = dict_task(copier->from, id), to = {};

	if (keys & WINDOW_HAS_COMM)
		to.comm = dict_copy(copier, DICT_STRING, from.comm);
	if (keys & WINDOW_HAS_PROCESS)
		to.process = dict_copy(copier, DICT_STRING, from.process);
	if (keys & WINDOW_HAS_PID)
		to.pid = from.pid;
	if (keys & WINDOW_HAS_TID)
		to.tid = from.tid;
	if (keys & WINDOW_HAS_ANCESTRY)
		to.ancestry = dict_copy(copier, DICT_STRING, from.ancestry);
	if (keys & WINDOW_HAS_COMMAND)
		to.command = dict_copy(copier, DICT_STRING, from.command);
	return id_table_add(&copier->to->tables[DICT_TASK], &to);
}
