// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/file.h"
#include "base/sort.h"
#include "record/thread_survey.h"
#include "resolve/sample_sections.h"
#include "track/proc.h"

#define SURVEY_CPU_NS (500 * NS_PER_MS)
/* Each process has so many threads seen before any has more, so that a crowd hides no other. */
#define THREADS_IN_TURN 16
#define DRAIN_EVERY 64

/* The most telling first. */
static const u8 contexts[] = { CONTEXT_UNINTERRUPTIBLE, CONTEXT_LOCK,  CONTEXT_USER,
			       CONTEXT_PREEMPTED,	CONTEXT_SLEEP, CONTEXT_DORMANT };

static bool is_followed(const struct scope *scope, u32 id)
{
	vec_for_each(tid, &scope->tids)
		if (*tid == id)
			return true;
	return !scope->tids.len;
}

static void list_process(struct thread_survey *survey, const struct scope *scope, u32 pid)
{
	u32_vec tids = {};

	if (!scope->inherit || is_followed(scope, pid))
		proc_threads(pid, &tids);
	for (size_t i = 0; i < tids.len; i++) {
		struct surveyed_thread thread = { pid, tids.at[i], .turn = i / THREADS_IN_TURN };

		if (!scope->inherit && !is_followed(scope, thread.tid))
			continue;
		/* Part of the room is kept for the processes that have yet to be listed. */
		if (survey->threads.len <
		    (thread.turn ? SURVEY_MAX_THREADS / 4 * 3 : SURVEY_MAX_THREADS))
			vec_push(&survey->threads, thread);
		else
			survey->nr_unseen++;
	}
	vec_free(&tids);
}

static void list_threads(struct thread_survey *survey, const struct scope *scope, u64 until_ns)
{
	string_vec names = {};
	u64 pid;

	file_list("/proc", &names);
	vec_for_each(name, &names) {
		if (!parse_u64(*name, &pid))
			continue;
		if (clock_ns(CLOCK_THREAD_CPUTIME_ID) < until_ns)
			list_process(survey, scope, pid);
		else
			survey->nr_unseen++;
	}
	string_vec_free(&names);
}

/* Unlike most of a process's files, this one takes none of its locks. */
static bool read_name(u32 tid, char name[FIELDPROF_COMM_BYTES])
{
	char *text = file_kernel_text("/proc/%u/comm", tid);
	bool exists = text;

	if (text)
		memcpy(name, text, strnlen(text, FIELDPROF_COMM_BYTES - 1));
	free(text);
	return exists;
}

int thread_survey_ask(struct source *source, struct surveyed_thread *thread,
		      enum thread_detail detail, struct fieldprof_task *task,
		      struct fieldprof_sample **record)
{
	static const u8 by_state[FIELDPROF_THREAD_STATES] = {
		[FIELDPROF_THREAD_RUNNABLE] = CONTEXT_PREEMPTED,
		[FIELDPROF_THREAD_SLEEPING] = CONTEXT_SLEEP,
		[FIELDPROF_THREAD_LOCKED_OUT] = CONTEXT_LOCK,
		[FIELDPROF_THREAD_UNINTERRUPTIBLE] = CONTEXT_UNINTERRUPTIBLE,
		[FIELDPROF_THREAD_IDLE] = CONTEXT_DORMANT,
	};
	struct sections sections;
	int ret;

	*record = NULL;
	ret = source->ops->describe_thread(source, thread->tid, detail, record);
	if (ret == -EBUSY) {
		*task = (struct fieldprof_task){};
		thread->context = CONTEXT_USER;
		return read_name(thread->tid, task->comm) && read_name(thread->pid, task->process) ?
			       ret :
			       -ESRCH;
	}
	/* The ID may have gone to a thread of another process. */
	if (ret || !sections_find(&sections, *record) || !sections.scheduling || !sections.task ||
	    sections.task->pid != thread->pid || !by_state[sections.scheduling->state])
		return ret ?: -ESRCH;
	*task = *sections.task;
	task->comm[sizeof(task->comm) - 1] = task->process[sizeof(task->process) - 1] = '\0';
	thread->context = by_state[sections.scheduling->state];
	return 0;
}

bool thread_survey_keep_up(struct recorder *recorder)
{
	struct error err;

	if (recorder->source->ops->drain(recorder->source, &err))
		return false;
	recorder_catch_up(recorder);
	return true;
}

static void sort_by(struct thread_survey *survey, struct sort_member key)
{
	sort_by_members(survey->threads.at, survey->threads.len, sizeof(*survey->threads.at), &key,
			1);
}

static void read_states(struct thread_survey *survey, struct recorder *recorder, struct dict *dict,
			u64 until_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < survey->threads.len; i++) {
		struct surveyed_thread thread = survey->threads.at[i];
		struct fieldprof_sample *record;
		struct fieldprof_task task;
		int ret;

		if (i % DRAIN_EVERY == DRAIN_EVERY - 1 &&
		    (!thread_survey_keep_up(recorder) ||
		     clock_ns(CLOCK_THREAD_CPUTIME_ID) >= until_ns)) {
			survey->nr_unseen += survey->threads.len - i;
			break;
		}
		ret = thread_survey_ask(recorder->source, &thread, THREAD_STATE, &task, &record);
		free(record);
		if (ret && ret != -EBUSY) {
			survey->nr_unseen += ret != -ESRCH;
			continue;
		}
		thread.process = dict_add_string(dict, task.process);
		survey->threads.at[kept++] = thread;
	}
	survey->threads.len = kept;
}

/* Takes one process's threads. */
static void give_turns(struct surveyed_thread *first, const struct surveyed_thread *end)
{
	u16 counts[CONTEXTS] = {};

	for (struct surveyed_thread *thread = first; thread < end; thread++)
		thread->turn =
			counts[thread->context]++ / THREADS_IN_TURN * sizeof(contexts) +
			((u8 *)memchr(contexts, thread->context, sizeof(contexts)) - contexts);
	for (struct surveyed_thread *thread = first; thread < end; thread++)
		thread->may_hang = counts[CONTEXT_UNINTERRUPTIBLE];
}

void thread_survey_take(struct thread_survey *survey, struct recorder *recorder, struct dict *dict)
{
	static const struct sort_member pid = SORT_MEMBER(struct surveyed_thread, pid);
	static const struct sort_member turn = SORT_MEMBER(struct surveyed_thread, turn);
	u64 start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	list_threads(survey, &recorder->scope, start_ns + SURVEY_CPU_NS / 2);
	sort_by(survey, turn);
	read_states(survey, recorder, dict, start_ns + SURVEY_CPU_NS);
	sort_by(survey, pid);
	for (size_t first = 0, end = 1; first < survey->threads.len; end++) {
		struct surveyed_thread *threads = survey->threads.at;

		if (end < survey->threads.len && threads[end].pid == threads[first].pid)
			continue;
		give_turns(threads + first, threads + end);
		first = end;
	}
	sort_by(survey, turn);
}
