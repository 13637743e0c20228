// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "board/polled_files.h"
#include "support/files.h"
#include "support/test.h"

TEST(each_read_gets_the_whole_of_the_present_text)
{
	struct polled_files files = { .root = "." };
	const char *long_text = test_printf("%20000s", "2");

	put_text("proc/stat", "1\n");
	assert_text(polled_file_read(&files, POLLED_STAT), "1");
	update_text("proc/stat", long_text);
	assert_text(polled_file_read(&files, POLLED_STAT), long_text);
	update_text("proc/stat", "3\n");
	assert_text(polled_file_read(&files, POLLED_STAT), "3");
	polled_files_close(&files);
}

TEST(a_file_that_comes_late_is_found)
{
	struct polled_files files = { .root = "." };

	assert_null(polled_file_read(&files, POLLED_MEMINFO));
	put_text("proc/meminfo", "here");
	for (int i = 1; i < POLLED_RETRY_READS; i++)
		polled_file_read(&files, POLLED_MEMINFO);
	assert_text(polled_file_read(&files, POLLED_MEMINFO), "here");
	polled_files_close(&files);
}

TEST(the_kernel_writes_its_file_anew_for_each_read)
{
	struct polled_files files = { .root = "" };
	const char *before = test_printf("%s", polled_file_read(&files, POLLED_STAT));

	/* That counts as a context switch. */
	usleep(20000);
	assert_string_not_equal(polled_file_read(&files, POLLED_STAT), before);
	polled_files_close(&files);
}
