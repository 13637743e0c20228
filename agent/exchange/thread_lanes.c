// SPDX-License-Identifier: GPL-2.0
#include "base/search.h"
#include "exchange/thread_lanes.h"
#include "profile/trace.h"

/* A thread keeps its lane through a change of name. One that has lost its IDs goes by its task. */
struct thread_key {
	u32 pid;
	u32 tid;
	u32 task;
};

struct run {
	u64 start_ns;
	u64 end_ns;
};

struct thread {
	struct thread_key key;
	u32 task; /* the latest */
	struct lane lane;

	/* A later window may tell more of this span, such as its waker. Its end is 0 if there is none. */
	struct span span;
	u64 shown_ns; /* how far it has been dealt with */
	bool is_new; /* none of it has been shown */
	bool is_selected; /* the wait, or what the thread ran last */
	bool has_sample;
	u32 sampled_stack;
	u64 sampled_ns;
	u32 woken_by; /* a thread's number plus one, if an arrow leads to the next span */

	/* Of the window in hand. */
	VEC(const struct timed_sample *) samples;
	size_t next_sample;
	VEC(struct run) runs; /* that will be shown */
};

struct cpu_lane {
	struct lane lane;
	u64 run_start_ns;
};

struct thread_lanes {
	struct thread_lanes_config config;
	struct dict *dict;
	bool by_code; /* the selection needs a sample to tell whether it takes a thread's running */
	bool shows_dormant;
	bool hides[2]; /* blocked, runnable */
	bool hides_running;
	u32 states[CONTEXTS]; /* the names of the outermost slices */
	struct id_table threads;
	u32_vec thread_numbers; /* by task, plus one */
	u32_vec task_names; /* by task; 0 until needed */
	struct id_table processes; /* of the names of those that have no ID */
	VEC(struct cpu_lane) cpus;
	u64 start_ns; /* these two are of the windows since the last gap */
	u64 end_ns;
	u32_vec locations;
	slice_vec path;
	const struct window *window;
};

static u32 add_printed(struct dict *dict, char *text)
{
	u32 id = dict_add_string(dict, text);

	free(text);
	return id;
}

struct thread_lanes *thread_lanes_new(const struct thread_lanes_config *config)
{
	struct thread_lanes *lanes = mem_new(struct thread_lanes);
	struct dict *dict = config->locations->dict;

	lanes->config = *config;
	lanes->dict = dict;
	lanes->shows_dormant = selection_shows_dormant(config->selection, NULL);
	vec_for_each(condition, &config->selection->conditions)
		lanes->by_code |= key_is_of_frame(&condition->key) ||
				  condition->key.kind == KEY_CONTEXT ||
				  condition->key.kind == KEY_PMU;
	lanes->hides[0] = !strcmp(dict_string(dict, config->event), RUNNABLE_NAME);
	lanes->hides[1] = !strcmp(dict_string(dict, config->event), BLOCKED_NAME);
	lanes->hides_running = lanes->hides[0] || lanes->hides[1];
	for (u32 context = 0; context < CONTEXTS; context++)
		lanes->states[context] = add_printed(
			dict, mem_printf("[%s]", context_is_wait(context) ? context_name(context) :
									    "running"));
	id_table_init(&lanes->threads, sizeof(struct thread_key), sizeof(struct thread));
	id_table_init(&lanes->processes, sizeof(u32), sizeof(u32));
	return lanes;
}

static struct thread *thread_at(const struct thread_lanes *lanes, u32 number)
{
	return id_table_at(&lanes->threads, number);
}

static u32 add_thread(struct thread_lanes *lanes, u32 id)
{
	struct task task = dict_task(lanes->dict, id);
	bool has_ids = task.pid && task.tid && MAX(task.pid, task.tid) < LANE_ID_BOARD;
	struct thread_key key = has_ids ? (struct thread_key){ task.pid, task.tid, ID_NONE } :
					  (struct thread_key){ .task = id };
	u32 number = id_table_add(&lanes->threads, &key);
	struct lane *lane = &thread_at(lanes, number)->lane;

	lane->pid = lanes->config.id_base +
		    (has_ids ? task.pid :
			       LANE_ID_PROCESSES + id_table_add(&lanes->processes, &task.process));
	lane->tid = lanes->config.id_base + (has_ids ? task.tid : LANE_ID_THREADS + number);
	return number;
}

