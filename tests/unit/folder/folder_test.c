// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "format/block.h"
#include "format/reader.h"
#include "folder/survey.h"
#include "profile/copy.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/load.h"
#include "support/recording.h"
#include "support/test.h"

#define QUOTA FOLDER_MIN_QUOTA_BYTES

static struct load load;

/* A disk would take milliseconds for each window. */
int fdatasync(int fildes)
{
	return 0;
}

int fsync(int fd)
{
	return 0;
}

/* Of a made-up disk, unless it is 0. */
static u64 disk_bytes, others_bytes;

int fstatvfs(int fildes, struct statvfs *buf)
{
	u64 used = disk_bytes ? others_bytes + folder_disk_bytes("folder") : 0;

	if (statvfs(".", buf))
		return -1;
	if (disk_bytes) {
		buf->f_blocks = disk_bytes / buf->f_frsize;
		buf->f_bavail = buf->f_bfree = (disk_bytes - MIN(used, disk_bytes)) / buf->f_frsize;
	}
	return 0;
}

static void start(void)
{
	load_boot(&load);
	load_run(&load, 1);
	load_set_clock(&load);
}

static void start_small(void)
{
	load_init(&load, "folder", QUOTA);
	start();
}

static const char *nth_file(size_t number)
{
	string_vec names = {};
	const char *path;

	assert_true(file_list("folder", &names) && number < names.len);
	path = test_printf("folder/%s", names.at[number]);
	string_vec_free(&names);
	return path;
}

static u32 count_marked(const char *text)
{
	struct reader_options options = { .only_marked = true, .mark = text };
	const char *path = "folder";
	struct reader *reader;
	struct window window;
	struct error err;
	struct dict dict;
	u32 count = 0;

	dict_init(&dict);
	window_init(&window);
	reader = reader_open(&(name_vec){ &path, 1, 1 }, &options, &dict, NULL, &err);
	while (reader && reader_next(reader, &window, &err) > 0)
		count++;
	if (reader)
		reader_close(reader);
	window_free(&window);
	dict_free(&dict);
	return count;
}

TEST(a_second_collector_is_refused_until_the_first_ends)
{
	struct error err;

	load_init(&load, "deep/down/folder", QUOTA);
	load_boot(&load);
	assert_true(folder_is_locked(load.options.path));
	assert_null(folder_open(&load.options, &err));
	assert_int_equal(err.code, -EBUSY);
	load_stop(&load);
	assert_false(folder_is_locked(load.options.path));
}

TEST(a_tiny_quota_and_a_path_that_is_a_file_are_refused)
{
	struct error err;

	put_text("file", "");
	assert_null(folder_open(&(struct folder_options){ "x", .quota_bytes = QUOTA - 1 }, &err));
	assert_int_equal(err.code, -EINVAL);
	assert_null(folder_open(&(struct folder_options){ .path = "file" }, &err));
	assert_int_equal(err.code, -ENOTDIR);
}

TEST(boots_are_numbered_and_a_restart_keeps_its_number)
{
	static const u32 ids[] = { 7, 3, 3, 5 }, numbers[] = { 1, 2, 2, 3 };

	load_init(&load, "folder", QUOTA);
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		load.boots = ids[i];
		start();
		assert_int_equal(folder_boot_number(load.folder), numbers[i]);
		load_stop(&load);
	}
}

TEST(a_folder_that_is_mounted_late_still_numbers_the_boot)
{
	load_init(&load, "folder", QUOTA);
	for (int i = 0; i < 3; i++) {
		start();
		load_stop(&load);
	}
	assert_int_equal(rename("folder", "unmounted"), 0);
	start();
	assert_int_equal(folder_boot_number(load.folder), 1);
	assert_int_equal(rename("folder", "covered") || rename("unmounted", "folder"), 0);
	load_run(&load, 1);
	assert_int_equal(folder_boot_number(load.folder), 4);
	load_stop(&load);
}

TEST(there_is_one_sync_for_each_flush)
{
	u64 syncs;

	load_init(&load, "folder", 64 << 20);
	load.options.flush_ns = 600 * NS_PER_S;
	load_boot(&load);
	load_set_clock(&load);
	load_run(&load, 10);
	syncs = folder_health(load.folder)->syncs;
	load_run(&load, 49);
	assert_int_equal(folder_health(load.folder)->syncs - syncs, 4);
	assert_int_equal(load_read("folder")->windows, 50);
	load_stop(&load);
	load_check(&load, "folder");
}

TEST(an_idle_minute_takes_under_200_bytes)
{
	load_init(&load, "folder", 64 << 20);
	load.rows = 0;
	start();
	load_run(&load, 599);
	assert_in_range(folder_health(load.folder)->written_bytes, 600, 600 * 200);
	load_stop(&load);
}

