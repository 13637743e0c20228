// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "support/files.h"
#include "support/test.h"
#include "support/tracking.h"
#include "track/proc.h"

TEST(a_scan_finds_this_program_and_bridges_a_gap_in_the_news)
{
	const char *program = until_test_ends(realpath("/proc/self/exe", NULL));
	struct tracker *tracker = tracker_new();
	u64 code = (uintptr_t)proc_scan;
	u32 pid = getpid();

	prctl(PR_SET_NAME, "my name");
	proc_scan(tracker, 0);
	assert_text(thread_at(tracker, 0, pid, pid), "my name/my name");
	assert_text(path_at(tracker, 0, pid, code), program);
	assert_null(path_at(tracker, 0, pid, (uintptr_t)tracker));

	proc_scan(tracker, 100);
	assert_text(path_at(tracker, 100, pid, code), program);
	tracker_free(tracker);
}

TEST(a_process_that_changed_its_program_in_a_gap_is_unknown_during_it)
{
	struct tracker *tracker = tracker_new();
	u32 pid = getpid();

	tracker_exec(tracker, 0, pid, "old");
	proc_scan(tracker, 100);
	assert_text(thread_at(tracker, 99, pid, pid), "old/old");
	assert_null(thread_at(tracker, 100, pid, pid));
	assert_non_null(thread_at(tracker, clock_ns(CLOCK_MONOTONIC), pid, pid));
	tracker_free(tracker);
}

TEST(a_child_that_was_forked_in_a_gap_is_followed_like_its_parent)
{
	struct tracker *tracker = tracker_new();
	u32 pid = getpid(), parent = getppid();

	tracker_follow(tracker, 0, parent);
	proc_scan(tracker, 100);
	assert_true(tracker_follows(tracker, parent, U64_MAX));
	assert_true(tracker_follows(tracker, pid, 100));
	tracker_free(tracker);

	tracker = tracker_new();
	tracker_exec(tracker, 0, pid, "elder");
	tracker_follow(tracker, 0, parent);
	proc_scan(tracker, 100);
	assert_false(tracker_follows(tracker, pid, U64_MAX));
	tracker_free(tracker);
}

TEST(a_zombie_is_not_running)
{
	pid_t child = fork();
	siginfo_t info;

	if (!child)
		_exit(0);
	assert_int_equal(waitid(P_PID, child, &info, WEXITED | WNOWAIT), 0);
	assert_false(proc_is_running(child));
	assert_true(proc_is_running(getpid()));
	waitpid(child, NULL, 0);
}

TEST(only_the_first_8_megabytes_of_a_list_of_mappings_are_read)
{
	const size_t page = sysconf(_SC_PAGESIZE), count = 3000;
	u8 *area = mmap(NULL, count * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct tracker *tracker = tracker_new();
	const char *path = "code";
	int fd;

	for (int i = 0; i < 15; i++)
		path = test_printf("%0200d/%s", i, path);
	put_text(path, "x");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	for (u8 *at = area; at < area + count * page; at += page)
		assert_ptr_equal(
			mmap(at, page, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, fd, 0), at);
	proc_scan(tracker, 0);
	munmap(area, count * page);
	close(fd);

	/* Each line has over 3,000 bytes. */
	assert_non_null(path_at(tracker, 1, getpid(), (unsigned long)(area + 2400 * page)));
	assert_null(path_at(tracker, 1, getpid(), (unsigned long)(area + 2800 * page)));
	tracker_free(tracker);
}
