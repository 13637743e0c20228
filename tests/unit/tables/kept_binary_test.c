// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/elf_image.h"
#include "support/files.h"
#include "support/test.h"
#include "tables/kept_binary.h"

#define TEXT "some code"
#define LEN (sizeof(TEXT) - 1)

static void assert_holds_text(const struct kept_binary *file)
{
	char text[LEN + 1] = "";

	assert_true(file_read_at(file->fd, text, LEN, 0));
	assert_string_equal(text, TEXT);
	assert_true(kept_binary_is_unchanged(file));
}

/* With an old date, since a clock's tick may be longer than the test. */
static int aged(int fd)
{
	assert_int_equal(futimens(fd, (struct timespec[]){ { .tv_sec = 1 }, { .tv_sec = 1 } }), 0);
	return fd;
}

TEST(a_file_that_is_deleted_keeps_its_bytes)
{
	struct kept_binary file;

	put_text("code", TEXT);
	kept_binary_init(&file, file_open_regular("code"));
	assert_int_equal(unlink("code"), 0);
	kept_binary_settle(&file, LEN);
	assert_true(file.is_lasting);
	assert_holds_text(&file);
	kept_binary_close(&file);
	assert_int_equal(file.fd, -1);
}

TEST(a_write_is_noticed_by_the_date_or_by_the_size)
{
	struct kept_binary file;

	kept_binary_init(&file, aged(image_fd(TEXT, LEN)));
	assert_int_equal(pwrite(file.fd, "x", 1, 0), 1);
	assert_false(kept_binary_is_unchanged(&file));
	assert_int_equal(pwrite(file.fd, "x", 1, LEN), 1);
	aged(file.fd);
	assert_false(kept_binary_is_unchanged(&file));
	kept_binary_close(&file);
}

/* A file in memory is on a mount of its own. */
TEST(a_file_of_another_mount_is_copied_and_let_go)
{
	int original = image_fd(TEXT, LEN), given = dup(original);
	struct kept_binary file;

	kept_binary_init(&file, given);
	kept_binary_settle(&file, LEN);
	assert_int_equal(fcntl(given, F_GETFD), -1);
	assert_int_equal(file.copied_bytes, LEN);
	assert_int_equal(pwrite(original, "x", 1, 0), 1);
	kept_binary_settle(&file, 0);
	assert_holds_text(&file);
	kept_binary_close(&file);
	close(original);
}

TEST(a_file_of_another_mount_is_dropped_if_it_is_too_large_or_was_rewritten)
{
	for (int is_rewritten = 0; is_rewritten < 2; is_rewritten++) {
		int given = aged(image_fd(TEXT, LEN));
		struct kept_binary file;

		kept_binary_init(&file, given);
		if (is_rewritten)
			assert_int_equal(pwrite(given, "x", 1, 0), 1);
		kept_binary_settle(&file, is_rewritten ? LEN : LEN - 1);
		assert_int_equal(fcntl(given, F_GETFD), -1);
		assert_int_equal(file.fd, -1);
		assert_int_equal(file.copied_bytes, 0);
		assert_false(file.is_lasting);
	}
}

TEST(a_file_of_the_root_mount_takes_no_memory)
{
	int given = file_open_regular("/bin/sh");
	struct stat root, status;
	struct kept_binary file;

	if (given < 0 || stat("/", &root) || fstat(given, &status) || root.st_dev != status.st_dev)
		skip();
	kept_binary_init(&file, given);
	kept_binary_settle(&file, 0);
	assert_int_equal(file.fd, given);
	assert_int_equal(file.copied_bytes, 0);
	kept_binary_close(&file);
}
