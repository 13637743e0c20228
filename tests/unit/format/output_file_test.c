// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "format/output_file.h"
#include "support/files.h"
#include "support/test.h"

#define assert_holds(path, text) assert_string_equal((char *)get_file(path).at, text)

static struct output *start(const char *path, const char *text)
{
	struct error err;
	struct output *output = output_open(path, &err);

	assert_non_null(output);
	assert_int_equal(output_write(output, text, strlen(text), true, &err), 0);
	return output;
}

static int finish(struct output *output)
{
	struct error err;
	int ret = output_commit(output, &err);

	output_close(output);
	return ret;
}

static size_t count_files(void)
{
	string_vec names = {};
	size_t count;

	file_list(".", &names);
	count = names.len;
	string_vec_free(&names);
	return count;
}

TEST(the_previous_recording_is_kept_as_old)
{
	put_text("a.old", "first");
	put_text("a", "second");
	assert_int_equal(finish(start("a", "third")), 0);
	assert_holds("a", "third");
	assert_holds("a.old", "second");
	assert_int_equal(count_files(), 2);
}

TEST(runs_that_overlap_keep_their_recordings_whichever_ends_first)
{
	struct output *runs[3];
	struct error err;

	put_text("a", "before");
	put_text("a.1", "earlier");
	runs[0] = start("a", "first");
	runs[1] = start("a", "second");
	assert_int_equal(output_commit(runs[0], &err), 0);
	assert_null(output_other_name(runs[0]));
	runs[2] = start("a", "third");
	output_close(runs[0]);
	assert_int_equal(output_commit(runs[1], &err), 0);
	assert_holds(output_other_name(runs[1]), "second");
	output_close(runs[1]);
	assert_int_equal(finish(runs[2]), 0);

	assert_holds("a.old", "before");
	assert_holds("a", "first");
	assert_holds("a.1", "earlier");
	assert_holds("a.2", "second");
	assert_holds("a.3", "third");
	assert_int_equal(count_files(), 5);
}

TEST(a_recording_that_came_and_ended_during_a_run_is_not_its_previous_one)
{
	struct output *slow = start("a", "slow");

	assert_int_equal(finish(start("a", "quick")), 0);
	assert_int_equal(finish(slow), 0);
	assert_holds("a", "quick");
	assert_holds("a.1", "slow");
}

TEST(only_its_owner_can_read_a_recording)
{
	struct stat status;

	umask(0);
	assert_int_equal(finish(start("a", "new")), 0);
	assert_int_equal(stat("a", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(a_run_that_fails_to_start_replaces_nothing)
{
	put_text("a", "precious");
	output_close(start("a", "new"));
	assert_holds("a", "precious");
	assert_int_equal(count_files(), 1);
}

TEST(a_recording_that_cannot_be_kept_is_not_replaced)
{
	put_text("a", "precious");
	put_text("a.old/file", "");
	assert_int_equal(finish(start("a", "new")), -EISDIR);
	assert_holds("a", "precious");
	assert_int_equal(count_files(), 2);
}

TEST(the_previous_recording_keeps_its_name_if_the_new_one_cannot_take_it)
{
	struct output *output;
	glob_t found;

	put_text("a", "precious");
	output = start("a", "new");
	assert_int_equal(glob("a.*", 0, NULL, &found), 0);
	unlink(found.gl_pathv[0]);
	globfree(&found);
	assert_int_equal(finish(output), -ENOENT);
	assert_holds("a", "precious");
}

TEST(a_link_goes_on_pointing_at_the_newest_recording)
{
	put_text("disk/a", "first");
	assert_int_equal(symlink("disk/a", "link"), 0);
	assert_int_equal(finish(start("link", "second")), 0);
	assert_holds("disk/a", "second");
	assert_holds("disk/a.old", "first");
	assert_holds("link", "second");
}

TEST(a_place_that_cannot_be_written_is_refused_at_once)
{
	static const char *const paths[] = { "absent/a", ".", "" };
	struct error err;

	array_for_each(path, paths) {
		assert_null(output_open(*path, &err));
		assert_contains(err.next_step, "-o");
	}
}

TEST(a_pipe_is_written_in_place_until_its_reader_ends)
{
	struct output *output;
	struct error err;
	char got[4];
	int ends[2];

	signal(SIGPIPE, SIG_IGN);
	assert_int_equal(pipe(ends), 0);
	output = start(test_printf("/proc/self/fd/%d", ends[1]), "new");
	assert_int_equal(read(ends[0], got, sizeof(got)), 3);
	close(ends[0]);
	close(ends[1]);
	assert_int_equal(output_write(output, "x", 1, true, &err), -EPIPE);
	assert_contains(err.next_step, "has ended");
	assert_int_equal(finish(output), 0);
}
