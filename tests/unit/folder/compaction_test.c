// SPDX-License-Identifier: GPL-2.0
/* Stands in for the calls that change the disk, to stop or fail at each. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "support/load.h"
#include "support/test.h"

#define QUOTA FOLDER_MIN_QUOTA_BYTES

static struct load load;
/* Is told of a call before it is made, and returns an errno for it or 0. */
static int (*watcher)(char call);

static bool refused(char call)
{
	int (*saved)(char) = watcher;
	int code;

	watcher = NULL;
	code = saved ? saved(call) : 0;
	watcher = saved;
	if (code)
		errno = code;
	return code;
}

/* It writes half at a time, so that a cut or a failure may come in the middle of a block. */
ssize_t write(int fd, const void *buf, size_t n)
{
	return refused('w') ? -1 : syscall(SYS_write, fd, buf, watcher && n > 400 ? n / 2 : n);
}

int fdatasync(int fildes)
{
	return -refused('s');
}

int fsync(int fd)
{
	return -refused('D');
}

int renameat(int oldfd, const char *old, int newfd, const char *new)
{
	return refused('R') ? -1 : (int)syscall(SYS_renameat2, oldfd, old, newfd, new, 0);
}

int unlinkat(int fd, const char *name, int flag)
{
	return refused('U') ? -1 : (int)syscall(SYS_unlinkat, fd, name, flag);
}

static void start(void)
{
	watcher = NULL;
	load_init(&load, "folder", QUOTA);
	load.rows = 150;
	load_boot(&load);
	load_run(&load, 1);
	load_set_clock(&load);
}

static void run_until_there_is(const char *ending)
{
	while (!folder_count("folder", ending))
		load_run(&load, 1);
}

static void remove_folder(const char *path)
{
	string_vec names = {};

	assert_true(file_list(path, &names));
	vec_for_each(name, &names)
		assert_int_equal(unlink(test_printf("%s/%s", path, *name)), 0);
	string_vec_free(&names);
	unlink(test_printf("%s/.busy", path));
	assert_int_equal(rmdir(path), 0);
}

static u32 cuts, cuts_with_leftovers;

/* What is on the disk now is what a kill would leave. */
static int cut_while_merging(char call)
{
	struct folder_options options = { .path = "cut", .quota_bytes = QUOTA };
	struct folder *folder;
	struct error err;
	u32 files;

	assert_true(folder_disk_bytes("folder") <= QUOTA);
	if (load.days[0].slices != (u64)load.minute * LOAD_SLICES)
		return 0;
	folder_copy("folder", "cut");
	load_check(&load, "cut");
	files = folder_count("cut", "");

	folder = folder_open(&options, &err);
	assert_non_null(folder);
	cuts++;
	cuts_with_leftovers += folder_count("cut", "") < files;
	while (folder_tidy(folder))
		;
	folder_close(folder);
	load_check(&load, "cut");
	remove_folder("cut");
	return 0;
}

TEST(a_cut_at_any_step_of_a_merge_neither_loses_nor_doubles)
{
	u32 in_hours;

	start();
	watcher = cut_while_merging;
	run_until_there_is(".hours");
	watcher = NULL;
	in_hours = cuts_with_leftovers;
	while (folder_count("folder", ".hours") < 4)
		load_run(&load, 1);
	watcher = cut_while_merging;
	run_until_there_is(".days");
	watcher = NULL;
	print_message("%u cuts, %u with sources left over\n", cuts, cuts_with_leftovers);
	assert_true(in_hours >= 2 && cuts_with_leftovers >= in_hours + 2);
	load_stop(&load);
}

static char calls[4096];

static int note_call(char call)
{
	size_t len = strlen(calls);

	if (len < sizeof(calls) - 1 && (call != 'w' || !len || calls[len - 1] != 'w'))
		calls[len] = call;
	return 0;
}

TEST(a_merge_syncs_its_file_and_then_its_name_before_it_unlinks)
{
	start();
	watcher = note_call;
	run_until_there_is(".hours");
	watcher = NULL;
	assert_contains(calls, "wsRDU");
	assert_ptr_equal(strchr(calls, 'U'), strstr(calls, "wsRDU") + 4);
	load_stop(&load);
}

static int fail_sometimes(char call)
{
	static const int codes[] = { EIO, ENOSPC, EROFS };

	assert_true(folder_disk_bytes("folder") <= QUOTA);
	return random_below(call == 'w' ? 30 : 6) ? 0 : codes[random_below(ARRAY_SIZE(codes))];
}

TEST(calls_that_fail_now_and_then_cost_nothing)
{
	start();
	watcher = fail_sometimes;
	run_until_there_is(".days");
	load_run(&load, 200);
	watcher = NULL;
	load_stop(&load);
	load_check(&load, "folder");
}

static int fail_always(char call)
{
	return EROFS;
}

TEST(a_long_outage_drops_windows_and_owns_up_to_them)
{
	const struct folder_health *health;
	const struct holdings *held;

	start();
	health = folder_health(load.folder);
	watcher = fail_always;
	load_run(&load, 300);
	watcher = NULL;
	assert_int_equal(health->trouble.code, -EROFS);
	assert_in_range(health->dropped_windows, 200, 280);

	load_run(&load, 1);
	assert_int_equal(health->trouble.code, 0);
	held = load_read("folder");
	assert_int_equal(held->dropped_windows, health->dropped_windows);
	assert_int_equal(held->windows + held->dropped_windows, 302);
	assert_int_equal(held->all.samples + held->dropped_samples, load.days[0].samples);
	assert_int_equal(held->damaged_samples, 0);
	load_stop(&load);
}
