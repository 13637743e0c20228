// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "support/files.h"
#include "support/test.h"
#include "track/jit.h"

#define LINE "1000 10 made\n"
#define NOBODY 65534

static const char *own_map(void)
{
	return test_printf("/tmp/perf-%d.map", getpid());
}

/* Removes the map. */
static const char *name_from_map(void)
{
	struct jit *jit = jit_new();
	const char *name = test_printf("%s", jit_find(jit, getpid(), 0, 0x1000) ?: "none");

	jit_free(jit);
	assert_int_equal(unlink(own_map()), 0);
	return name;
}

TEST(a_map_names_the_code_of_its_process)
{
	put_text(own_map(), LINE);
	assert_string_equal(name_from_map(), "made");
}

TEST(a_link_or_a_fifo_is_no_map)
{
	put_text("real", LINE);
	assert_int_equal(symlink(until_test_ends(realpath("real", NULL)), own_map()), 0);
	assert_string_equal(name_from_map(), "none");
	assert_int_equal(mkfifo(own_map(), 0600), 0);
	assert_string_equal(name_from_map(), "none");
}

TEST(a_map_that_is_older_than_the_process_is_anothers)
{
	struct timeval then[2];

	gettimeofday(then, NULL);
	then[0].tv_sec -= 3600;
	then[1] = then[0];
	put_text(own_map(), LINE);
	assert_int_equal(utimes(own_map(), then), 0);
	assert_string_equal(name_from_map(), "none");
}

TEST(another_users_file_is_no_map)
{
	if (geteuid())
		skip();
	put_text(own_map(), LINE);
	assert_int_equal(chown(own_map(), NOBODY, NOBODY), 0);
	assert_string_equal(name_from_map(), "none");
}

TEST(a_map_is_followed_as_it_appears_shrinks_and_goes)
{
	struct jit *jit = jit_new();

	assert_null(jit_find(jit, getpid(), 0, 0x1000));
	put_text(own_map(), LINE "2000 10 more\n");
	usleep(150000);
	assert_true(jit_refresh(jit));
	assert_false(jit_refresh(jit));
	assert_text(jit_find(jit, getpid(), 0, 0x2000), "more");

	assert_int_equal(truncate(own_map(), strlen(LINE)), 0);
	assert_int_equal(unlink(own_map()), 0);
	assert_true(jit_refresh(jit));
	assert_null(jit_find(jit, getpid(), 0, 0x2000));
	assert_text(jit_find(jit, getpid(), 0, 0x1000), "made");
	jit_free(jit);
}
