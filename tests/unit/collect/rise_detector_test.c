// SPDX-License-Identifier: GPL-2.0
/* Single scenes on a simulated board. trigger_week_test.c has whole weeks. */
#include "support/simulated_board.h"
#include "support/test.h"

static struct simulated_board board;

static void start(u32 nr_cpus)
{
	simulated_board_init(&board, nr_cpus, true);
}

/* Runs @work from now on for its length, and then rests. Returns how many marks that sets. */
static size_t marks_of(struct work work, double rest_s)
{
	size_t before = board.marks.len;

	work.start_s = board.now_s;
	simulated_board_add(&board, work);
	simulated_board_run(&board, work.length_s + rest_s);
	board.nr_works--;
	return board.marks.len - before;
}

static size_t marks_of_loop(const char *name, double length_s, double rest_s)
{
	return marks_of((struct work){ name, .cpus = 1, .length_s = length_s }, rest_s);
}

TEST(one_thread_on_four_quiet_cores_is_marked_half_a_minute_after_a_boot)
{
	start(4);
	simulated_board_reboot(&board);
	assert_int_equal(marks_of((struct work){ "sh", .cpus = 3, .length_s = 6 }, 24), 0);
	assert_int_equal(marks_of_loop("sh", 4, 0), 1);
	assert_text(board.marks.at->text, "load: 25%; normally 0%; busier: sh");
	simulated_board_free(&board);
}

TEST(bursts_of_two_seconds_set_no_mark)
{
	start(4);
	simulated_board_run(&board, 60);
	for (int i = 0; i < 100; i++)
		assert_int_equal(marks_of_loop(test_printf("job%d", i), 2, 7.3), 0);
	simulated_board_free(&board);
}

TEST(long_bursts_that_were_there_from_the_start_set_no_mark_and_hide_none)
{
	start(2);
	simulated_board_add(&board,
			    (struct work){ "poll", .cpus = 1, .length_s = 5, .every_s = 15 });
	simulated_board_run(&board, HOUR_S);
	assert_int_equal(board.marks.len, 0);
	assert_int_equal(marks_of_loop("hog", 4, 0), 1);
	simulated_board_free(&board);
}

TEST(a_lasting_change_sets_one_mark_and_a_further_rise_another)
{
	start(4);
	simulated_board_run(&board, 60);
	simulated_board_add(&board, (struct work){ "app", "steady", .gain = 1.5 });
	simulated_board_run(&board, HOUR_S);
	assert_int_equal(board.marks.len, 1);
	assert_int_equal(marks_of_loop("hog", 4, 0), 1);
	simulated_board_free(&board);
}

TEST(a_job_of_several_programs_sets_one_mark)
{
	start(4);
	simulated_board_run(&board, 60);
	assert_int_equal(marks_of_loop("tar", 10, 0), 1);
	assert_int_equal(marks_of_loop("xz", 10, 0) + marks_of_loop("sha256sum", 10, 60), 0);
	simulated_board_free(&board);
}

TEST(another_process_is_marked_after_a_short_rest_and_the_same_one_is_not)
{
	start(1);
	simulated_board_run(&board, 60);
	assert_int_equal(marks_of_loop("first", 6, 7), 1);
	assert_int_equal(marks_of_loop("second", 6, 7), 1);
	assert_int_equal(marks_of_loop("second", 6, 7), 0);
	simulated_board_free(&board);
}

TEST(a_runaway_is_marked_while_cron_is_at_work)
{
	start(4);
	simulated_board_run(&board, 60);
	simulated_board_add(&board, (struct work){ "xz", .cpus = 2, .by_cron = true });
	simulated_board_run(&board, 10);
	assert_int_equal(board.marks.len, 0);
	assert_int_equal(marks_of_loop("hog", 4, 0), 1);
	assert_contains(board.marks.at->text, "busier: hog");
	simulated_board_free(&board);
}

TEST(what_comes_soon_again_is_marked_twice_and_then_only_if_it_is_worse)
{
	start(4);
	simulated_board_run(&board, 60);
	for (int i = 0; i < 10; i++)
		assert_int_equal(marks_of_loop("poll", 10, 90), i < 2);
	simulated_board_reboot(&board);
	simulated_board_run(&board, 60);
	assert_int_equal(marks_of_loop("poll", 10, 90), 0);
	assert_int_equal(marks_of((struct work){ "poll", .cpus = 2, .length_s = 4 }, 0), 1);
	simulated_board_free(&board);
}

TEST(an_incident_that_comes_back_at_odd_times_is_marked_each_time)
{
	start(4);
	simulated_board_run(&board, 60);
	for (int i = 0; i < 5; i++)
		assert_int_equal(marks_of_loop("app", 30, 7.3 * HOUR_S), 1);
	simulated_board_free(&board);
}

TEST(a_late_burst_of_each_boot_is_learned_but_excuses_no_runaway)
{
	start(4);
	for (int i = 0; i < 4; i++) {
		simulated_board_reboot(&board);
		simulated_board_run(&board, 50);
		assert_int_equal(marks_of_loop("app", 10, 60), i < 2);
	}
	assert_int_equal(marks_of_loop("app", 4, 0), 1);
	simulated_board_free(&board);
}

TEST(thrashing_is_marked_after_the_load_of_the_same_process_was)
{
	start(4);
	simulated_board_run(&board, 60);
	simulated_board_add(&board, (struct work){ "leak", .cpus = 1 });
	simulated_board_run(&board, 20);
	assert_int_equal(marks_of((struct work){ .memory_stall = 0.7, .length_s = 4 }, 0), 1);
	assert_contains(vec_last(&board.marks)->text, "memory_stall: ");
	simulated_board_free(&board);
}

TEST(a_full_board_without_psi_is_marked_when_threads_queue_up)
{
	simulated_board_init(&board, 1, false);
	simulated_board_add(&board, (struct work){ "app", .cpus = 1 });
	simulated_board_run(&board, 60);
	assert_int_equal(marks_of((struct work){ "storm", .cpus = 6, .length_s = 4 }, 0), 1);
	assert_contains(board.marks.at->text, " waiting; normally 0 waiting; busier: storm");
	simulated_board_free(&board);
}
