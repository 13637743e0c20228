// SPDX-License-Identifier: GPL-2.0
/* From the config file and an interval to the text of a mark, on a board that is a folder. */
#include <unistd.h>

#include "base/text.h"
#include "collect/collect_plan.h"
#include "collect/marker.h"
#include "collect/trigger_state.h"
#include "collect/triggers.h"
#include "profile/waits.h"
#include "support/files.h"
#include "support/test.h"

static struct {
	struct settings *settings;
	struct collect_plan *plan;
	struct triggers *triggers;
	struct dict dict;
	struct window interval;
	struct warnings notes;
	u32 held_back;
} rig;

static void drop_config(void)
{
	collect_plan_free(rig.plan);
	settings_free(rig.settings);
	rig.plan = NULL;
	rig.settings = NULL;
}

/* Returns the error, or NULL. */
static const char *load_config(const char *text)
{
	struct error err;

	drop_config();
	put_text("conf", test_printf("%s\nmetrics = none\ncounter = Frames=/f\n", text));
	rig.settings = settings_load("conf", &(config_vec){}, NULL, &err);
	if (rig.settings)
		rig.plan = collect_plan_new(rig.settings, &(struct target){}, &rig.notes, &err);
	return rig.plan ? NULL : test_printf("%s", err.cause);
}

static void start(const char *config)
{
	put_text("sys/devices/system/cpu/online", "0-3\n");
	assert_text(load_config(config), NULL);
	rig.triggers = triggers_new(".", ".");
	rig.held_back = 0;
	dict_init(&rig.dict);
	window_init(&rig.interval);
	window_start_stream(&rig.interval);
	vec_push(&rig.interval.events, (struct window_event){});
}

static void stop(void)
{
	triggers_free(rig.triggers);
	drop_config();
	window_free(&rig.interval);
	dict_free(&rig.dict);
	warnings_free(&rig.notes);
}

static void grow(const char *counter, u64 growth)
{
	vec_push(&rig.interval.counters,
		 (struct window_counter){ dict_add_string(&rig.dict, counter), growth });
}

static void be_busy(u32 percent)
{
	grow("board:cpu_busy_ns", 4 * NS_PER_S / 100 * percent);
	grow("board:cpu_total_ns", 4 * NS_PER_S);
}

static void sample(const char *process, const char *ancestry, enum context context, u32 samples)
{
	struct task task = { .process = dict_add_string(&rig.dict, process),
			     .ancestry = dict_add_string(&rig.dict, ancestry) };
	struct row row = { .key = { .period = 1000, .context = context }, .samples = samples };

	row.key.task = id_table_add(&rig.dict.tables[DICT_TASK], &task);
	rows_add(&rig.interval.rows, &row);
}

static void judge_for(u64 ns)
{
	rig.interval.start_ns = rig.interval.end_ns;
	rig.interval.end_ns += ns;
	window_total(&rig.interval, 0, 0)->enabled_ns = 4 * ns;
	rig.held_back += triggers_judge(rig.triggers, &rig.plan->triggers, &rig.dict, &rig.interval,
					&rig.notes);
	window_advance(&rig.interval);
}

/* The marks that are due, with | between. */
static const char *marks(void)
{
	char *all = mem_strdup("");
	struct error err;

	for (const char *text; (text = triggers_next_mark(rig.triggers));) {
		assert_int_equal(mark_check(text, &err), 0);
		text_append(&all, "%s%s", *all ? "|" : "", text);
	}
	return until_test_ends(all);
}

static const char *second(void)
{
	judge_for(NS_PER_S);
	return marks();
}

static const char *second_at(u32 percent)
{
	be_busy(percent);
	return second();
}

static void put_free_mib(u32 mib)
{
	update_text("proc/meminfo",
		    test_printf("MemTotal: 409600 kB\nMemFree: 1 kB\nMemAvailable: %u kB\n",
				mib << 10));
}

