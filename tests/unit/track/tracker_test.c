// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "support/test.h"
#include "support/tracking.h"

#define SHELL 10

static struct tracker *with_shell(void)
{
	struct tracker *tracker = tracker_new();

	tracker_exec(tracker, 0, SHELL, "sh");
	map_page(tracker, 0, SHELL, 0x1000, "/bin/sh");
	return tracker;
}

TEST(a_child_runs_its_parents_program_until_it_execs)
{
	struct tracker *tracker = with_shell();

	tracker_fork(tracker, 100, 11, 11, SHELL, SHELL);
	map_page(tracker, 150, SHELL, 0x5000, "/lib/later");
	tracker_exec(tracker, 200, 11, "ls");
	map_page(tracker, 210, 11, 0x1000, "/bin/ls");

	assert_null(thread_at(tracker, 99, 11, 11));
	assert_text(thread_at(tracker, 199, 11, 11), "sh/sh");
	assert_text(thread_at(tracker, 200, 11, 11), "ls/ls");
	assert_text(path_at(tracker, 199, 11, 0x1000), "/bin/sh");
	assert_null(path_at(tracker, 199, 11, 0x5000));
	assert_null(path_at(tracker, 209, 11, 0x1000));
	assert_text(path_at(tracker, 210, 11, 0x1fff), "/bin/ls");
	assert_null(path_at(tracker, 210, 11, 0x2000));
	tracker_free(tracker);
}

TEST(a_thread_has_its_own_name_and_outlives_the_main_one)
{
	struct tracker *tracker = with_shell();

	tracker_fork(tracker, 100, SHELL, 11, SHELL, SHELL);
	tracker_rename(tracker, 200, SHELL, 11, "worker");
	assert_text(thread_at(tracker, 199, SHELL, 11), "sh/sh");
	tracker_exit(tracker, 300, SHELL);
	tracker_forget(tracker, 60 * NS_PER_S);
	tracker_forget(tracker, 61 * NS_PER_S);
	assert_text(thread_at(tracker, 61 * NS_PER_S, SHELL, 11), "sh/worker");
	assert_text(path_at(tracker, 61 * NS_PER_S, SHELL, 0x1000), "/bin/sh");
	tracker_free(tracker);
}

TEST(a_thread_is_still_known_while_it_finishes_exiting)
{
	struct tracker *tracker = with_shell();

	tracker_exit(tracker, 10 * NS_PER_S, SHELL);
	tracker_forget(tracker, 11 * NS_PER_S);
	assert_text(thread_at(tracker, 11 * NS_PER_S, SHELL, SHELL), "sh/sh");
	tracker_forget(tracker, 13 * NS_PER_S);
	assert_int_equal(tracker_size(tracker), 0);
	tracker_free(tracker);
}

TEST(after_lost_news_nothing_is_known_until_it_is_told_again)
{
	struct tracker *tracker = with_shell();

	tracker_doubt(tracker, 100);
	tracker_exec(tracker, 200, SHELL, "new");
	assert_text(path_at(tracker, 99, SHELL, 0x1000), "/bin/sh");
	assert_null(path_at(tracker, 100, SHELL, 0x1000));
	assert_null(thread_at(tracker, 199, SHELL, SHELL));
	assert_text(thread_at(tracker, 200, SHELL, SHELL), "new/new");
	tracker_free(tracker);
}

TEST(processes_that_come_and_go_leave_nothing_behind)
{
	struct tracker *tracker = with_shell();
	u64 now_ns = 0;

	for (u32 pid = 100; pid < 700; pid += 2) {
		now_ns += NS_PER_S;
		tracker_fork(tracker, now_ns, pid, pid, SHELL, SHELL);
		tracker_fork(tracker, now_ns + 1, pid, pid + 1, pid, pid);
		/* The second thread execs, so there is no news of its exit. */
		tracker_exit(tracker, now_ns + 2, pid);
		tracker_exec(tracker, now_ns + 3, pid, "job");
		tracker_exit(tracker, now_ns + 4, pid);
		tracker_forget(tracker, now_ns);
		/* The shell, and three jobs of three threads and two spaces each. */
		assert_in_range(tracker_size(tracker), 2, 2 + 3 * 5);
	}
	tracker_forget(tracker, now_ns + 3 * NS_PER_S);
	assert_int_equal(tracker_size(tracker), 2);
	tracker_free(tracker);
}

TEST(a_hundred_thousand_processes_take_the_room_of_two_seconds)
{
	const u32 nr_pids = 700;
	struct tracker *tracker = with_shell();

	for (u32 i = 0; i < 100000; i++) {
		u64 time_ns = i * NS_PER_MS;
		u32 pid = 100 + i % nr_pids;

		tracker_fork(tracker, time_ns, pid, pid, SHELL, SHELL);
		tracker_exec(tracker, time_ns, pid, "job");
		map_page(tracker, time_ns, pid, 0x1000, "/bin/job");
		tracker_exit(tracker, time_ns + 1, pid);
		if (i % 1000 != 999)
			continue;
		tracker_forget(tracker, time_ns + NS_PER_MS);
		/* Two seconds' threads, each before and after its exec, and a space for each ID. */
		assert_in_range(tracker_size(tracker), 0, 2 * 2000 + nr_pids + 10);
	}
	tracker_free(tracker);
}

