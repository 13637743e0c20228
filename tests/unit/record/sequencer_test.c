// SPDX-License-Identifier: GPL-2.0
/* A model of a scheduler makes the records, and knows what each thread has done. */
#include "base/units.h"
#include "profile/waits.h"
#include "record/sequencer.h"
#include "record/thread_states.h"
#include "support/test.h"

#define CPUS 3
#define THREADS 7
#define START_NS (1000 * NS_PER_S)
#define FIRST_TID (1U << 23) /* no process has it */

enum {
	CYCLES,
	BLOCKED,
	RUNNABLE
};

struct rig {
	struct dict dict;
	struct window head;
	struct sequencer *sequencer;
	struct sample_sink *sink;
};

static void rig_open(struct rig *rig, struct sequencer_config config)
{
	dict_init(&rig->dict);
	window_init(&rig->head);
	window_start_stream(&rig->head);
	rig->head.keys = WINDOW_HAS_ALL;
	for (const char *const *name =
		     (const char *[]){ "cycles", BLOCKED_NAME, RUNNABLE_NAME, NULL };
	     *name; name++) {
		u32 id = dict_add_string(&rig->dict, *name);

		vec_push(&rig->head.events, (struct window_event){ .name = id, .meaning = id });
	}
	config.switches = SWITCHES_WITH_STACKS;
	config.max_trace_entries = config.max_trace_entries ?: 1000000;
	config.waits_room = 4;
	rig->sequencer = sequencer_new(&config);
	rig->sink = sequencer_sink(rig->sequencer);
	sequencer_begin(rig->sequencer, &rig->dict, &rig->head, START_NS);
}

static void rig_close(struct rig *rig)
{
	sequencer_free(rig->sequencer);
	window_free(&rig->head);
	dict_free(&rig->dict);
}

static u32 task_of(struct rig *rig, u32 thread)
{
	return dict_add_task(&rig->dict, "thread", "process", FIRST_TID, FIRST_TID + thread);
}

static u32 stack_named(struct rig *rig, const char *name)
{
	return dict_add_stack(&rig->dict, ID_NONE, dict_add_named_frame(&rig->dict, ID_NONE, name));
}

/* Times count from the start. */
static void send(struct rig *rig, int cpu, u64 time_ns, u32 stack, struct fieldprof_switch what)
{
	what.since_ns += START_NS;
	rig->sink->take_switch(rig->sink, cpu,
			       &(struct resolved_switch){ START_NS + time_ns, what,
							  task_of(rig, what.thread), stack });
}

static void add_flush(struct rig *rig, u64 time_ns, u64 lost, bool ends_window)
{
	sequencer_add_flush(rig->sequencer,
			    &(struct flush){ START_NS + time_ns, START_NS + time_ns + 1, lost, true,
					     false });
	if (ends_window)
		sequencer_end_window(rig->sequencer, &rig->head);
}

static void end_window(struct rig *rig, u64 time_ns, u64 lost, struct window *window)
{
	add_flush(rig, time_ns, lost, true);
	assert_true(sequencer_next(rig->sequencer, U64_MAX, window));
}

/* "TID:CONTEXT:FUNCTION=NS " for each row of the window that ends then. */
static const char *rows_until(struct rig *rig, u64 time_ns, u64 lost)
{
	const char *text = "";
	struct window window;

	end_window(rig, time_ns, lost, &window);
	for (u32 i = 0; i < window.rows.len; i++) {
		const struct row *row = window_row(&window, i);
		u32 frame = dict_stack(&rig->dict, row->key.stack).frame;

		text = test_printf("%s%u:%c:%s=%llu ", text,
				   dict_task(&rig->dict, row->key.task).tid - FIRST_TID,
				   "?????sdlupw"[row->key.context],
				   dict_string(&rig->dict, dict_frame(&rig->dict, frame).name),
				   row -> own_count);
	}
	window_free(&window);
	return text;
}

