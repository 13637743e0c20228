// SPDX-License-Identifier: GPL-2.0
#include "profile/wait_finder.h"
#include "support/test.h"

enum {
	LOOP = 2,
	HOG,
	OTHER
};
enum {
	STEP = 10,
	REBUILD,
	SAVE,
	HOG_WORK
};

static struct trace trace;
static struct waits *waits;
static struct wait_finder *finder;

static void start(u32 room, u32 history, bool knows_outsiders)
{
	wait_finder_free(finder);
	waits_free(waits);
	finder = wait_finder_new(room, history, knows_outsiders);
	waits = waits_new();
}

static struct span *span(u32 task, enum context context, u64 start_ns, u64 end_ns)
{
	vec_push(&trace.spans, (struct span){ start_ns, end_ns, task, .context = context });
	return vec_last(&trace.spans);
}

static struct row_key *sample(u32 task, u32 stack, u64 time_ns)
{
	vec_push(&trace.samples,
		 (struct timed_sample){ time_ns, .key = { .task = task, .stack = stack } });
	return &vec_last(&trace.samples)->key;
}

static void add(u64 start_ns)
{
	wait_finder_add(finder, &trace, start_ns, waits);
	vec_free(&trace.spans);
	vec_free(&trace.samples);
	trace.dropped = 0;
}

static void next_window(void)
{
	waits_free(waits);
	waits = waits_new();
}

static const struct long_wait *longest(u32 task, enum context context)
{
	vec_for_each(wait, &waits->longest)
		if (wait->span.task == task && wait->span.context == context)
			return wait;
	return NULL;
}

static u64 length_ns(const struct long_wait *wait)
{
	return wait->span.end_ns - wait->span.start_ns;
}

#define ANY U32_MAX

static u64 part_ns(const struct long_wait *wait, u32 task, u32 stack)
{
	u64 ns = 0;

	vec_for_each(part, &wait->meanwhile)
		if ((task == ANY || part->task == task) && (stack == ANY || part->stack == stack))
			ns += part->ns;
	return ns;
}

static struct thread_times *times(u32 task)
{
	return id_table_entry(&waits->threads, &task);
}

static u64 delays(u32 task, u64 ns)
{
	return ((struct delay_count *)id_table_entry(&waits->delays,
						     (u32[]){ task, delay_bin(ns) }))
		->count;
}

static void sleep_while_others_run(void)
{
	span(HOG, CONTEXT_USER, 50, 400);
	span(OTHER, CONTEXT_USER, 500, 600)->flags = SPAN_OUTSIDE;
	span(OTHER + 1, CONTEXT_USER, 100, 900)->cpu = 1;
	span(HOG, CONTEXT_USER, 700, 1000);
	span(LOOP, CONTEXT_SLEEP, 100, 1000);
	sample(HOG, STEP, 60);
	sample(HOG, HOG_WORK, 200);
	sample(HOG, SAVE, 250)->event = 1;
	sample(HOG, REBUILD, 900);
}

TEST(a_wait_is_explained_by_who_had_its_cpu_and_their_nearest_samples)
{
	const struct long_wait *wait;

	start(4, 100, true);
	sleep_while_others_run();
	add(0);
	wait = longest(LOOP, CONTEXT_SLEEP);
	assert_int_equal(part_ns(wait, HOG, HOG_WORK), 100 + (200 + 200) / 2);
	assert_int_equal(part_ns(wait, HOG, REBUILD), (200 + 200) / 2 + 100);
	assert_int_equal(part_ns(wait, OTHER, ID_NONE), 100);
	assert_int_equal(part_ns(wait, ID_NONE, ID_NONE), 200);
	assert_int_equal(part_ns(wait, ANY, ANY), 900);
	assert_int_equal(times(OTHER)->running_ns, 0);
	assert_null(longest(OTHER, CONTEXT_USER));
}

TEST(a_cpu_is_not_called_idle_unless_every_task_is_known)
{
	for (int dropped = 0; dropped < 2; dropped++) {
		start(4, 100, dropped);
		sleep_while_others_run();
		trace.dropped = dropped;
		add(0);
		assert_int_equal(part_ns(longest(LOOP, CONTEXT_SLEEP), ANY, ANY), 700);
	}
}