TEST(one_address_is_what_was_there_at_each_time)
{
	static const u64 times[] = { 250, 50, 150, 99, 200, 100, 1 };
	struct tracker *tracker = with_shell();

	map_page(tracker, 100, SHELL, 0x1000, "/lib/two");
	tracker_rename(tracker, 200, SHELL, SHELL, "new");
	array_for_each(time_ns, times) {
		assert_text(path_at(tracker, *time_ns, SHELL, 0x1010),
			    *time_ns < 100 ? "/bin/sh" : "/lib/two");
		assert_text(thread_at(tracker, *time_ns, SHELL, SHELL),
			    *time_ns < 200 ? "sh/sh" : "new/new");
	}
	tracker_free(tracker);
}

TEST(a_thread_id_that_passes_to_another_process_is_known_under_each_in_its_time)
{
	struct tracker *tracker = with_shell();

	tracker_exec(tracker, 0, 20, "other");
	tracker_fork(tracker, 10, SHELL, 30, SHELL, SHELL);
	tracker_exit(tracker, 30, 30);
	tracker_fork(tracker, 40, 20, 30, 20, 20);
	assert_text(thread_at(tracker, 20, SHELL, 30), "sh/sh");
	assert_text(thread_at(tracker, 50, 20, 30), "other/other");
	assert_null(thread_at(tracker, 50, SHELL, 30));
	tracker_free(tracker);
}

/* The paths of up to @room of the shell's mappings, and "..." unless those are all. */
static const char *listed(struct tracker *tracker, u64 time_ns, size_t room)
{
	struct mapping *list[8];
	const char *text = "";
	bool is_complete;
	size_t count = tracker_mappings(tracker, SHELL, time_ns, list, room, &is_complete);

	for (size_t i = 0; i < count; i++)
		text = test_printf("%s%s ", text, list[i]->path);
	return test_printf("%s%s", text, is_complete ? "" : "...");
}

TEST(a_list_of_mappings_never_lets_a_hidden_one_show)
{
	struct tracker *tracker = with_shell();

	tracker_map(tracker, SHELL, &(struct mapping){ 0x4000, 0x5000, 0, 1, 10, .path = "libc" });
	tracker_map(tracker, SHELL, &(struct mapping){ 0x8000, 0xa000, 0, 2, 20, .path = "old" });
	map_page(tracker, 30, SHELL, 0x9000, "//anon");
	assert_string_equal(listed(tracker, 30, 4), "//anon old libc /bin/sh ");
	assert_string_equal(listed(tracker, 19, 4), "libc /bin/sh ");
	assert_string_equal(listed(tracker, 30, 3), "libc ...");
	assert_string_equal(listed(tracker, 29, 3), "old libc ...");
	tracker_free(tracker);
}

TEST(a_mapping_that_is_covered_is_forgotten)
{
	struct tracker *tracker = with_shell();

	map_page(tracker, 100, SHELL, 0x5000, "/lib/first");
	map_page(tracker, 200, SHELL, 0x5000, "/lib/second");
	tracker_forget(tracker, 150);
	assert_text(path_at(tracker, 150, SHELL, 0x5000), "/lib/first");
	tracker_forget(tracker, 250);
	assert_null(path_at(tracker, 150, SHELL, 0x5000));
	assert_text(path_at(tracker, 250, SHELL, 0x5000), "/lib/second");
	tracker_free(tracker);
}

#define PROCESSES 4
#define PAGES 6
#define STEPS 150

/* The model keeps all that holds after each step, which takes a second. */
struct model_process {
	bool alive;
	const char *name;
	const char *pages[PAGES];
};

/* The tracker's tables have a power of two of buckets, so these collide. */
static u32 pid_of(u32 process)
{
	return SHELL + process * 4096;
}

static void take_step(struct tracker *tracker, struct model_process *all, u32 step)
{
	u32 which = random_below(PROCESSES), pid = pid_of(which), action = random_below(8);
	u32 first = random_below(PAGES), end = first + 1 + random_below(PAGES - first);
	const char *name = test_printf("n%u", step);
	struct model_process *process = &all[which];
	u64 now_ns = step * NS_PER_S;

	if (!process->alive) {
		tracker_fork(tracker, now_ns, pid, pid, SHELL, SHELL);
		*process = all[0];
	} else if (action == 0 && which) {
		tracker_exit(tracker, now_ns, pid);
		process->alive = false;
	} else if (action == 1) {
		tracker_exec(tracker, now_ns, pid, name);
		*process = (struct model_process){ .alive = true, .name = name };
	} else if (action == 2) {
		tracker_rename(tracker, now_ns, pid, pid, name);
		process->name = name;
	} else {
		tracker_map(tracker, pid,
			    &(struct mapping){
				    .start = first, .end = end, .since_ns = now_ns, .path = name });
		while (first < end)
			process->pages[first++] = name;
	}
}