static void keep_copy(void *context, const char *path)
{
	bytes file = get_file(path);

	assert_int_equal(access(test_printf("kept/%s", path), F_OK), -1);
	put_file(test_printf("kept/%s", path), file.at, file.len);
}

TEST(each_finished_file_is_told_of_once_and_never_changes)
{
	load_init(&load, "folder", QUOTA);
	load.options.finished = keep_copy;
	start();
	load_mark(&load, "m", 3);
	load_run(&load, 900);
	load_stop(&load);
	assert_true(folder_count("folder", ".hours") > 0);
	for (u32 i = folder_count("folder", ""); i--;) {
		bytes now = get_file(nth_file(i)),
		      then = get_file(test_printf("kept/%s", nth_file(i)));

		assert_int_equal(now.len, then.len);
		assert_memory_equal(now.at, then.at, now.len);
	}
	assert_int_equal(load_check(&load, "kept")->windows, 901);
}

TEST(the_file_that_a_collector_was_cut_off_in_is_told_of_by_the_next)
{
	start_small();
	folder_copy("folder", "cut");
	load_stop(&load);
	load.options.path = "cut";
	load.options.finished = keep_copy;
	start();
	assert_int_equal(folder_count("kept/cut", ".minutes"), 1);
	load_stop(&load);
}

TEST(marked_slices_count_only_until_their_minute_is_stored)
{
	start_small();
	load_mark(&load, "first", 5);
	load_mark(&load, "second", 8);
	assert_int_equal(load_read("folder")->marked_windows, 8);
	load_run(&load, 1);
	load_check(&load, "folder");
	assert_int_equal(count_marked(NULL), 5 + 8);
	assert_int_equal(count_marked("first"), 5);
	assert_int_equal(count_marked("second"), 8);
	assert_int_equal(count_marked("third"), 0);
	load_stop(&load);
}

TEST(endless_reboots_stay_bounded_and_a_marked_span_outlives_its_day)
{
	u64 deleted = 0;

	start_small();
	load_mark(&load, "old", 20);
	while (deleted < 5) {
		deleted += folder_health(load.folder)->deleted_files;
		load_stop(&load);
		start();
		assert_true(folder_disk_bytes("folder") <= QUOTA);
	}
	assert_int_equal(folder_boot_number(load.folder), load.boots);
	load_stop(&load);
	assert_true(load.boots > 300);
	assert_true(folder_count("folder", ".minutes") >= 5);
	assert_int_equal(load_read("folder")->marked_windows, 20);
}

TEST(marked_spans_go_too_when_nothing_else_is_left)
{
	start_small();
	for (int i = 0; i < 80; i++) {
		load_mark(&load, test_printf("%d", i), 60);
		load_run(&load, 1);
		assert_true(folder_disk_bytes("folder") <= QUOTA);
	}
	assert_int_equal(folder_health(load.folder)->trouble.code, 0);
	load_stop(&load);
	assert_int_equal(count_marked("0"), 0);
	assert_int_equal(count_marked("79"), 60);
}

TEST(automatic_marks_push_out_neither_a_manual_one_nor_history)
{
	start_small();
	load_mark(&load, "manual", 60);
	load.marks_are_automatic = true;
	for (int i = 0; i < 200; i++) {
		load_mark(&load, test_printf("%d", i), 60);
		load_run(&load, 1);
		assert_true(folder_disk_bytes("folder") <= QUOTA);
	}
	assert_int_equal(folder_health(load.folder)->trouble.code, 0);
	load_stop(&load);
	load_check(&load, "folder");
	assert_int_equal(count_marked("manual"), 60);
	assert_int_equal(count_marked("0"), 0);
	assert_int_equal(count_marked("199"), 60);
}

TEST(in_a_folder_full_of_manual_marks_automatic_ones_replace_only_each_other)
{
	u32 nr_manual;

	start_small();
	for (int i = 0; i < 80; i++)
		load_mark(&load, test_printf("manual %d", i), 60);
	nr_manual = folder_count("folder", ".mark");
	load.marks_are_automatic = true;
	for (int i = 0; i < 20; i++)
		load_mark(&load, test_printf("%d", i), 60);
	assert_true(folder_disk_bytes("folder") <= QUOTA);
	assert_int_equal(folder_count("folder", ".mark") - folder_count("folder", ".auto.mark"),
			 nr_manual);
	load_stop(&load);
}