/* Moves the other threads if the task is new. */
static struct thread *thread_of(struct thread_lanes *lanes, u32 task)
{
	u32 *number = vec_reach(&lanes->thread_numbers, task);

	*number = *number ?: add_thread(lanes, task) + 1;
	return thread_at(lanes, *number - 1);
}

/* As in "config (101)". */
static u32 task_name(struct thread_lanes *lanes, u32 id)
{
	u32 *name = vec_reach(&lanes->task_names, id);
	struct task task = dict_task(lanes->dict, id);
	const char *comm = task.comm ? dict_string(lanes->dict, task.comm) : "[unknown]";

	if (!*name)
		*name = add_printed(lanes->dict, task.tid ? mem_printf("%s (%u)", comm, task.tid) :
							    mem_strdup(comm));
	return *name;
}

static bool takes_row(const struct thread_lanes *lanes, struct row_key key)
{
	struct row_frame place = { lanes->dict, lanes->config.locations->symbolizer, lanes->window,
				   &(struct row){ .key = key },
				   dict_stack(lanes->dict, key.stack).frame };

	return selection_takes_row(lanes->config.selection, &place);
}

static bool takes_span(const struct thread_lanes *lanes, const struct span *span)
{
	struct row_key key = {
		.task = span->task, .stack = span->stack, .cpu = span->cpu, .context = span->context
	};
	bool is_runnable = context_is_runnable(span->context);
	int event;

	if (!context_is_wait(span->context))
		return !lanes->hides_running && !lanes->by_code && takes_row(lanes, key);
	if (lanes->hides[is_runnable] ||
	    (span->context == CONTEXT_DORMANT && !lanes->shows_dormant))
		return false;
	event = lanes->by_code ? window_find_event(lanes->window, lanes->dict,
						   is_runnable ? RUNNABLE_NAME : BLOCKED_NAME) :
				 0;
	key.event = MAX(event, 0);
	return takes_row(lanes, key);
}

/* Shows the thread's span from where it was left to @end_ns, if it is selected. */
static void show_until(struct thread_lanes *lanes, struct thread *thread, u64 end_ns,
		       struct slice state, u32 stack)
{
	struct locations *locations = lanes->config.locations;
	u64 start_ns = thread->shown_ns;

	thread->shown_ns = MAX(start_ns, end_ns);
	if (!thread->is_selected || end_ns <= start_ns)
		return;
	lanes->path.len = 0;
	vec_push(&lanes->path, state);
	locations_of_stack_id(locations, stack, &lanes->locations);
	for (size_t i = lanes->locations.len; i--;) {
		const struct location *location = locations_at(locations, lanes->locations.at[i]);

		vec_push(&lanes->path,
			 (struct slice){ .name = location->symbol, .category = location->dso });
	}
	if (thread->woken_by && thread->is_new && start_ns == thread->lane.end_ns)
		trace_json_flow(lanes->config.json, &thread_at(lanes, thread->woken_by - 1)->lane,
				&thread->lane, start_ns);
	lane_show(lanes->config.json, &thread->lane, start_ns, end_ns, lanes->path.at,
		  lanes->path.len, thread->is_new);
	thread->is_new = false;
}

static void show_run_until(struct thread_lanes *lanes, struct thread *thread, u64 end_ns)
{
	show_until(lanes, thread, end_ns, (struct slice){ .name = lanes->states[CONTEXT_USER] },
		   thread->has_sample ? thread->sampled_stack : ID_NONE);
}

static void show_wait(struct thread_lanes *lanes, struct thread *thread)
{
	const struct span *span = &thread->span;
	bool lacks_start = span->start_ns < thread->shown_ns || span->flags & SPAN_BEGAN_EARLIER;
	bool lacks_end = span->flags & SPAN_GOES_ON;
	struct slice state = { .name = lanes->states[span->context] };

	if (span->waker && !lacks_end)
		state.waker = task_name(lanes, span->waker);
	if (lacks_start || lacks_end)
		state.missing = dict_add_string(lanes->dict, !lacks_end	 ? "start" :
							     lacks_start ? "start and end" :
									   "end");
	show_until(lanes, thread, span->end_ns, state, span->stack);
}

