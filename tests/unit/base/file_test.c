// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "support/files.h"
#include "support/test.h"

TEST(text_loses_only_its_trailing_white_space)
{
	put_text("a/1", test_printf("%9000s \n\n", "x"));
	assert_string_equal(until_test_ends(file_text("a/%d", 1)), test_printf("%9000s", "x"));
	assert_null(file_text("a/2"));
}

TEST(a_fifo_is_refused_without_waiting)
{
	assert_int_equal(mkfifo("fifo", 0600), 0);
	assert_int_equal(file_open_regular("fifo"), -1);
	assert_int_equal(errno, EINVAL);
}

static void point(const char *target)
{
	if (symlink(target, "next") || rename("next", "link"))
		_exit(1);
}

static void alternate(void)
{
	while (getppid() != 1) {
		point("fifo");
		point("file");
	}
	_exit(0);
}

TEST(a_link_that_keeps_changing_never_leads_to_a_fifo)
{
	int opened = 0, wrong = 0;
	struct stat status;
	pid_t child;

	put_text("file", "");
	assert_int_equal(mkfifo("fifo", 0600), 0);
	point("file");
	child = fork();
	assert_true(child >= 0);
	if (!child)
		alternate();
	for (int i = 0; i < 5000 || !opened; i++) {
		int fd = file_open_regular("link");

		if (fd < 0)
			continue;
		opened++;
		wrong += fstat(fd, &status) || !S_ISREG(status.st_mode);
		close(fd);
	}
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	assert_int_equal(wrong, 0);
}

/* A lease tells its holder of every open, and makes an ordinary one wait for 45 seconds. */
TEST(another_inode_is_never_opened_and_a_lease_is_not_waited_for)
{
	struct stat status;
	int holder;

	put_text("file", "");
	holder = open("file", O_RDWR | O_CLOEXEC);
	assert_int_equal(fstat(holder, &status), 0);
	signal(SIGIO, SIG_IGN);
	if (fcntl(holder, F_SETLEASE, F_WRLCK)) {
		close(holder);
		skip();
	}
	assert_int_equal(file_open_inode("file", status.st_ino + 1), -1);
	assert_int_equal(errno, ESTALE);
	assert_int_equal(fcntl(holder, F_GETLEASE), F_WRLCK);
	assert_int_equal(file_open_inode("file", status.st_ino), -1);
	assert_int_equal(errno, EWOULDBLOCK);
	close(holder);
}

TEST(a_listing_is_sorted_and_leaves_out_hidden_names)
{
	string_vec names = {};

	put_text("b", "");
	put_text(".hidden", "");
	put_text("a", "");
	assert_true(file_list(".", &names));
	assert_int_equal(names.len, 2);
	assert_string_equal(names.at[0], "a");
	string_vec_free(&names);
}