TEST(dormant_sleeps_and_blocks_that_fill_a_window_are_not_explained)
{
	start(4, 100, true);
	span(HOG, CONTEXT_USER, 0, 1000);
	span(OTHER, CONTEXT_DORMANT, 100, 900);
	span(LOOP, CONTEXT_LOCK, 0, 1000)->flags = SPAN_GOES_ON;
	span(OTHER + 1, CONTEXT_PREEMPTED, 0, 1000)->flags = SPAN_GOES_ON;
	add(0);
	assert_int_equal(longest(OTHER, CONTEXT_DORMANT)->meanwhile.len, 0);
	assert_int_equal(longest(LOOP, CONTEXT_LOCK)->meanwhile.len, 0);
	assert_int_equal(part_ns(longest(OTHER + 1, CONTEXT_PREEMPTED), HOG, ANY), 1000);
}

TEST(time_that_the_history_has_forgotten_is_left_out)
{
	start(4, 2, true);
	for (u64 at = 0; at < 1000; at += 100)
		span(HOG, CONTEXT_USER, at, at + 30);
	add(0);
	span(LOOP, CONTEXT_LOCK, 0, 1000);
	add(0);
	assert_int_equal(part_ns(longest(LOOP, CONTEXT_LOCK), HOG, ANY), 60);
	assert_int_equal(part_ns(longest(LOOP, CONTEXT_LOCK), ID_NONE, ANY), 3 * 70);
}

TEST(a_run_lasts_across_preemptions_cpus_disk_waits_and_traces)
{
	const struct long_wait *run;

	start(4, 100, true);
	span(LOOP, CONTEXT_WOKEN, 90, 100);
	span(LOOP, CONTEXT_USER, 100, 200);
	sample(LOOP, STEP, 150);
	add(0);
	span(HOG, CONTEXT_USER, 150, 500)->cpu = 1;
	span(OTHER, CONTEXT_USER, 200, 900);
	span(LOOP, CONTEXT_PREEMPTED, 200, 500)->cpu = 1;
	span(LOOP, CONTEXT_USER, 500, 550)->cpu = 1;
	span(LOOP, CONTEXT_UNINTERRUPTIBLE, 550, 950)->stack = SAVE;
	span(LOOP, CONTEXT_USER, 950, 1000);
	span(LOOP, CONTEXT_SLEEP, 1000, 2000);
	add(0);
	run = longest(LOOP, CONTEXT_USER);
	assert_int_equal(run->span.start_ns, 100);
	assert_int_equal(run->span.end_ns, 1000);
	assert_int_equal(part_ns(run, LOOP, STEP), 200);
	assert_int_equal(part_ns(run, HOG, ANY), 300);
	assert_int_equal(part_ns(run, LOOP, SAVE), 400);
	vec_for_each(part, &run->meanwhile)
		assert_int_equal(part->blocked, part->stack == SAVE);
	vec_for_each(wait, &waits->longest)
		assert_true(wait == run || wait->span.task != LOOP || wait->span.context);
}

TEST(a_span_that_goes_on_is_shared_among_windows_and_is_one_delay)
{
	start(4, 100, true);
	span(HOG, CONTEXT_USER, 600, 1000)->flags = SPAN_GOES_ON;
	span(LOOP, CONTEXT_PREEMPTED, 600, 1000)->flags = SPAN_GOES_ON;
	add(0);
	assert_int_equal(times(LOOP)->runnable_ns, 400);
	assert_int_equal(times(LOOP)->longest_delay_ns, 400);
	assert_int_equal(waits->delays.len, 0);
	assert_int_equal(longest(HOG, CONTEXT_USER)->span.flags, SPAN_GOES_ON);

	next_window();
	span(HOG, CONTEXT_USER, 600, 1100);
	span(LOOP, CONTEXT_PREEMPTED, 600, 1100);
	add(1000);
	assert_int_equal(times(LOOP)->runnable_ns, 100);
	assert_int_equal(times(HOG)->running_ns, 100);
	assert_int_equal(delays(LOOP, 500), 1);
	assert_int_equal(part_ns(longest(LOOP, CONTEXT_PREEMPTED), HOG, ANY), 500);
	assert_int_equal(longest(HOG, CONTEXT_USER)->span.flags, 0);
	assert_int_equal(length_ns(longest(HOG, CONTEXT_USER)), 500);
}