enum doing {
	RUNS,
	IS_BLOCKED,
	IS_WOKEN,
	IS_PREEMPTED,
	DOINGS
};

struct model_thread {
	enum doing doing;
	u32 nr_switches;
	u64 queued_ns;
	u64 delay_ns;
};

struct truth {
	u64 ns[THREADS + 1][DOINGS];
	u64 samples;
};

struct model {
	struct rig rig;
	bool tells_delays;
	bool tells_wakers;
	u64 now_ns;
	struct model_thread threads[THREADS + 1]; /* 0 is idle */
	u32 current[CPUS];
	u64 since_ns[CPUS];
	VEC(struct truth) windows;
	size_t nr_checked;
	bool may_starve;
	VEC(u64) missed_ns; /* the ends of windows at which nobody could flush */
	/* One record that waits for a table. */
	struct resolved_switch late;
	int late_cpu;
};

static struct fieldprof_switch record_of(const struct model *model, u8 kind, u32 id, u64 since_ns)
{
	return (struct fieldprof_switch){
		.kind = kind,
		.thread = id,
		.nr_switches = model->threads[id].nr_switches,
		.since_ns = since_ns,
		.delay_ns = model->tells_delays ? model->threads[id].delay_ns : 0,
	};
}

static void deliver_late(struct model *model)
{
	if (model->late.time_ns)
		model->rig.sink->take_switch(model->rig.sink, model->late_cpu, &model->late);
	model->late.time_ns = 0;
}

static void switch_threads(struct model *model, int cpu)
{
	u32 old = model->current[cpu], new = random_below(THREADS + 1);
	struct model_thread *leaving = &model->threads[old], *coming = &model->threads[new];
	struct fieldprof_switch what;

	if (new == old || (new && coming->doing < IS_WOKEN))
		return;
	leaving->nr_switches++;
	leaving->doing = random_below(3) ? IS_BLOCKED : IS_PREEMPTED;
	leaving->queued_ns = model->now_ns;
	what = record_of(model, FIELDPROF_SWITCH_OUT, old, model->since_ns[cpu]);
	what.state = leaving->doing == IS_BLOCKED ? FIELDPROF_THREAD_SLEEPING :
						    FIELDPROF_THREAD_RUNNABLE;
	if (model->late.time_ns || random_below(20)) {
		send(&model->rig, cpu, model->now_ns, ID_NONE, what);
	} else {
		what.since_ns += START_NS;
		model->late = (struct resolved_switch){ START_NS + model->now_ns, what,
							task_of(&model->rig, old), ID_NONE };
		model->late_cpu = cpu;
	}
	coming->delay_ns += model->now_ns - coming->queued_ns;
	coming->doing = RUNS;
	model->current[cpu] = new;
	model->since_ns[cpu] = model->now_ns;
}

static void wake_thread(struct model *model, int cpu)
{
	u32 id = 1 + random_below(THREADS);

	if (model->threads[id].doing != IS_BLOCKED)
		return;
	model->threads[id].doing = IS_WOKEN;
	model->threads[id].queued_ns = model->now_ns;
	if (model->tells_wakers)
		send(&model->rig, cpu, model->now_ns, ID_NONE,
		     (struct fieldprof_switch){ .kind = FIELDPROF_SWITCH_WAKE, .thread = id });
}

static void flush_model(struct model *model, bool ends_window)
{
	for (int cpu = 0; cpu < CPUS; cpu++)
		if (model->current[cpu])
			send(&model->rig, cpu, model->now_ns + 1, ID_NONE,
			     record_of(model, FIELDPROF_SWITCH_RUNNING, model->current[cpu],
				       model->since_ns[cpu]));
	for (u32 id = 1; model->tells_delays && id <= THREADS; id++)
		if (model->threads[id].doing >= IS_WOKEN)
			send(&model->rig, 0, model->now_ns + 1, ID_NONE,
			     record_of(model, FIELDPROF_SWITCH_QUEUED, id,
				       model->threads[id].queued_ns));
	ends_window |= model->missed_ns.len > 0;
	add_flush(&model->rig, model->now_ns, 0, false);
	vec_for_each(end_ns, &model->missed_ns)
		sequencer_end_window_at(model->rig.sequencer, &model->rig.head, START_NS + *end_ns);
	vec_free(&model->missed_ns);
	if (ends_window)
		sequencer_end_window(model->rig.sequencer, &model->rig.head);
	if (ends_window)
		vec_push(&model->windows, (struct truth){});
}

