// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "base/file.h"
#include "support/test.h"
#include "track/proc.h"

static struct lineage *lineage_at(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid)
{
	return tracker_thread(tracker, pid, tid, time_ns)->lineage;
}

static const char *chain_at(struct tracker *tracker, u64 time_ns, u32 pid, u32 tid)
{
	const struct lineage *lineage = lineage_at(tracker, time_ns, pid, tid);
	const char *text = lineage->is_cut ? "? " : "";

	for (size_t i = lineage->len; i--;)
		text = test_printf("%s%s%s", text, lineage->at[i].name, i ? " " : "");
	return text;
}

static struct tracker *start_with_script(void)
{
	struct tracker *tracker = tracker_new();

	tracker_add_running(tracker, 0, 1, "init", 0, true);
	tracker_add_running(tracker, 0, 2, "job", 1, true);
	return tracker;
}

TEST(a_subshell_counts_as_its_parent_until_it_calls_exec_or_takes_a_name)
{
	struct tracker *tracker = start_with_script();

	tracker_add_running(tracker, 0, 3, "job", 2, false);
	tracker_fork(tracker, 10, 4, 4, 3, 3);
	tracker_exec(tracker, 20, 4, "job");
	tracker_exec(tracker, 30, 4, "sed");
	tracker_rename(tracker, 40, 3, 3, "worker");
	assert_string_equal(chain_at(tracker, 10, 4, 4), "init job");
	assert_string_equal(chain_at(tracker, 20, 4, 4), "init job job");
	assert_string_equal(chain_at(tracker, 30, 4, 4), "init job sed");
	assert_string_equal(chain_at(tracker, 40, 3, 3), "init job worker");
	tracker_free(tracker);
}

TEST(threads_are_no_ancestors_and_an_orphan_keeps_its_own)
{
	struct tracker *tracker = start_with_script();

	tracker_fork(tracker, 10, 2, 3, 2, 2);
	tracker_rename(tracker, 20, 2, 3, "pool");
	tracker_fork(tracker, 30, 4, 4, 2, 3);
	tracker_exec(tracker, 40, 4, "daemon");
	assert_string_equal(chain_at(tracker, 20, 2, 3), "init job");
	tracker_exit(tracker, 50, 2);
	tracker_exit(tracker, 50, 3);
	tracker_forget(tracker, 60 * NS_PER_S);
	assert_string_equal(chain_at(tracker, 60 * NS_PER_S, 4, 4), "init job daemon");
	tracker_free(tracker);
}

TEST(a_chain_that_is_too_long_or_not_known_is_cut)
{
	struct tracker *tracker = start_with_script();
	u32 pid = 2;

	for (; pid <= FIELDPROF_MAX_ANCESTORS + 1; pid++) {
		assert_false(lineage_at(tracker, 100, pid, pid)->is_cut);
		tracker_fork(tracker, 10, pid + 1, pid + 1, pid, pid);
		tracker_exec(tracker, 10, pid + 1, "make");
	}
	assert_true(lineage_at(tracker, 100, pid, pid)->is_cut);
	assert_int_equal(lineage_at(tracker, 100, pid, pid)->len, FIELDPROF_MAX_ANCESTORS + 1);
	tracker_exec(tracker, 10, 900, "stray");
	assert_string_equal(chain_at(tracker, 10, 900, 900), "? stray");
	tracker_free(tracker);
}

/* The tracker takes this process for a subshell of "job", and has read its command line. */
static struct tracker *start_with_command(void)
{
	struct tracker *tracker = start_with_script();
	const struct fieldprof_command *command;

	tracker_unread_commands(tracker);
	tracker_fork(tracker, 10, getpid(), getpid(), 2, 2);
	assert_true(proc_read_commands(tracker));
	command = lineage_at(tracker, 10, 2, 2)->command;
	assert_string_equal(command->text, until_test_ends(file_text("/proc/self/cmdline")));
	return tracker;
}

TEST(a_command_line_is_dropped_if_it_may_be_that_of_a_later_program)
{
	struct tracker *tracker = start_with_command();

	tracker_exec(tracker, 20, getpid(), "sed");
	assert_null(lineage_at(tracker, 10, 2, 2)->command);
	assert_true(proc_read_commands(tracker));
	assert_non_null(lineage_at(tracker, 20, getpid(), getpid())->command);
	tracker_doubt(tracker, 30);
	assert_null(lineage_at(tracker, 20, getpid(), getpid())->command);
	tracker_free(tracker);

	tracker = start_with_command();
	tracker_exit(tracker, 20, getpid());
	assert_null(lineage_at(tracker, 10, 2, 2)->command);
	tracker_free(tracker);

	tracker = start_with_command();
	tracker_exec(tracker, clock_ns(CLOCK_MONOTONIC) + 1, getpid(), "sed");
	assert_non_null(lineage_at(tracker, 10, 2, 2)->command);
	tracker_free(tracker);
}