static void end_span(struct thread_lanes *lanes, struct thread *thread)
{
	if (!thread->span.end_ns)
		return;
	if (context_is_wait(thread->span.context))
		show_wait(lanes, thread);
	else
		show_run_until(lanes, thread, thread->span.end_ns);
	thread->span.end_ns = 0;
	thread->woken_by = 0;
}

/* Each moment of a run shows the sample of that run which is nearest. Returns how many it has. */
static size_t take_samples(struct thread_lanes *lanes, struct thread *thread)
{
	const struct span *run = &thread->span;
	size_t taken = 0;

	for (; thread->next_sample < thread->samples.len; thread->next_sample++) {
		const struct timed_sample *sample = thread->samples.at[thread->next_sample];

		if (sample->time_ns > run->end_ns)
			break;
		if (sample->time_ns < run->start_ns)
			continue;
		if (thread->has_sample)
			show_run_until(lanes, thread, thread->sampled_ns / 2 + sample->time_ns / 2);
		thread->has_sample = true;
		thread->is_selected = !lanes->hides_running && takes_row(lanes, sample->key);
		thread->sampled_stack = sample->key.stack;
		thread->sampled_ns = sample->time_ns;
		taken++;
	}
	return taken;
}

/* An arrow needs a slice to start from, and an interrupt or a task outside has none. */
static u32 find_waker(const struct thread_lanes *lanes, const struct span *wait)
{
	u32 number =
		wait->waker < lanes->thread_numbers.len ? lanes->thread_numbers.at[wait->waker] : 0;
	const struct thread *waker;
	size_t earlier;

	if (!wait->waker || !number || wait->end_ns < TRACE_JSON_GRAIN_NS)
		return 0;
	waker = thread_at(lanes, number - 1);
	earlier = vec_count_up_to(&waker->runs, start_ns, wait->end_ns - TRACE_JSON_GRAIN_NS);
	return earlier && waker->runs.at[earlier - 1].end_ns >= wait->end_ns ? number : 0;
}

static bool goes_on_as(const struct span *before, const struct span *span)
{
	return before->end_ns && before->start_ns == span->start_ns &&
	       context_is_wait(before->context) == context_is_wait(span->context);
}

static size_t take_span(struct thread_lanes *lanes, const struct span *span)
{
	struct thread *thread = thread_of(lanes, span->task);
	size_t nr_samples = 0;

	if (!goes_on_as(&thread->span, span)) {
		thread->span.end_ns = MIN(thread->span.end_ns, span->start_ns);
		end_span(lanes, thread);
		thread->shown_ns = MAX(span->start_ns, lanes->start_ns);
		thread->is_new = true;
		thread->has_sample = false;
	}
	thread->task = span->task;
	thread->span = *span;
	if (!thread->has_sample)
		thread->is_selected = takes_span(lanes, span);
	if (!context_is_wait(span->context))
		nr_samples = take_samples(lanes, thread);
	if (span->flags & SPAN_GOES_ON)
		return nr_samples;
	end_span(lanes, thread);
	thread->woken_by = find_waker(lanes, span);
	return nr_samples;
}

static void show_on_cpu(struct thread_lanes *lanes, const struct span *run)
{
	struct cpu_lane *cpu = vec_reach(&lanes->cpus, run->cpu);

	cpu->lane.pid = lanes->config.id_base + LANE_ID_CPUS;
	cpu->lane.tid = cpu->lane.pid + 1 + run->cpu;
	lane_show(lanes->config.json, &cpu->lane, MAX(run->start_ns, lanes->start_ns), run->end_ns,
		  &(struct slice){ .name = task_name(lanes, run->task) }, 1,
		  run->start_ns != cpu->run_start_ns);
	cpu->run_start_ns = run->start_ns;
}