static void check_window(struct model *model, const struct window *window)
{
	struct truth *truth = &model->windows.at[model->nr_checked++], seen = {};
	const struct dict *dict = &model->rig.dict;

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		u8 context = row->key.context;

		if (row->key.event == CYCLES)
			seen.samples += row->samples;
		else
			seen.ns[dict_task(dict, row->key.task).tid - FIRST_TID]
			       [row->key.event == BLOCKED ? IS_BLOCKED :
				context == CONTEXT_WOKEN  ? IS_WOKEN :
							    IS_PREEMPTED] += row->own_count;
	}
	for (u32 i = 0; i < window->waits->threads.len; i++) {
		const struct thread_times *times = id_table_at(&window->waits->threads, i);

		seen.ns[dict_task(dict, times->task).tid - FIRST_TID][RUNS] = times->running_ns;
		assert_int_equal(times->running_ns + times->runnable_ns + times->blocked_ns,
				 window->end_ns - window->start_ns);
	}
	for (u32 id = 1; !model->tells_delays && !model->tells_wakers && id <= THREADS; id++) {
		truth->ns[id][IS_BLOCKED] += truth->ns[id][IS_WOKEN];
		truth->ns[id][IS_WOKEN] = 0;
	}
	assert_memory_equal(&seen, truth, sizeof(seen));
	assert_int_equal(window->trace->samples.len, truth->samples);
}

static void step(struct model *model)
{
	u64 ns = 2 + random_below(5000);
	int cpu = random_below(CPUS);
	u32 choice = random_below(100);
	struct window window;

	model->now_ns += ns;
	for (u32 id = 1; id <= THREADS; id++)
		vec_last(&model->windows)->ns[id][model->threads[id].doing] += ns;
	if (choice < 60) {
		switch_threads(model, cpu);
	} else if (choice < 85) {
		wake_thread(model, cpu);
	} else if (choice < 92) {
		model->rig.sink->take(model->rig.sink,
				      &(struct resolved_sample){ START_NS + model->now_ns,
								 .period = 1, .cpu = cpu },
				      1);
		vec_last(&model->windows)->samples++;
	} else if (choice < 94) {
		deliver_late(model);
	} else if (model->may_starve && choice < 99) {
		vec_push(&model->missed_ns, model->now_ns);
		vec_push(&model->windows, (struct truth){});
	} else {
		flush_model(model, choice < 97);
	}
	while (sequencer_next(model->rig.sequencer, model->late.time_ns ?: U64_MAX, &window)) {
		check_window(model, &window);
		window_free(&window);
	}
}

static void run_given_model(struct model model)
{
	rig_open(&model.rig, (struct sequencer_config){ .keeps_trace = true });
	vec_push(&model.windows, (struct truth){});
	for (u32 id = 1; id <= THREADS; id++) {
		struct fieldprof_switch what;

		model.threads[id] = (struct model_thread){ IS_BLOCKED, 1 + random_below(9), 0,
							   random_below(1000000) };
		what = record_of(&model, FIELDPROF_SWITCH_FOUND, id, 0);
		what.state = FIELDPROF_THREAD_SLEEPING;
		send(&model.rig, 0, 1, ID_NONE, what);
	}
	for (int i = 0; i < 20000; i++)
		step(&model);
	assert_true(model.nr_checked > 400);
	vec_free(&model.windows);
	vec_free(&model.missed_ns);
	rig_close(&model.rig);
}