static void check_a_moment(struct tracker *tracker, struct model_process history[][PROCESSES],
			   u32 oldest, u32 newest)
{
	u32 which = random_below(PROCESSES), pid = pid_of(which), page = random_below(PAGES);
	u32 asked = oldest + random_below(newest - oldest + 1);
	const struct mapping *mapping;
	const struct thread *thread;

	if (!history[asked][which].alive)
		return;
	thread = tracker_thread(tracker, pid, pid, asked * NS_PER_S);
	mapping = tracker_mapping(tracker, pid, page, asked * NS_PER_S);
	assert_non_null(thread);
	assert_string_equal(thread->comm, history[asked][which].name);
	assert_text(mapping ? mapping->path : NULL, history[asked][which].pages[page]);
}

TEST(random_histories_with_reused_ids_agree_with_a_model_that_forgets_nothing)
{
	static struct model_process history[STEPS][PROCESSES] = { { { true, "sh", {} } } };

	for (int round = 0; round < 10; round++) {
		struct tracker *tracker = with_shell();
		u32 oldest = 0;

		for (u32 step = 1; step < STEPS; step++) {
			memcpy(history[step], history[step - 1], sizeof(history[0]));
			take_step(tracker, history[step], step);
			if (!random_below(5)) {
				oldest += random_below(step - oldest + 1);
				tracker_forget(tracker, oldest * NS_PER_S);
			}
			for (int i = 0; i < 8; i++)
				check_a_moment(tracker, history, oldest, step);
		}
		tracker_free(tracker);
	}
}

TEST(a_process_that_maps_without_end_keeps_its_first_and_latest_code)
{
	const char *path = test_printf("/%4000s", "");
	const u32 count = 3 * TRACKER_MAX_SPACE_BYTES / 4000, pid = 7;
	struct tracker *tracker = tracker_new();
	u32 known = 0;

	map_page(tracker, 1, pid, 0x1000, "libc");
	map_page(tracker, 1, pid, 0x2000, "unloaded");
	for (u32 i = 0; i < count; i++)
		map_page(tracker, 2, pid, i == 100 ? 0x2000 : 0x10000 + i * 0x1000, path);
	for (u32 i = 0; i < count; i++)
		known += !!path_at(tracker, 3, pid, 0x10000 + i * 0x1000);

	assert_in_range(known, count / 5, count / 3);
	assert_text(path_at(tracker, 3, pid, 0x1000), "libc");
	assert_text(path_at(tracker, 3, pid, 0x10000 + (count - 1) * 0x1000), path);
	/* What took its place is forgotten, which does not bring it back. */
	assert_null(path_at(tracker, 3, pid, 0x2000));
	tracker_free(tracker);
}

TEST(orphans_are_followed_and_a_stranger_with_their_pid_is_not)
{
	struct tracker *tracker = with_shell();

	tracker_fork(tracker, 50, 20, 20, SHELL, SHELL);
	tracker_follow(tracker, 0, SHELL);
	tracker_fork(tracker, 100, 11, 11, SHELL, SHELL);
	tracker_fork(tracker, 200, 12, 12, 11, 11);
	tracker_exit(tracker, 300, 11);
	tracker_exec(tracker, 400, 12, "daemon");
	tracker_fork(tracker, 500, 11, 11, 20, 20);
	tracker_exit(tracker, 600, 11);
	tracker_fork(tracker, 700, 11, 11, 12, 12);

	assert_false(tracker_follows(tracker, 20, 800));
	assert_true(tracker_follows(tracker, 12, 800));
	assert_false(tracker_follows(tracker, 11, 99));
	assert_true(tracker_follows(tracker, 11, 499));
	assert_false(tracker_follows(tracker, 11, 500));
	assert_true(tracker_follows(tracker, 11, 700));
	tracker_free(tracker);
}

TEST(a_thread_that_lives_on_after_the_news_of_its_exit_is_kept)
{
	struct tracker *tracker = with_shell();

	tracker_exit(tracker, 100, SHELL);
	tracker_revive(tracker, SHELL);
	tracker_forget(tracker, 60 * NS_PER_S);
	tracker_forget(tracker, 61 * NS_PER_S);
	assert_text(thread_at(tracker, 61 * NS_PER_S, SHELL, SHELL), "sh/sh");
	assert_text(path_at(tracker, 61 * NS_PER_S, SHELL, 0x1000), "/bin/sh");
	tracker_free(tracker);
}
