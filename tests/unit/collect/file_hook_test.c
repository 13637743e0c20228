// SPDX-License-Identifier: GPL-2.0
#include <sys/wait.h>
#include <unistd.h>

#include "collect/config_syntax.h"
#include "collect/file_hook.h"
#include "support/files.h"
#include "support/test.h"

/* Runs all that waits, with a clock that gains @step_ns at each look. Returns the notes. */
static const char *run_all(struct hook *hook, const char *command, u64 step_ns)
{
	struct warnings notes = {};
	string_vec words = {};
	const char *all = "";

	assert_true(config_split_words(command, &words));
	for (u64 now_ns = 0; hook_tend(hook, &words, now_ns, &notes); now_ns += step_ns)
		usleep(1000);
	hook_finish(hook, &words, &notes);
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	vec_for_each(note, &notes.texts)
		all = test_printf("%s%s\n", all, *note);
	warnings_free(&notes);
	string_vec_free(&words);
	return all;
}

static struct hook hook_with(const char *path)
{
	struct hook hook = {};

	put_text(path, "");
	hook_add(&hook, path, NULL);
	return hook;
}

TEST(the_path_is_one_argument_that_no_shell_sees)
{
	struct hook hook = hook_with("a b;$c");

	hook_add(&hook, "merged away", NULL);
	assert_text(run_all(&hook, "rm", 0), "");
	assert_int_equal(access("a b;$c", F_OK), -1);
}

TEST(a_command_that_fails_or_is_missing_is_noted)
{
	struct hook hook = hook_with("a");

	assert_text(run_all(&hook, "false", 0), "the on-file command failed with status 1\n");
	hook = hook_with("a");
	assert_contains(run_all(&hook, "./missing", 0), "cannot run the on-file command ./missing");
}

TEST(a_command_that_hangs_is_killed)
{
	struct hook hook = hook_with("a");

	assert_text(run_all(&hook, "tail -f", HOOK_MAX_RUN_NS / 4),
		    "the on-file command was ended by signal 9\n");
}

TEST(the_oldest_files_give_way_in_a_full_queue)
{
	struct warnings notes = {};
	struct hook hook = {};

	for (int i = 0; i < HOOK_MAX_WAITING + 2; i++)
		hook_add(&hook, test_printf("%d", i), &notes);
	assert_int_equal(hook.waiting.len, HOOK_MAX_WAITING);
	assert_text(*hook.waiting.at, "2");
	assert_contains(*notes.texts.at, "has missed files");
	string_vec_free(&hook.waiting);
	warnings_free(&notes);
}