TEST(a_trigger_fires_once_it_has_been_true_for_its_time_and_once_an_episode)
{
	start("trigger = load > 80% for 3s");
	for (int episode = 0; episode < 2; episode++) {
		assert_text(second_at(90), "");
		assert_text(second_at(80), "");
		assert_text(second_at(90), "");
		assert_text(second_at(90), "");
		assert_text(second_at(95), "trigger: load > 80% for 3s; load = 95");
		assert_text(second_at(99), "");
		assert_text(second_at(0), "");
	}
	stop();
}

TEST(an_episode_outlasts_a_reload_and_a_new_trigger_begins_its_own)
{
	start("trigger = load > 80");
	assert_contains(second_at(90), "load > 80");
	assert_null(load_config("trigger = load > 70\ntrigger = load > 80"));
	assert_text(second_at(90), "trigger: load > 70; load = 90");
	stop();
}

TEST(names_have_the_units_of_a_timeline_and_counts_are_by_the_second)
{
	start("trigger = TEMP > 80C and free < 30M and io_stall >= 25 and frames == 600000 and "
	      "board:free_kib_sum");
	put_text("sys/class/thermal/thermal_zone0/temp", "81500\n");
	put_free_mib(29);
	grow("board:stall_io_ns", 125 * NS_PER_MS);
	grow("Frames", 300000);
	judge_for(NS_PER_S / 2);
	assert_contains(marks(), "; TEMP = 81.5; free = 29; io_stall = 25; frames = 600000; "
				 "board:free_kib_sum = 29696");
	stop();
}

TEST(a_second_that_is_a_little_long_takes_nothing_off_a_count)
{
	start("trigger = frames >= 1");
	grow("Frames", 1);
	judge_for(1003 * NS_PER_MS);
	assert_text(marks(), "trigger: frames >= 1; frames = 1");
	stop();
}

TEST(a_share_is_of_one_cpu_and_its_name_is_cut_as_the_kernel_cuts_it)
{
	start("trigger = share(\"my #1 long process\") > 100 / #num_cpus # why\n"
	      "trigger = share(gone) < 1");
	sample("my #1 long proc", "", CONTEXT_USER, 20);
	sample("my #1 long proc", "", CONTEXT_KERNEL, 10);
	sample("other", "", CONTEXT_USER, 10);
	sample("swapper", "", CONTEXT_IDLE, 500);
	assert_text(second_at(50),
		    "trigger: share(\"my #1 long process\") > 100 / #num_cpus; share = 150|"
		    "trigger: share(gone) < 1; share = 0");
	stop();
}

TEST(a_share_may_name_a_path_or_a_pattern)
{
	start("trigger = share(sensor*) > 99%\ntrigger = share(/usr/bin/sensor-gateway-daemon) > 1");
	sample("sensor-gateway-", "", CONTEXT_USER, 20);
	sample("sensord", "", CONTEXT_USER, 10);
	sample("other", "", CONTEXT_USER, 10);
	sample("swapper", "", CONTEXT_IDLE, 500);
	assert_text(second_at(50),
		    "trigger: share(sensor*) > 99%; share = 150|"
		    "trigger: share(/usr/bin/sensor-gateway-daemon) > 1; share = 100");
	stop();
}

static void delay(const char *comm, const char *process, u64 ns)
{
	u32 task = dict_add_task(&rig.dict, comm, process, 0, 0);

	rig.interval.waits = rig.interval.waits ?: waits_new();
	((struct thread_times *)id_table_entry(&rig.interval.waits->threads, &task))
		->longest_delay_ns = ns;
}

TEST(a_delay_is_the_longest_of_any_thread_or_of_a_named_thread_or_process)
{
	start("off-cpu = yes\ntrigger = delay > 5ms\ntrigger = delay(loop) > 5ms\n"
	      "trigger = delay(motor) > 1ms");
	delay("loop", "motor", 2 * NS_PER_MS);
	delay("log", "syslogd", 12 * NS_PER_MS);
	assert_text(second(), "trigger: delay > 5ms; delay = 0.012 s in log|"
			      "trigger: delay(motor) > 1ms; delay = 0.002 s in loop");
	stop();
}

