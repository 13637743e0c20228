// SPDX-License-Identifier: GPL-2.0
#include "profile/copy.h"
#include "profile/merge.h"
#include "support/describe.h"
#include "support/test.h"

#define FEWER_KEYS (WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT)

static struct dict dict, sum_dict;
static struct window window, sum;

static void start(void)
{
	u32 cycles;

	dict_init(&dict);
	dict_init(&sum_dict);
	window_init(&window);
	window_init(&sum);
	window_start_stream(&window);
	window.keys = WINDOW_HAS_ALL;
	cycles = dict_add_string(&dict, "cycles");
	vec_push(&window.events, (struct window_event){ cycles, cycles, 0, 0 });
}

static void finish(void)
{
	window_free(&window);
	window_free(&sum);
	dict_free(&dict);
	dict_free(&sum_dict);
}

static void add(const char *caller, const char *leaf, u32 pid, u64 period, u64 samples)
{
	struct row_key key = { period, dict_add_task(&dict, "app", "app", pid, pid),
			       .cpu = pid % 2 };

	key.stack = dict_add_stack(&dict, ID_NONE, dict_add_named_frame(&dict, ID_NONE, caller));
	key.stack = dict_add_stack(&dict, key.stack, dict_add_named_frame(&dict, ID_NONE, leaf));
	((struct row *)id_table_entry(&window.rows, &key))->samples += samples;
	window_count_recorded(&window);
}

static bool merge(void)
{
	struct dict_copier copier;
	bool merged;

	dict_copier_init(&copier, &sum_dict, &dict);
	merged = window_merge(&sum, &window, &copier, FEWER_KEYS);
	dict_copier_free(&copier);
	return merged;
}

TEST(rows_totals_and_counters_add_up_under_fewer_keys)
{
	start();
	for (u32 i = 0; i < 3; i++) {
		add("main", "work", 100 + i, 10, 5);
		vec_push(&window.counters,
			 (struct window_counter){ dict_add_string(&dict, "n"), 7 });
		window.end_ns = window.start_ns + 100;
		assert_true(merge());
		window_advance(&window);
	}
	assert_text(describe_rows(&sum_dict, &sum), "app main;work 15\n");
	assert_int_equal(sum_dict.tables[DICT_TASK].len, ID_FIRST_FREE + 1);
	assert_int_equal(sum.totals.len, 1);
	assert_int_equal(sum.totals.at[0].recorded, 15);
	assert_int_equal(sum.counters.at[0].growth, 21);
	assert_int_equal(sum.id.ranges.len, 1);
	assert_int_equal(sum.id.ranges.at[0].last, 2);
	assert_int_equal(sum.end_ns, 300);
	finish();
}

TEST(a_repeat_another_label_or_an_overflow_is_refused_and_changes_nothing)
{
	const char *before;

	start();
	add("main", "work", 1, 10, 1ULL << 63);
	assert_true(merge());
	before = describe_window(&sum_dict, &sum);
	window.totals.len = 0;
	id_table_clear(&window.rows);
	assert_false(merge());

	window_advance(&window);
	window.origin = dict_add_property(&dict, ID_NONE, "label:site", "b");
	assert_false(merge());
	window.origin = ID_NONE;
	add("main", "work", 1, 10, 1ULL << 63);
	assert_false(merge());
	window.totals.len = 0;
	assert_false(merge());
	assert_text(describe_window(&sum_dict, &sum), before);
	finish();
}

TEST(notes_do_not_stop_a_merge_and_are_bounded)
{
	u32 length = 0;

	start();
	for (u32 i = 0; i < 100; i++) {
		window.origin = dict_add_property(&dict, ID_NONE, "note", test_printf("%u", i / 2));
		window.origin = dict_add_property(&dict, window.origin, "boot", "b");
		assert_true(merge());
		window_advance(&window);
	}
	for (u32 id = sum.origin; id; id = dict_property(&sum_dict, id).next)
		length++;
	assert_int_equal(length, MERGE_MAX_NOTES + 1);
	finish();
}

TEST(a_sum_takes_no_more_ranges_than_a_reader_does)
{
	struct dict_copier copier;

	start();
	dict_copier_init(&copier, &sum_dict, &dict);
	for (u64 i = 1; i < WINDOW_MAX_RANGES; i++)
		vec_push(&window.id.ranges, (struct range){ 2 * i, 2 * i });
	assert_true(window_merge(&sum, &window, &copier, FEWER_KEYS));
	window_advance(&window);
	window_advance(&window);
	assert_false(window_merge(&sum, &window, &copier, FEWER_KEYS));
	assert_int_equal(sum.id.ranges.len, WINDOW_MAX_RANGES);
	dict_copier_free(&copier);
	finish();
}