/* Its slices have a sample each, in a stack that no other has. */
static int add_earlier_mark(u32 boot_number, u32 nr_slices)
{
	struct window *slices = mem_zalloc(nr_slices, sizeof(*slices));
	struct recording recording;
	struct dict_copier same;
	struct error err;
	int ret;

	recording_start(&recording, 77);
	dict_copier_init(&same, &recording.dict, &recording.dict);
	recording.window.origin = dict_add_property(&recording.dict, ID_NONE, "mark", "reset");
	for (u32 i = 0; i < nr_slices; i++) {
		recording_add(&recording,
			      i + 1 < nr_slices ? test_printf("%llx", random_u64()) : "last", 1);
		window_copy(&slices[i], &recording.window, &same);
		window_advance(&recording.window);
	}
	ret = folder_add_earlier_mark(load.folder,
				      &(struct earlier_mark){ "gone", boot_number, NULL,
							      &recording.dict, slices, nr_slices },
				      &err);
	for (u32 i = 0; i < nr_slices; i++)
		window_free(&slices[i]);
	free(slices);
	recording_finish(&recording, "unused");
	return ret;
}

TEST(an_earlier_boot_that_stored_nothing_gets_a_number_before_this_ones)
{
	start_small();
	load_stop(&load);
	load_boot(&load);
	assert_int_equal(folder_number_earlier_boot(load.folder, "gone"), 2);
	assert_int_equal(add_earlier_mark(2, 10), 0);
	assert_int_equal(count_marked("reset"), 10);
	assert_int_equal(folder_number_earlier_boot(load.folder, "gone"), 2);
	assert_int_equal(folder_boot_number(load.folder), 3);
	load_stop(&load);
}

static void note_rows(void *rows, const struct dict *dict, const struct window *window)
{
	*(const char **)rows = describe_rows(dict, window);
}

TEST(an_earlier_boots_mark_that_is_too_large_keeps_its_end)
{
	const char *rows;

	start_small();
	assert_int_equal(add_earlier_mark(0, 10000), 0);
	assert_in_range(count_marked("reset"), 2000, 9000);
	assert_true(folder_disk_bytes("folder") <= QUOTA / 4 + (16 << 10));
	visit_windows("folder", true, note_rows, &rows);
	assert_string_equal(rows, "app last 1\n");
	load_stop(&load);
}

TEST(merging_never_crosses_firmware_versions)
{
	struct reading reading;

	load_init(&load, "folder", QUOTA);
	load.rows = 0;
	start();
	load_run(&load, 9);
	load.firmware = "two";
	while (!folder_count("folder", ".hours"))
		load_run(&load, 1);
	load_stop(&load);
	reading = read_recordings(nth_file(0));
	assert_true(reading.nr_windows >= 2);
	assert_contains(reading.windows[reading.nr_windows - 1], "two");
	assert_contains(reading.dates, test_printf(" %llu\n", (20000ULL * 86400 + 600) * NS_PER_S));
}

TEST(a_file_with_an_unknown_block_is_left_alone)
{
	struct block_packer *packer = block_packer_new();
	bytes file = {}, payload = {}, old;
	struct error err;
	const char *path;

	start_small();
	load_run(&load, 200);
	path = nth_file(2);
	old = get_file(path);
	put_raw(&file, old.at, old.len);
	put_string(&payload, "from the future");
	assert_int_equal(block_pack(packer, &file, 99, 0, &payload, &err), 0);
	put_file(path, file.at, file.len);

	load_run(&load, 1500);
	load_stop(&load);
	assert_int_equal(get_file(path).len, file.len);
	assert_true(load_check(&load, "folder")->minutes[0] < 1000);
	block_packer_free(packer);
	vec_free(&payload);
	vec_free(&file);
}

TEST(damage_costs_the_same_before_and_after_merging)
{
	struct day_book before;
	bytes file;

	start_small();
	load_run(&load, 99);
	file = get_file(nth_file(1));
	memset(file.at + file.len / 2, 0, 100);
	put_file(nth_file(1), file.at, file.len);
	before = load_read("folder")->all;
	assert_in_range(before.slices, 98 * LOAD_SLICES, 100 * LOAD_SLICES);

	memset(load.days, 0, sizeof(load.days));
	load_run(&load, 1000);
	load_stop(&load);
	assert_null(strstr(nth_file(1), ".minutes"));
	assert_int_equal(load_read("folder")->all.count, before.count + load.days[0].count);
}

TEST(collection_goes_on_when_the_folder_is_taken_away)
{
	start_small();
	assert_int_equal(rename("folder", "moved"), 0);
	load_run(&load, 2);
	assert_true(folder_is_locked("folder"));
	load_stop(&load);
	assert_int_equal(load_read("folder")->days[0].slices, 2 * LOAD_SLICES);
	assert_int_equal(load_read("folder")->damaged_samples, 0);
}

static void assert_unharmed_by(void (*intrude)(void))
{
	start_small();
	load_run(&load, 59);
	intrude();
	load_run(&load, 30);
	assert_int_equal(folder_health(load.folder)->trouble.code, 0);
	load_stop(&load);
	assert_int_equal(load_check(&load, "folder")->minutes[0], 90);
}