TEST(what_is_not_known_never_fires_and_is_told_once)
{
	start("trigger = not temperature > 80\ntrigger = frames < 1\n"
	      "trigger = cpu_stall > 1 or load > 50\ntrigger = collector:starved_ns > 0");
	rig.interval.origin = dict_add_property(&rig.dict, ID_NONE, "counter_gap:Frames", "yes");
	grow("Frames", 0);
	assert_text(second_at(0), "");
	assert_int_equal(rig.notes.texts.len, 3);
	assert_contains(rig.notes.texts.at[0], "temperature is not known");
	warnings_free(&rig.notes);
	assert_text(second_at(60), "trigger: cpu_stall > 1 or load > 50; load = 60");
	assert_int_equal(rig.notes.texts.len, 0);
	stop();
}

TEST(an_error_names_its_line_its_column_and_its_cause)
{
	static const char *const cases[][2] = {
		{ "lod > 1", "column 1: unknown name 'lod'" },
		{ "1 < board:load", "column 5: unknown name 'board:load'" },
		{ "load > 1 for ever", "expected a time after 'for', not 'ever'" },
		{ "load >> 1", "column 7: expected a name, a number or '(', not '> 1'" },
		{ "delay > 1ms", "column 1: delay needs off-cpu = yes" },
		{ "share > 1", "column 1: share takes a process's name in brackets" },
		{ "load(a) > 1", "column 1: load takes no process's name in brackets" },
		{ "frames > 5k", "column 10: a size goes only with free; write a plain number" },
		{ "load > 9% and 10% >= free", "column 15: compare free with a size, such as 20M" },
		{ "50 < load < 90", "column 13: expected 'and' between two comparisons, not '90'" },
		{ "free < 5s", "column 8: a time goes only with delay; write a plain number" },
	};
	char *many = NULL;

	array_for_each(pair, cases)
		assert_text(load_config(test_printf("\ntrigger = %s", (*pair)[0])),
			    test_printf("conf:2: trigger '%s': %s", (*pair)[0], (*pair)[1]));
	for (int i = 0; i <= MAX_USER_TRIGGERS; i++)
		text_append(&many, "trigger = load > %d\n", i);
	assert_text(load_config(until_test_ends(many)),
		    "conf:17: trigger 'load > 16': there may be 16 at most");
	drop_config();
}

TEST(a_text_stays_one_short_line_of_utf_8)
{
	char *name = NULL;

	for (int i = 0; i < 100; i++)
		text_append(&name, "\xc3\xa9");
	until_test_ends(name);
	start(test_printf("counter = x%s=/g\ntrigger = 'x%s'\t> 0", name, name));
	grow(test_printf("x%s", name), 1);
	name = test_printf("%s", second());
	assert_in_range(strlen(name), MARK_MAX_BYTES - 1, MARK_MAX_BYTES);
	assert_text(until_test_ends(text_printable(name)), name);
	stop();
}

TEST(memory_has_run_out_below_a_twentieth_and_again_only_after_it_was_twice_that)
{
	static const u32 free_mib[] = { 20, 19, 5, 39, 19, 40, 19 };
	char *all = NULL;

	start("");
	array_for_each(mib, free_mib) {
		put_free_mib(*mib);
		judge_for(10 * NS_PER_S);
		text_append(&all, "%s,", marks());
	}
	assert_text(until_test_ends(all),
		    ",memory: 19.0 of 400 MiB free,,,,,memory: 19.0 of 400 MiB free,");
	stop();
}

TEST(a_kill_is_marked_straight_after_low_memory_but_not_the_other_way_round)
{
	put_text("proc/vmstat", "a 1\noom_kill 0\n");
	start("");
	put_free_mib(1);
	assert_contains(second(), "memory: ");
	put_text("proc/vmstat", "a 1\noom_kill 1\n");
	put_free_mib(300);
	assert_text(second(), "oom: killed a process for lack of memory");
	put_free_mib(1);
	assert_text(second(), "");
	stop();
}

