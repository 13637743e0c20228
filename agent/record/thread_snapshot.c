// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/units.h"
#include "profile/thread_snapshot.h"
#include "record/thread_snapshot.h"
#include "record/thread_survey.h"
#include "resolve/thread_stacks.h"

/* The board may go down next, so tables are made at full speed for this long... */
#define HURRY_NS (2 * NS_PER_S)
/* ...and within the usual budget for this long. */
#define PATIENCE_NS (300 * NS_PER_S)
#define TAKING_CPU_NS (3 * NS_PER_S)
#define DRAIN_EVERY 16
#define MAX_RUNNING 64
/* Together these are some five periods at the collector's usual rate. */
#define SAMPLE_ROUNDS 5
#define SAMPLE_PAUSE_US 10000
#define SAMPLE_MAX_AGE_NS (50 * NS_PER_MS)
/* Threads that are only counted are told apart by so many names of processes. */
#define MAX_COUNTED_ROWS 128

/* A thread whose stack could not be read, as it had a CPU. */
struct running_thread {
	u32 number;
	struct fieldprof_task task;
	struct fieldprof_sample *sample; /* NULL until one has come */
};

struct thread_snapshot {
	struct snapshot_config config;
	struct dict dict;
	struct thread_survey survey;
	struct thread_stacks stacks;
	VEC(struct running_thread) running; /* only while it is being taken */
	u64 boottime_ns;
	u64 taken_ns; /* this and the next are CLOCK_MONOTONIC */
	u64 hurry_until_ns;
	unsigned int version;
};

/* Returns whether to go on. */
static bool hurry(struct recorder *recorder)
{
	struct thread_snapshot *snapshot = recorder->snapshot;

	return clock_ns(CLOCK_MONOTONIC) < snapshot->hurry_until_ns &&
	       thread_survey_keep_up(recorder) && thread_stacks_hurry(&snapshot->stacks);
}

/* Returns false if the thread has a CPU, or may have. */
static bool take_thread(struct recorder *recorder, u32 number)
{
	struct thread_snapshot *snapshot = recorder->snapshot;
	struct surveyed_thread *thread = &snapshot->survey.threads.at[number];
	enum thread_detail detail = thread->may_hang ? THREAD_STACKS_WARILY : THREAD_STACKS;
	struct fieldprof_sample *record;
	struct fieldprof_task task;
	int ret = thread_survey_ask(recorder->source, thread,
				    recorder->config.plan->stacks ? detail : THREAD_STATE, &task,
				    &record);

	if (!ret || ret == -EBUSY)
		thread->task = dict_add_task(&snapshot->dict, task.comm, task.process, thread->pid,
					     thread->tid);
	if (!ret)
		thread_stacks_add(&snapshot->stacks, number, &task, record);
	free(record);
	return ret != -EBUSY;
}

static void take_threads(struct recorder *recorder, u64 until_cpu_ns)
{
	struct thread_snapshot *snapshot = recorder->snapshot;
	size_t count = MIN(snapshot->survey.threads.len, SNAPSHOT_MAX_STACKS);
	u32 own_tid = getpid();

	for (u32 i = 0; i < count && !thread_stacks_are_full(&snapshot->stacks); i++) {
		if (i % DRAIN_EVERY == DRAIN_EVERY - 1 &&
		    (!thread_survey_keep_up(recorder) ||
		     clock_ns(CLOCK_THREAD_CPUTIME_ID) >= until_cpu_ns))
			break;
		while (!thread_stacks_have_room(&snapshot->stacks) && hurry(recorder))
			;
		if (!take_thread(recorder, i) && snapshot->survey.threads.at[i].tid != own_tid &&
		    snapshot->running.len < MAX_RUNNING)
			vec_push(&snapshot->running, (struct running_thread){ .number = i });
	}
}

static void offer_sample(struct thread_snapshot *snapshot, const struct fieldprof_task *task,
			 const struct fieldprof_sample *sample)
{
	if (sample->time_ns + SAMPLE_MAX_AGE_NS < snapshot->taken_ns)
		return;
	vec_for_each(running, &snapshot->running) {
		if (snapshot->survey.threads.at[running->number].tid != task->tid ||
		    (running->sample && sample->time_ns > snapshot->taken_ns))
			continue;
		running->task = *task;
		running->sample =
			memcpy(mem_resize(running->sample, 1, sample->size), sample, sample->size);
	}
}

size_t thread_snapshot_add_samples(struct recorder *recorder, int cpu, const void *records,
				   size_t len)
{
	const struct fieldprof_sample *record;
	const struct fieldprof_task *task;
	size_t count = 0;

	if (!recorder->snapshot->running.len)
		return resolver_add(recorder->resolver, cpu, records, len);
	while ((record = source_next_sample(&records, &len))) {
		if (!resolver_add(recorder->resolver, cpu, record, record->size))
			continue;
		count++;
		record = resolver_last_sample(recorder->resolver, cpu, record, &task);
		if (record)
			offer_sample(recorder->snapshot, task, record);
	}
	return count;
}