TEST(renumbering_keeps_the_history_and_forgets_threads_that_have_exited)
{
	struct dict old, new;
	struct dict_copier copier;
	u32 hog = 0;

	dict_init(&old);
	dict_init(&new);
	start(4, 1, true);
	for (u32 i = 0; i < 1000; i++) {
		hog = dict_add_task(&old, "hog", "hog", i, i);
		span(hog, CONTEXT_USER, i, i + 1)->flags = i == 999 ? SPAN_GOES_ON : 0;
	}
	add(0);
	dict_copier_init(&copier, &new, &old);
	wait_finder_renumber(finder, &copier);
	assert_int_equal(new.tables[DICT_TASK].len, ID_FIRST_FREE + 1);
	hog = dict_copy(&copier, DICT_TASK, hog);
	next_window();
	span(hog, CONTEXT_USER, 999, 1500);
	span(hog, CONTEXT_PREEMPTED, 1500, 1600);
	add(1000);
	assert_int_equal(length_ns(longest(hog, CONTEXT_USER)), 601);
	dict_copier_free(&copier);
	dict_free(&old);
	dict_free(&new);
}

TEST(thinning_keeps_each_tasks_time_and_is_fair_to_stacks)
{
	u64 rare_ns = 0;

	for (u64 round = 0, at = 0; round < 200; round++, at += 1000000) {
		const struct long_wait *wait;

		start(1, 1000, true);
		span(HOG, CONTEXT_USER, at, at + 200000);
		span(OTHER, CONTEXT_USER, at + 200000, at + 200007);
		span(LOOP, CONTEXT_PREEMPTED, at, at + 200007);
		for (u32 i = 0; i < 200; i++)
			sample(HOG, 100 + i, at + 500 + 1000 * i);
		add(at);
		wait = longest(LOOP, CONTEXT_PREEMPTED);
		assert_in_range(wait->meanwhile.len, WAITS_MAX_MEANWHILE / 2, WAITS_MAX_MEANWHILE);
		assert_int_equal(part_ns(wait, HOG, ANY), 200000);
		assert_int_equal(part_ns(wait, OTHER, ANY), 7);
		for (u32 i = 0; i < 200; i += 4)
			rare_ns += part_ns(wait, HOG, 100 + i);
	}
	assert_in_range(rare_ns / 200, 47000, 53000);
}

TEST(it_keeps_what_choosing_among_all_the_waits_would)
{
	for (int round = 0; round < 20; round++) {
		u32 room = 1 + random_below(6), nr_threads = 1 + random_below(40);
		struct waits *all = waits_new();
		u64 at = 0, blocked_ns = 0;
		size_t next = 0;

		start(room, 10, true);
		for (int i = 0; i < 2000; i++) {
			u32 task = 2 + random_below(nr_threads);
			u64 ns = 1 + random_below(100000 * task * task);
			enum context context = CONTEXT_SLEEP + random_below(4);

			vec_push(&all->longest,
				 (struct long_wait){ .span = *span(task, context, at, at + ns) });
			vec_last(&trace.spans)->stack = vec_last(&all->longest)->span.stack =
				random_below(4);
			at += ns;
			blocked_ns += ns;
			if (!random_below(500))
				add(0);
		}
		add(0);
		waits_keep_longest(all, room);
		assert_int_equal(waits->longest.len, all->longest.len);
		vec_for_each(wait, &all->longest)
			assert_memory_equal(&wait->span, &waits->longest.at[next++].span,
					    sizeof(wait->span));
		for (u32 task = 2; task < 2 + nr_threads; task++)
			blocked_ns -= times(task)->blocked_ns;
		assert_int_equal(blocked_ns, 0);
		waits_free(all);
	}
}

TEST(a_delays_bin_has_its_middle_within_a_thirty_second_of_it)
{
	for (int i = 0; i < 10000; i++) {
		u64 ns = random_wide(), middle_ns = delay_bin_middle_ns(delay_bin(ns));

		assert_true(delay_bin(ns) < WAITS_DELAY_BINS);
		assert_true(MAX(ns, middle_ns) - MIN(ns, middle_ns) <= ns / 32);
	}
}