static void dump_core(void)
{
	put_file("folder/core", until_test_ends(mem_zalloc(2 * QUOTA, 1)), 2 * QUOTA);
	put_file("folder/tables/core", until_test_ends(mem_zalloc(2 * QUOTA, 1)), 2 * QUOTA);
}

TEST(large_foreign_files_cost_neither_history_nor_new_windows)
{
	assert_unharmed_by(dump_core);
}

static void leave_many_names(void)
{
	for (int i = 0; i < 2000; i++)
		put_text(test_printf("folder/.%0240d", i), "");
}

TEST(nor_do_foreign_names_that_swell_the_directory)
{
	assert_unharmed_by(leave_many_names);
}

/* The log takes whatever is free, an eighth at a time. Returns how many minutes are left. */
static u32 run_beside_a_log(u32 minutes_before)
{
	disk_bytes = 16 << 20;
	others_bytes = 0;
	load_init(&load, "folder", 4 << 20);
	start();
	load_run(&load, minutes_before - 1);
	for (int i = 0; i < 100; i++) {
		others_bytes += (disk_bytes - others_bytes - folder_disk_bytes("folder")) / 8;
		load_run(&load, 1);
	}
	assert_int_equal(folder_health(load.folder)->trouble.code, -ENOSPC);
	disk_bytes = 0;
	load_stop(&load);
	return load_check(&load, "folder")->minutes[0];
}

TEST(a_log_that_fills_the_disk_gets_nothing_from_a_small_folder)
{
	assert_int_equal(run_beside_a_log(60), 160);
}

TEST(a_log_that_fills_the_disk_gets_one_merge_at_most_from_a_large_folder)
{
	run_beside_a_log(1300);
	assert_in_range(folder_count("folder", ".hours"), 0, 1);
	assert_int_equal(folder_count("folder", ".days"), 0);
}

TEST(a_disk_with_less_room_than_the_quota_still_takes_new_windows)
{
	disk_bytes = 16 << 20;
	others_bytes = disk_bytes - disk_bytes / 20 - (1 << 20);
	load_init(&load, "folder", 4 << 20);
	start();
	load_run(&load, 15000);
	assert_int_equal(folder_health(load.folder)->dropped_windows, 0);
	disk_bytes = 0;
	load_stop(&load);
	assert_int_equal(load_check(&load, "folder")->minutes[0], 0);
}

TEST(a_quiet_board_s_many_files_are_joined_and_lose_no_stack)
{
	load_init(&load, "folder", 64 << 20);
	load.options.flush_ns = 3600 * NS_PER_S;
	load.rows = 2;
	start();
	load_run(&load, 1200 * 60);
	load_stop(&load);
	assert_true(folder_count("folder", ".hours") > 0);
	assert_int_equal(load_check(&load, "folder")->thinned_samples, 0);
}

TEST(a_huge_window_is_thinned_and_a_small_memory_only_costs_bytes)
{
	load_init(&load, "folder", QUOTA);
	load.options.memory_bytes = 64 << 10;
	load.rows = 4000;
	start();
	load_run(&load, 70);
	load_stop(&load);
	assert_true(folder_disk_bytes("folder") <= QUOTA);
	assert_true(load_check(&load, "folder")->thinned_samples > 0);
}

TEST(a_reader_keeps_the_files_that_are_merged_away_under_it)
{
	const char *path = "folder";
	struct reader *reader;
	struct window window;
	struct error err;
	struct dict dict;
	u32 count = 0;

	start_small();
	load_run(&load, 99);
	dict_init(&dict);
	window_init(&window);
	reader = reader_open(&(name_vec){ &path, 1, 1 }, &(struct reader_options){}, &dict, NULL,
			     &err);
	while (!folder_count("folder", ".hours"))
		load_run(&load, 1);
	while (reader_next(reader, &window, &err) > 0)
		count++;
	assert_int_equal(count, 100);
	reader_close(reader);
	window_free(&window);
	dict_free(&dict);
	load_stop(&load);
}

TEST(a_survey_says_what_is_held)
{
	struct folder_survey survey;
	struct error err;

	start_small();
	load_mark(&load, "m", 3);
	load_run(&load, 9);
	load_stop(&load);
	start();
	load_run(&load, 1);
	assert_int_equal(folder_survey("folder", &survey, &err), 0);
	assert_int_equal(survey.nr_boots, 2);
	assert_int_equal(survey.nr_marks, 1);
	assert_int_equal(survey.nr_windows, 12);
	assert_int_equal(survey.held_ns, 720 * NS_PER_S);
	assert_int_equal(survey.last.date_ns - survey.first.date_ns, 720 * NS_PER_S);
	assert_int_equal(survey.recorded_samples, load.days[0].samples);
	assert_int_equal(survey.lost_samples, load.days[0].lost);
	assert_true(survey.used_bytes >= folder_disk_bytes("folder"));
	load_stop(&load);
}