static void take_runs(struct thread_lanes *lanes, const struct trace *trace)
{
	vec_for_each(span, &trace->spans) {
		if (context_is_wait(span->context) || !takes_span(lanes, span))
			continue;
		show_on_cpu(lanes, span);
		if (!(span->flags & SPAN_OUTSIDE)) {
			struct thread *thread = thread_of(lanes, span->task);

			vec_push(&thread->runs, (struct run){ MAX(span->start_ns, lanes->start_ns),
							      span->end_ns });
		}
	}
}

/* The idle task has samples, and no spans. */
static size_t give_out_samples(struct thread_lanes *lanes, const struct window *window)
{
	size_t count = 0;

	vec_for_each(sample, &window->trace->samples) {
		struct thread *thread;

		if (window->events.at[sample->key.event].meaning != lanes->config.event ||
		    sample->key.context == CONTEXT_IDLE ||
		    !dict_task(lanes->dict, sample->key.task).comm)
			continue;
		thread = thread_of(lanes, sample->key.task);
		vec_push(&thread->samples, sample);
		count += thread->key.tid != 0;
	}
	return count;
}

static void end_all_spans(struct thread_lanes *lanes)
{
	for (u32 i = 0; i < lanes->threads.len; i++)
		end_span(lanes, thread_at(lanes, i));
}

void thread_lanes_add(struct thread_lanes *lanes, const struct window *window,
		      struct sample_tally *tally)
{
	size_t nr_samples, nr_shown = 0;

	if (window->start_ns != lanes->end_ns) {
		end_all_spans(lanes);
		lanes->start_ns = window->start_ns;
	}
	lanes->end_ns = window->end_ns;
	lanes->window = window;
	nr_samples = give_out_samples(lanes, window);
	take_runs(lanes, window->trace);
	vec_for_each(span, &window->trace->spans)
		if (!(span->flags & SPAN_OUTSIDE))
			nr_shown += take_span(lanes, span);
	tally->all += nr_samples;
	tally->strays += nr_samples - MIN(nr_shown, nr_samples);
	for (u32 i = 0; i < lanes->threads.len; i++) {
		struct thread *thread = thread_at(lanes, i);

		vec_free(&thread->samples);
		vec_free(&thread->runs);
		thread->next_sample = 0;
	}
}

static void name_process(struct thread_lanes *lanes, u32 pid, const char *name)
{
	char *text = mem_printf("%s%s", name, lanes->config.suffix);

	trace_json_name_process(lanes->config.json, pid, text);
	free(text);
}

/* A process has the name that its main thread knew last, or else that any thread did. */
static void finish_threads(struct thread_lanes *lanes)
{
	struct process {
		u32 pid;
		u32 name;
	} * process;
	struct id_table processes;

	id_table_init(&processes, sizeof(u32), sizeof(*process));
	for (u32 i = 0; i < lanes->threads.len; i++) {
		struct thread *thread = thread_at(lanes, i);
		struct task task = dict_task(lanes->dict, thread->task);

		if (!lane_finish(lanes->config.json, &thread->lane,
				 dict_string(lanes->dict, task.comm)))
			continue;
		process = id_table_entry(&processes, &thread->lane.pid);
		if (!process->name || thread->lane.pid == thread->lane.tid)
			process->name = task.process;
	}
	for (u32 i = 0; i < processes.len; i++) {
		process = id_table_at(&processes, i);
		name_process(lanes, process->pid, dict_string(lanes->dict, process->name));
	}
	id_table_free(&processes);
}

static void finish_cpus(struct thread_lanes *lanes)
{
	bool any = false;

	for (size_t cpu = 0; cpu < lanes->cpus.len; cpu++) {
		char *name = mem_printf("CPU %zu", cpu);

		any |= lane_finish(lanes->config.json, &lanes->cpus.at[cpu].lane, name);
		free(name);
	}
	if (any)
		name_process(lanes, lanes->config.id_base + LANE_ID_CPUS, "CPUs");
}

void thread_lanes_finish(struct thread_lanes *lanes)
{
	end_all_spans(lanes);
	finish_threads(lanes);
	finish_cpus(lanes);
	id_table_free(&lanes->threads);
	id_table_free(&lanes->processes);
	vec_free(&lanes->thread_numbers);
	vec_free(&lanes->task_names);
	vec_free(&lanes->cpus);
	vec_free(&lanes->locations);
	vec_free(&lanes->path);
	free(lanes);
}