static void run_model(bool tells_delays, bool tells_wakers)
{
	run_given_model(
		(struct model){ .tells_delays = tells_delays, .tells_wakers = tells_wakers });
}

TEST(windows_that_are_ended_afterwards_have_each_threads_exact_times)
{
	for (int tells = 0; tells < 4; tells++)
		run_given_model((struct model){
			.tells_delays = tells & 1, .tells_wakers = tells & 2, .may_starve = true });
}

TEST(each_window_has_each_threads_exact_times_with_tracepoints)
{
	run_model(false, true);
	run_model(true, true);
}

TEST(each_window_has_each_threads_exact_times_with_sched_info)
{
	run_model(true, false);
}

TEST(with_neither_a_delay_after_a_wake_up_counts_as_blocked)
{
	run_model(false, false);
}

static void leave(struct rig *rig, int cpu, u32 thread, u32 nr_switches, u64 since_ns, u64 time_ns,
		  u8 state, const char *function)
{
	send(rig, cpu, time_ns, stack_named(rig, function),
	     (struct fieldprof_switch){ .state = state,
					.thread = thread,
					.nr_switches = nr_switches,
					.since_ns = since_ns });
}

static void find(struct rig *rig, u32 thread, u32 nr_switches, u64 time_ns, u32 stack)
{
	send(rig, 0, time_ns, stack,
	     (struct fieldprof_switch){ .kind = FIELDPROF_SWITCH_FOUND,
					.state = FIELDPROF_THREAD_LOCKED_OUT,
					.thread = thread,
					.nr_switches = nr_switches });
}

TEST(a_wait_that_began_earlier_and_never_ends_is_in_every_window_with_its_stack)
{
	struct dict_copier copier;
	struct dict old;
	struct rig rig;

	rig_open(&rig, (struct sequencer_config){});
	find(&rig, 1, 5, 30, stack_named(&rig, "lock"));
	assert_string_equal(rows_until(&rig, 100, 0), "1:l:lock=100 ");

	old = rig.dict;
	dict_init(&rig.dict);
	stack_named(&rig, "another");
	dict_copier_init(&copier, &rig.dict, &old);
	sequencer_renumber(rig.sequencer, &copier);
	vec_for_each(event, &rig.head.events)
		*event = window_event_copy(event, &copier);
	dict_copier_free(&copier);
	dict_free(&old);
	assert_string_equal(rows_until(&rig, 350, 0), "1:l:lock=250 ");
	rig_close(&rig);
}

TEST(a_thread_that_has_ended_waits_no_more_and_its_id_may_be_a_new_ones)
{
	struct rig rig;

	rig_open(&rig, (struct sequencer_config){});
	leave(&rig, 0, 1, 7, 0, 10, FIELDPROF_THREAD_UNINTERRUPTIBLE, "sync");
	leave(&rig, 1, 1, 8, 40, 50, FIELDPROF_THREAD_DEAD, "exit");
	send(&rig, 0, 90, stack_named(&rig, "read"),
	     (struct fieldprof_switch){ .state = FIELDPROF_THREAD_SLEEPING,
					.thread = 1,
					.nr_switches = 1,
					.since_ns = 80,
					.delay_ns = 15 });
	assert_string_equal(rows_until(&rig, 100, 0),
			    "1:u:sync=30 1:w:" NEW_THREAD_NAME "=15 1:s:read=10 ");
	rig_close(&rig);
}

