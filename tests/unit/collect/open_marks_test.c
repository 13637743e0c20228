// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/file.h"
#include "support/collecting.h"
#include "support/files.h"
#include "support/load.h"
#include "support/test.h"

static struct collecting run;
static u32 nr_syncs;

int fdatasync(int fildes)
{
	nr_syncs++;
	return 0;
}

int fsync(int fd)
{
	return 0;
}

static struct tally marked(const char *text, enum mark_overlap overlap)
{
	return tally_of("folder", (struct reader_options){ true, text, .overlap = overlap });
}

static void assert_covers(struct tally tally, u64 start_s, u64 end_s)
{
	assert_int_equal(tally.start_ns, start_s * NS_PER_S);
	assert_int_equal(tally.end_ns, end_s * NS_PER_S);
	assert_int_equal(tally.samples, (end_s - start_s) * 10 * run.slice_samples);
	assert_int_equal(tally.frames, (end_s - start_s) * 50);
}

TEST(the_30_seconds_before_are_synced_at_once_and_the_next_5_when_they_are_over)
{
	collecting_start(&run, 2);
	collecting_run(&run, 45);
	nr_syncs = 0;
	collecting_mark(&run, "late", MARK_MANUAL);
	assert_int_equal(nr_syncs, 1);
	assert_covers(marked("late", MARKS_BY_TEXT), 15, 45);
	collecting_run(&run, 5);
	assert_covers(marked("late", MARKS_BY_TEXT), 15, 50);
	collecting_run(&run, 5);
	assert_int_equal(nr_syncs, 2);
	collecting_stop(&run);
	assert_covers(marked("late", MARKS_BY_TEXT), 15, 50);
}

static bool is_hot(void *context, const char *text)
{
	return !strcmp(text, "hot");
}

TEST(marks_that_overlap_each_have_their_whole_span_and_count_once_otherwise)
{
	const struct reader_options only_hot = { true, .wants_mark = is_hot,
						 .overlap = MARKS_JOINED };

	collecting_start(&run, 2);
	collecting_run(&run, 40);
	collecting_mark(&run, "hot", MARK_TRIGGER);
	collecting_run(&run, 1);
	collecting_mark(&run, "by hand", MARK_MANUAL);
	collecting_run(&run, 2);
	collecting_mark(&run, "hot", MARK_TRIGGER);
	collecting_run(&run, 7);
	assert_covers(tally_of("folder", (struct reader_options){}), 10, 48);
	collecting_stop(&run);

	assert_covers(tally_of("folder", (struct reader_options){}), 0, 50);
	assert_covers(marked("by hand", MARKS_BY_TEXT), 11, 46);
	assert_covers(marked("hot", MARKS_BY_TEXT), 10, 48);
	assert_covers(marked(NULL, MARKS_JOINED), 10, 48);
	assert_covers(tally_of("folder", only_hot), 10, 48);
	assert_int_equal(marked(NULL, MARKS_BY_TEXT).slices, 350 + 380);
	assert_int_equal(marked(NULL, MARKS_APART).slices, 3 * 350);
	assert_int_equal(folder_count("folder", ".auto.mark"), 2);
	assert_int_equal(tally_of("folder folder",
				  (struct reader_options){ true, .overlap = MARKS_APART })
				 .slices,
			 3 * 350);
}

TEST(a_mark_of_a_moment_ago_ends_5_seconds_after_that)
{
	struct error err;

	collecting_start(&run, 1);
	collecting_run(&run, 50);
	window_writer_mark(run.writer, &(struct mark){ "hot", MARK_TRIGGER, 42 * NS_PER_S }, &err);
	collecting_run(&run, 10);
	collecting_stop(&run);
	assert_covers(marked("hot", MARKS_BY_TEXT), 20, 47);
}

TEST(a_mark_after_a_minute_of_starvation_has_all_of_it_and_the_time_before)
{
	collecting_start(&run, 1);
	collecting_run(&run, 100);
	run.starved_ns = 70 * NS_PER_S;
	collecting_run(&run, 71);
	collecting_mark(&run, "starved", MARK_TRIGGER);
	collecting_run(&run, 20);
	collecting_mark(&run, "later", MARK_MANUAL);
	collecting_stop(&run);
	assert_covers(marked("starved", MARKS_BY_TEXT), 70, 176);
	assert_covers(marked("later", MARKS_BY_TEXT), 161, 191);
}

TEST(a_mark_that_is_ahead_of_its_slices_is_synced_again_when_they_reach_it)
{
	struct error err;

	collecting_start(&run, 1);
	collecting_run(&run, 40);
	run.starved_ns = 60 * NS_PER_S;
	collecting_run(&run, 1);
	window_writer_mark(run.writer, &(struct mark){ "starved", MARK_TRIGGER, 100 * NS_PER_S },
			   &err);
	collecting_run(&run, 59);
	assert_covers(marked("starved", MARKS_BY_TEXT), 10, 100);
	collecting_stop(&run);
}

TEST(a_snapshot_is_given_only_to_a_reader_that_asks_for_it_however_late_it_came)
{
	const struct mark mark = { "stuck", MARK_MANUAL, 10 * NS_PER_S };
	struct reader_options options = { true, "stuck", .snapshots = SNAPSHOTS_ONLY };

	collecting_start(&run, 1);
	collecting_run(&run, 10);
	collecting_mark(&run, "stuck", MARK_MANUAL);
	collecting_snapshot(&run, &mark, 1);
	assert_int_equal(tally_of("folder", options).samples, 3);
	collecting_run(&run, 20);
	collecting_snapshot(&run, &mark, 10);
	collecting_stop(&run);

	assert_int_equal(tally_of("folder", options).samples, 33);
	options.snapshots = SNAPSHOTS_TOO;
	assert_int_equal(tally_of("folder", options).samples, 33 + 150);
	assert_covers(marked("stuck", MARKS_BY_TEXT), 0, 15);
	assert_covers(tally_of("folder", (struct reader_options){}), 0, 30);
}

static bytes the_mark(void)
{
	string_vec names = {};
	bytes data = {};

	assert_true(file_list("folder", &names));
	vec_for_each(name, &names)
		if (strstr(*name, ".mark"))
			data = get_file(test_printf("folder/%s", *name));
	string_vec_free(&names);
	return data;
}

/* The board's own counters are this machine's, and take about 40 bytes a second. */
TEST(an_idle_boards_mark_takes_a_few_kilobytes)
{
	collecting_start(&run, 0);
	collecting_run(&run, 40);
	collecting_mark(&run, "idle", MARK_MANUAL);
	collecting_run(&run, 5);
	collecting_stop(&run);
	assert_int_equal(marked("idle", MARKS_BY_TEXT).slices, 350);
	assert_in_range(the_mark().len, 1, 4096);
}