/* One that has no sample may have left its CPU by now, and can then be read. */
static void take_running(struct recorder *recorder)
{
	struct thread_snapshot *snapshot = recorder->snapshot;
	struct error err;

	for (int round = 0; snapshot->running.len && round < SAMPLE_ROUNDS; round++) {
		usleep(round ? SAMPLE_PAUSE_US : 0);
		if (recorder_flush(recorder, &err))
			break;
		for (size_t i = snapshot->running.len; i--;) {
			struct running_thread *running = &snapshot->running.at[i];

			if (running->sample)
				thread_stacks_add(&snapshot->stacks, running->number,
						  &running->task, running->sample);
			else if (!take_thread(recorder, running->number))
				continue;
			free(running->sample);
			*running = snapshot->running.at[--snapshot->running.len];
		}
	}
	vec_for_each(running, &snapshot->running)
		free(running->sample);
	vec_free(&snapshot->running);
}

static void add_rows(struct thread_snapshot *snapshot, struct window *window)
{
	struct dict *dict = &snapshot->dict;
	u32 nr_named = 0;

	for (u32 i = 0; i < snapshot->survey.threads.len; i++) {
		const struct surveyed_thread *thread = &snapshot->survey.threads.at[i];
		struct row row = {
			{ .period = 1, .task = thread->task, .context = thread->context },
			.samples = 1
		};

		nr_named += !!thread->task;
		if (i < snapshot->stacks.ids.len)
			row.key.stack = snapshot->stacks.ids.at[i];
		if (!thread->task) {
			struct task task = { dict_add_string(dict, OTHER_NAME),
					     .process = thread->process };
			struct id_table *tasks = &dict->tables[DICT_TASK];

			if (window->rows.len >= nr_named + MAX_COUNTED_ROWS &&
			    id_table_find(tasks, &task) == ID_TABLE_ABSENT)
				task.process = task.comm;
			row.key.task = id_table_add(tasks, &task);
		}
		rows_add(&window->rows, &row);
	}
}

static u32 add_number(struct dict *dict, u32 origin, const char *key, unsigned int number)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", number);
	return number ? dict_add_property(dict, origin, key, text) : origin;
}

static void drop(struct recorder *recorder)
{
	struct thread_snapshot *snapshot = recorder->snapshot;

	thread_stacks_free(&snapshot->stacks);
	vec_free(&snapshot->survey.threads);
	dict_free(&snapshot->dict);
	free(snapshot);
	recorder->snapshot = NULL;
}

static void hand_over(struct recorder *recorder, bool is_last)
{
	struct thread_snapshot *snapshot = recorder->snapshot;
	struct dict *dict = &snapshot->dict;
	u32 event = dict_add_string(dict, SNAPSHOT_EVENT);
	struct dict_copier copier;
	struct window window;

	thread_stacks_settle(&snapshot->stacks);
	window_init(&window);
	window_start_stream(&window);
	window.keys = WINDOW_HAS_ALL & ~WINDOW_HAS_CPU;
	window.start_ns = window.end_ns = snapshot->boottime_ns;
	dict_copier_init(&copier, dict, recorder->dict);
	window.origin = dict_copy(&copier, DICT_PROPERTY, recorder->window.origin);
	dict_copier_free(&copier);
	window.origin = add_number(dict, window.origin, SNAPSHOT_PROPERTY, ++snapshot->version);
	window.origin = add_number(dict, window.origin, SNAPSHOT_UNSEEN_PROPERTY,
				   snapshot->survey.nr_unseen);
	vec_push(&window.events, (struct window_event){ .name = event, .meaning = event });
	add_rows(snapshot, &window);
	window_count_recorded(&window);
	snapshot->config.take(snapshot->config.context, dict, &window, is_last);
	window_free(&window);
	if (is_last)
		drop(recorder);
}

void thread_snapshot_take(struct recorder *recorder, const struct snapshot_config *config)
{
	struct thread_snapshot *snapshot = mem_new(struct thread_snapshot);
	u64 until_cpu_ns;

	thread_snapshot_end(recorder, false);
	until_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + TAKING_CPU_NS;
	snapshot->config = *config;
	snapshot->stacks = (struct thread_stacks){ recorder->resolver, &snapshot->dict,
						   .max_dict_bytes = config->max_bytes };
	snapshot->boottime_ns = clock_ns(CLOCK_BOOTTIME);
	dict_init(&snapshot->dict);
	recorder->snapshot = snapshot;

	thread_survey_take(&snapshot->survey, recorder, &snapshot->dict);
	snapshot->stacks.max_dict_bytes += dict_memory_bytes(&snapshot->dict);
	snapshot->taken_ns = clock_ns(CLOCK_MONOTONIC);
	snapshot->hurry_until_ns = snapshot->taken_ns + HURRY_NS;
	take_threads(recorder, until_cpu_ns);
	take_running(recorder);
	while (hurry(recorder))
		;
	hand_over(recorder, !snapshot->stacks.waiting.samples.len);
}

void thread_snapshot_end(struct recorder *recorder, bool may_hurry)
{
	if (!recorder->snapshot)
		return;
	recorder->snapshot->hurry_until_ns = clock_ns(CLOCK_MONOTONIC) + HURRY_NS;
	while (may_hurry && hurry(recorder))
		;
	hand_over(recorder, true);
}

void thread_snapshot_step(struct recorder *recorder)
{
	if (!thread_stacks_retry(&recorder->snapshot->stacks) ||
	    clock_ns(CLOCK_MONOTONIC) > recorder->snapshot->taken_ns + PATIENCE_NS)
		thread_snapshot_end(recorder, false);
}
