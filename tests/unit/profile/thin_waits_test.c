// SPDX-License-Identifier: GPL-2.0
/* What merging and thinning make of a window's waits, and of its rows of waiting. */
#include <math.h>

#include "base/units.h"
#include "profile/merge.h"
#include "profile/thin.h"
#include "profile/thin_waits.h"
#include "support/describe.h"
#include "support/scheduling.h"
#include "support/test.h"

enum {
	CYCLES,
	BLOCKED
};

struct sums {
	u64 times_ns[3];
	u64 longest_delay_ns;
	u64 delays[WAITS_DELAY_BINS];
	u64 longest_ns[CONTEXTS];
};

static struct dict dict;
static struct window window;

static void start(void)
{
	dict_init(&dict);
	window_init(&window);
	window_start_stream(&window);
	window.keys = WINDOW_HAS_ALL;
	window.end_ns = 60 * NS_PER_S;
	vec_push(&window.events, (struct window_event){ .name = dict_add_string(&dict, "cycles") });
	vec_push(&window.events,
		 (struct window_event){ .name = dict_add_string(&dict, "blocked") });
}

static void finish(void)
{
	window_free(&window);
	dict_free(&dict);
}

static void add_up(struct sums *sums, const struct waits *waits)
{
	vec_for_each(wait, &waits->longest)
		sums->longest_ns[wait->span.context] =
			MAX(sums->longest_ns[wait->span.context], span_ns_from(&wait->span, 0));
	for (u32 i = 0; i < waits->threads.len; i++) {
		const struct thread_times *times = id_table_at(&waits->threads, i);

		sums->times_ns[0] += times->running_ns;
		sums->times_ns[1] += times->runnable_ns;
		sums->times_ns[2] += times->blocked_ns;
		sums->longest_delay_ns = MAX(sums->longest_delay_ns, times->longest_delay_ns);
	}
	for (u32 i = 0; i < waits->delays.len; i++) {
		const struct delay_count *delays = id_table_at(&waits->delays, i);

		sums->delays[delays->bin] += delays->count;
	}
}

/* Two that share a thread and a start would count as one. */
static struct waits *distinct_waits(u32 nr_threads)
{
	struct waits *waits = random_waits(&window, &dict, nr_threads);

	vec_for_each(wait, &waits->longest)
		wait->span.start_ns = random_u64() % (wait->span.end_ns + 1);
	return waits;
}

TEST(merging_adds_delays_keeps_the_longest_waits_and_drops_traces_and_ids)
{
	struct sums expected = {}, merged = {};
	struct dict_copier copier;
	struct dict sum_dict;
	struct window sum;

	start();
	dict_init(&sum_dict);
	window_init(&sum);
	dict_copier_init(&copier, &sum_dict, &dict);
	for (int i = 0; i < 30; i++) {
		window.end_ns = window.start_ns + 60 * NS_PER_S;
		if (i % 7) {
			window.waits = distinct_waits(20);
			window.trace = random_trace(&window, &dict, 10);
			add_up(&expected, window.waits);
		}
		assert_true(window_merge(&sum, &window, &copier, WINDOW_HAS_COMM));
		assert_false(window_merge(&sum, &window, &copier, WINDOW_HAS_COMM));
		window_advance(&window);
	}
	add_up(&merged, sum.waits);
	assert_memory_equal(&merged, &expected, sizeof(merged));
	assert_in_range(sum.waits->longest.len, MERGE_WAITS_ROOM, 2 * MERGE_WAITS_ROOM * 7);
	assert_null(sum.trace);
	for (u32 id = ID_FIRST_FREE; id < sum_dict.tables[DICT_TASK].len; id++)
		assert_int_equal(dict_task(&sum_dict, id).tid, 0);
	window_clear(&sum);
	assert_null(sum.waits);
	dict_copier_free(&copier);
	window_free(&sum);
	dict_free(&sum_dict);
	finish();
}

