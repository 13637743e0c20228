// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "view/timeline.h"
#include "support/test.h"

#define MINUTE (60 * NS_PER_S)

static struct dict dict;
static struct warnings warnings;
static struct selection selection;
static sort_key_vec keys;
static VEC(struct window) windows;

static void add_counter(struct window *window, const char *name, u64 growth)
{
	vec_push(&window->counters,
		 (struct window_counter){ dict_add_string(&dict, name), growth });
}

static void add_event(struct window *window, const char *name, u64 count)
{
	u32 id = dict_add_string(&dict, name);

	vec_push(&window->totals, (struct window_total){ .event = window->events.len,
							 .count = count,
							 .enabled_ns = 1,
							 .running_ns = 1 });
	vec_push(&window->events, (struct window_event){ id, id, ID_NONE, ID_NONE });
}

/* No boot has a date. Cycles are sampled, all in @function; instructions are only counted. */
static void add_window(int boot, u64 minute, u64 minutes, u64 busy_percent, const char *function)
{
	struct row_key key = { .period = 10 };
	struct window window;

	if (!windows.len)
		dict_init(&dict);
	window_init(&window);
	window.origin = dict_add_property(&dict, ID_NONE, "boot", test_printf("id-%d", 100 - boot));
	window.origin =
		dict_add_property(&dict, window.origin, "boot_number", test_printf("%d", boot));
	window.start_ns = minute * MINUTE;
	window.end_ns = window.start_ns + minutes * MINUTE;
	add_event(&window, "cycles", 1000);
	add_event(&window, "instructions", 10 * busy_percent);
	add_counter(&window, "board:cpu_busy_ns", busy_percent);
	add_counter(&window, "board:cpu_total_ns", 100);
	key.stack = dict_add_stack(&dict, ID_NONE, dict_add_named_frame(&dict, ID_NONE, function));
	((struct row *)id_table_entry(&window.rows, &key))->samples = busy_percent;
	vec_push(&windows, window);
}

static void take_in(struct stack_sums *sums, const char *where)
{
	struct error err;

	assert_true(!where || !selection_add(&selection, where, &err));
	vec_for_each(window, &windows)
		boot_order_add(&selection.boot_order, &dict, window, &(struct dates){});
	boot_order_finish(&selection.boot_order);
	vec_for_each(window, &windows)
		stack_sums_add(sums, window, &(struct dates){});
	assert_int_equal(stack_sums_finish(sums, &err), 0);
}

/* The CSV by the hour, and then the warnings. */
static const char *hours(const char *where)
{
	struct stack_sums_config config = { .dict = &dict,
					    .selection = &selection,
					    .warnings = &warnings };
	struct timeline *timeline =
		timeline_new(&(struct timeline_options){ 60 * MINUTE, &selection, &keys, 0 });
	struct catalog catalog;
	struct stack_sums sums;
	struct error err;
	size_t len;
	char *text;
	FILE *out = open_memstream(&text, &len);

	config.symbolizer = symbolizer_new(&dict, &(name_vec){}, &warnings);
	catalog_init(&catalog);
	timeline_attach(timeline, &config);
	stack_sums_init(&sums, &config);
	take_in(&sums, where);
	vec_for_each(sum, &sums.summary.events)
		assert_string_not_equal(sum->title, "instructions");
	assert_int_equal(
		timeline_print(timeline, &sums, &catalog, &(name_vec){}, FORMAT_CSV, out, &err), 0);
	vec_for_each(warning, &warnings.texts)
		fprintf(out, "%s\n", *warning);
	fclose(out);

	stack_sums_free(&sums);
	timeline_free(timeline);
	symbolizer_free(config.symbolizer);
	catalog_free(&catalog);
	warnings_free(&warnings);
	selection_free(&selection);
	selection = (struct selection){};
	return strchr(until_test_ends(text), '\n') + 1;
}

static void tear_down(void)
{
	vec_for_each(window, &windows)
		window_free(window);
	vec_free(&windows);
	dict_free(&dict);
}

TEST(steps_have_load_metrics_top_functions_gaps_and_reboots)
{
	add_window(2, 0, 1, 90, "later");
	add_window(1, 0, 30, 10, "quiet");
	add_window(1, 30, 30, 30, "busy");
	add_window(1, 70, 10, 50, "busy");
	assert_string_equal(
		hours(NULL),
		",boot+00:00:00,boot+01:00:00,3600.000,1,20.0000,,,,,,,,,,0.2000,,\"busy 75%, quiet 25%\",40\n"
		",boot+01:10:00,boot+01:20:00,600.000,1,50.0000,,,,,,,,,,0.5000,gap of 600 s,busy 100%,50\n"
		",boot+00:00:00,boot+00:01:00,60.000,2,90.0000,,,,,,,,,,0.9000,reboot,later 100%,90\n");
	tear_down();
}

TEST(a_step_that_lacks_an_event_for_some_time_has_no_metric_of_it)
{
	add_window(1, 0, 9, 50, "busy");
	add_window(1, 9, 1, 50, "busy");
	vec_last(&windows)->events.len = vec_last(&windows)->totals.len = 1;
	assert_contains(hours(NULL), ",n/a,,busy 100%,100\n");
	tear_down();
}

TEST(a_step_after_a_fall_back_is_ranked_by_the_timer)
{
	struct window *late;
	const char *text;

	add_window(1, 0, 1, 10, "on_cycles");
	add_window(1, 60, 1, 20, "on_timer");
	late = vec_last(&windows);
	add_event(late, "cpu-clock", 1000);
	window_row(late, 0)->key.event = 2;
	text = hours(NULL);
	assert_contains(text, ",on_cycles 100%,10\n");
	assert_contains(text, ",on_timer 100%,20\n");
	tear_down();
}

TEST(boots_count_back_from_the_last_or_on_from_the_first)
{
	static const char *const picks[][2] = {
		{ "boot=0", "third" },
		{ "boot=-1", "second" },
		{ "boot=1", "first" },
		{ "boot=id-98", "second" },
	};

	add_window(3, 0, 1, 1, "third");
	add_window(1, 9, 1, 1, "first");
	add_window(2, 5, 1, 1, "second");
	array_for_each(pick, picks) {
		const char *text = hours((*pick)[0]);

		assert_contains(text, (*pick)[1]);
		assert_string_equal(strchr(text, '\n'), "\n");
	}
	assert_contains(hours("boot=-3"), "none is selected");
	tear_down();
}

TEST(a_range_that_cuts_a_merged_window_says_what_it_covers)
{
	const char *text;

	add_window(1, 0, 24 * 60, 10, "day");
	add_window(1, 24 * 60, 1, 10, "minute");
	text = hours("since=2h");
	assert_contains(text, "coarser than a step");
	assert_contains(text, "really covers boot+00:00:00 to boot+24:01:00 of boot 1");
	assert_null(strstr(hours("since=1m"), "really"));
	tear_down();
}