TEST(a_starvation_sets_one_mark_with_its_whole_length)
{
	start("");
	for (int i = 0; i < 30; i++)
		second_at(0);
	for (int i = 0; i < 20; i++) {
		grow("collector:starved_ns", 950 * NS_PER_MS);
		be_busy(100);
		judge_for(NS_PER_S);
	}
	assert_text(marks(), "starved: the collector could not run for 19.0 s");
	assert_text(second_at(0), "");
	stop();
}

/* Half a minute of quiet, and then five seconds with a busy CPU. */
static const char *marks_of_busy_cpu(const char *config, const char *ancestry, u64 own_ns)
{
	const char *result;

	start(config);
	for (int i = 0; i < 35; i++) {
		be_busy(i < 30 ? 0 : 25);
		grow("collector:cpu_ns", i < 30 ? 0 : own_ns);
		sample("xz", ancestry, CONTEXT_USER, 97);
		judge_for(NS_PER_S);
	}
	result = marks();
	stop();
	unlink(".triggers");
	return result;
}

TEST(the_work_of_cron_and_of_the_collector_is_no_rise_and_none_turns_the_defaults_off)
{
	assert_text(marks_of_busy_cpu("", "init;micron;xz", 0),
		    "load: 25%; normally 0%; busier: xz");
	assert_text(marks_of_busy_cpu("", "init;crond;sh;xz", 0), "");
	assert_text(marks_of_busy_cpu("", "systemd;cron;cron;xz", 0), "");
	assert_text(marks_of_busy_cpu("", "init;xz", 900 * NS_PER_MS), "");
	assert_text(marks_of_busy_cpu("trigger = None", "init;xz", 0), "");
}

TEST(a_busy_cpu_that_misses_most_of_its_ticks_is_marked)
{
	start("");
	for (int i = 0; i < 30; i++)
		second_at(0);
	for (int i = 0; i < 3; i++) {
		grow("board:cpu_busy_ns", 300 * NS_PER_MS);
		grow("board:cpu_total_ns", 3300 * NS_PER_MS);
		assert_text(second(), i < 2 ? "" : "load: 25%; normally 0%");
	}
	stop();
}

static u32 marks_of_flaps(u32 flaps)
{
	u32 count = 0;

	while (flaps--) {
		count += *second_at(90) != '\0';
		second_at(0);
	}
	return count;
}

TEST(a_flapping_trigger_is_held_back_and_counted_and_hides_no_other)
{
	put_free_mib(300);
	start("trigger = load > 50\ntrigger = load > 95");
	assert_int_equal(marks_of_flaps(10), TRIGGER_BURST);
	assert_int_equal(rig.held_back, 10 - TRIGGER_BURST);
	assert_text(second_at(99), "trigger: load > 95; load = 99");
	put_free_mib(1);
	assert_contains(second_at(0), "memory: ");
	judge_for(TRIGGER_REFILL_S * NS_PER_S);
	assert_int_equal(marks_of_flaps(3), 1);
	stop();
}

TEST(the_budget_outlasts_a_power_cut_unless_its_file_is_damaged)
{
	bytes saved;

	start("trigger = load > 50");
	marks_of_flaps(TRIGGER_BURST - 1);
	saved = get_file(".triggers");
	stop();
	for (int damaged = 0; damaged < 2; damaged++) {
		saved.at[100] ^= damaged;
		put_file(".triggers", saved.at, saved.len);
		start("trigger = load > 50");
		assert_int_equal(marks_of_flaps(10), damaged ? TRIGGER_BURST : 1);
		stop();
	}
}

TEST(a_board_with_nothing_to_learn_writes_nothing)
{
	start("");
	for (int i = 0; i < 5; i++) {
		judge_for(3600 * NS_PER_S);
		marks();
	}
	stop();
	assert_int_equal(access(".triggers", F_OK), -1);
}