TEST(thinning_bounds_the_waits_and_keeps_their_sums_and_the_busiest_thread)
{
	struct sums expected = {};
	struct delay_count *busy;

	start();
	window.waits = distinct_waits(3000);
	busy = id_table_entry(&window.waits->delays,
			      &(struct delay_count){ dict_add_task(&dict, "loop", "app", 1, 2), 40,
						     0 });
	busy->count = 1000000;
	add_up(&expected, window.waits);
	for (u64 room = 20000; room >= 2500; room /= 2) {
		struct sums thinned = {};

		window_thin(&window, &dict, room);
		window_renew_dict(&window, &dict);
		assert_in_range(window_room(&window), room / 2, room + WAITS_DELAY_BINS / 2);
		add_up(&thinned, window.waits);
		assert_memory_equal(&thinned, &expected, sizeof(thinned));
		assert_contains(describe_window(&dict, &window), "delays loop/2 bin=40 1000000\n");
		assert_contains(describe_window(&dict, &window), "thread [other]/0 ");
	}
	finish();
}

static u32 add_row(u32 event, enum context context, u32 function, u64 count)
{
	u32 frame = dict_add_offset_frame(&dict, dict_add_binary(&dict, "app", ""), function);
	u32 caller = dict_add_stack(&dict, ID_NONE, frame);
	struct row row = { .key = { .event = event, .context = context }, 1, count, 0 };

	row.key.task = dict_add_task(&dict, "app", "app", 1, 1);
	row.key.stack =
		dict_add_stack(&dict, caller, dict_add_named_frame(&dict, ID_NONE, "schedule"));
	rows_add(&window.rows, &row);
	return row.key.stack;
}

TEST(a_month_of_sleep_crowds_out_neither_cycles_nor_a_wait_for_a_lock)
{
	const u64 month_ns = 30ULL * 86400 * NS_PER_S;
	u32 kept[CONTEXTS] = {}, stall;
	u64 stall_ns = 0;

	start();
	for (u32 i = 0; i < 500; i++) {
		add_row(CYCLES, CONTEXT_USER, i, 1000);
		add_row(BLOCKED, CONTEXT_DORMANT, i, month_ns);
		add_row(BLOCKED, CONTEXT_LOCK, i, NS_PER_MS / 10);
	}
	stall = add_row(BLOCKED, CONTEXT_LOCK, 500, 35 * NS_PER_MS);
	window_thin_stacks(&window, &dict, 100);
	for (u32 i = 0; i < window.rows.len; i++) {
		const struct row *row = window_row(&window, i);

		kept[row->key.context]++;
		if (row->key.stack == stall && !row->key.estimated)
			stall_ns = row->own_count;
	}
	assert_int_equal(stall_ns, 35 * NS_PER_MS);
	assert_in_range(kept[CONTEXT_USER], 70, 85);
	assert_in_range(kept[CONTEXT_DORMANT], 10, 16);
	finish();
}

TEST(thinned_rows_of_waiting_are_right_on_average_and_exact_for_each_kind)
{
	const int seeds = 300;
	u64 lengths_ns[120], chosen_ns = 0, all_ns = 0;
	double sum = 0, squares = 0, mean;

	for (u32 i = 0; i < ARRAY_SIZE(lengths_ns); i++) {
		lengths_ns[i] = 1 + random_below(NS_PER_MS);
		chosen_ns += i % 5 ? 0 : lengths_ns[i];
		all_ns += lengths_ns[i];
	}
	for (int seed = 0; seed < seeds; seed++) {
		u64 found_ns = 0, locked_ns = 0;

		start();
		window.id.stream = seed;
		for (u32 i = 0; i < ARRAY_SIZE(lengths_ns); i++) {
			add_row(BLOCKED, CONTEXT_LOCK, i, lengths_ns[i]);
			add_row(BLOCKED, CONTEXT_SLEEP, i, 60 * NS_PER_S);
		}
		window_thin_stacks(&window, &dict, 30);
		for (u32 i = 0; i < window.rows.len; i++) {
			const struct row *row = window_row(&window, i);
			struct stack caller =
				dict_stack(&dict, dict_stack(&dict, row->key.stack).caller);

			if (row->key.context != CONTEXT_LOCK)
				continue;
			locked_ns += row->own_count;
			found_ns += dict_frame(&dict, caller.frame).offset_low % 5 ? 0 :
										     row->own_count;
		}
		assert_int_equal(locked_ns, all_ns);
		sum += (double)found_ns;
		squares += (double)found_ns * (double)found_ns;
		finish();
	}
	mean = sum / seeds;
	assert_true(fabs(mean - (double)chosen_ns) <
		    4 * sqrt((squares / seeds - mean * mean) / seeds));
}