TEST(time_across_lost_records_goes_to_no_stack_and_an_unseen_exit_is_no_deadlock)
{
	u64 later_ns = 20 * NS_PER_S;
	u32_vec tids = {};
	struct rig rig;

	rig_open(&rig, (struct sequencer_config){});
	assert_true(sequencer_wants_threads(rig.sequencer, START_NS, &tids));
	sequencer_end_search(rig.sequencer, START_NS);
	leave(&rig, 0, 1, 2, 0, 10, FIELDPROF_THREAD_SLEEPING, "first");
	leave(&rig, 0, 2, 2, 10, 20, FIELDPROF_THREAD_SLEEPING, "gone");
	leave(&rig, 0, 1, 9, 80, 90, FIELDPROF_THREAD_SLEEPING, "last");
	assert_string_equal(rows_until(&rig, later_ns, 7),
			    "1:s:last=19999999910 2:s:gone=19999999980 ");

	assert_true(sequencer_wants_threads(rig.sequencer, START_NS + later_ns, &tids));
	assert_int_equal(tids.len, 2);
	find(&rig, 1, 9, later_ns + 2, stack_named(&rig, "last"));
	sequencer_end_search(rig.sequencer, START_NS + later_ns + 3);
	assert_string_equal(rows_until(&rig, later_ns + 100, 0), "1:s:last=100 ");
	vec_free(&tids);
	rig_close(&rig);
}

TEST(a_stack_that_lacked_a_table_is_asked_for_again)
{
	struct frame mark = { .kind = FRAME_TRUNCATED };
	u32_vec tids = {};
	struct rig rig;

	rig_open(&rig, (struct sequencer_config){});
	sequencer_end_search(rig.sequencer, START_NS);
	mark.name = dict_add_string(&rig.dict, "table");
	find(&rig, 1, 5, 1,
	     dict_add_stack(&rig.dict, ID_NONE, id_table_add(&rig.dict.tables[DICT_FRAME], &mark)));
	find(&rig, 2, 5, 1, stack_named(&rig, "whole"));
	assert_string_equal(rows_until(&rig, 100, 0), "1:l:table=100 2:l:whole=100 ");
	assert_false(sequencer_wants_threads(rig.sequencer, START_NS + 2 * NS_PER_S, &tids));
	assert_int_equal(tids.len, 1);
	assert_int_equal(tids.at[0], FIRST_TID + 1);
	find(&rig, 1, 5, 150, stack_named(&rig, "mended"));
	assert_string_equal(rows_until(&rig, 200, 0), "1:l:mended=100 2:l:whole=100 ");
	vec_free(&tids);
	rig_close(&rig);
}

TEST(on_whole_cpus_a_thread_that_only_sleeps_is_dormant_and_other_cpus_do_not_count)
{
	struct sequencer_config config = { .is_of_cpus = true };
	struct rig rig;

	assert_true(cpuset_parse(&config.cpus, "0"));
	rig_open(&rig, config);
	leave(&rig, 0, 1, 2, 0, 10, FIELDPROF_THREAD_SLEEPING, "idler");
	leave(&rig, 0, 2, 2, 10, 20, FIELDPROF_THREAD_LOCKED_OUT, "stuck");
	leave(&rig, 0, 3, 2, 20, 5000, FIELDPROF_THREAD_SLEEPING, "worker");
	leave(&rig, 1, 4, 2, 0, 5000, FIELDPROF_THREAD_SLEEPING, "elsewhere");
	assert_string_equal(rows_until(&rig, 1000000, 0),
			    "1:d:idler=999990 2:l:stuck=999980 3:s:worker=995000 ");
	rig_close(&rig);
}

TEST(threads_and_spans_that_find_no_room_are_counted)
{
	struct window window;
	struct rig rig;

	rig_open(&rig, (struct sequencer_config){ .keeps_trace = true,
						  .drops_excess = true,
						  .max_trace_entries = 100 });
	for (u32 id = 1; id <= THREAD_STATES_MAX + 5; id++)
		find(&rig, id, 1, 1, ID_NONE);
	end_window(&rig, 1000, 2, &window);
	assert_int_equal(window.rows.len, THREAD_STATES_MAX);
	assert_int_equal(window_total(&window, BLOCKED, WINDOW_ANY_CPU)->lost, 5 + 2);
	assert_int_equal(window.trace->spans.len, 100);
	assert_int_equal(window.trace->dropped, THREAD_STATES_MAX - 100);
	window_free(&window);
	rig_close(&rig);
}
