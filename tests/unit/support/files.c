// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "support/files.h"
#include "support/test.h"

void put_file(const char *path, const void *data, size_t len)
{
	int fd;

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
		mkdir(test_printf("%.*s", (int)(slash - path), path), 0700);
	/* ext4 would flush a file that is truncated and written again. */
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	assert_true(fd >= 0 && file_write(fd, data, len));
	close(fd);
}

void put_text(const char *path, const char *text)
{
	put_file(path, text, strlen(text));
}

void update_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0) {
		put_text(path, text);
		return;
	}
	assert_true(file_write(fd, text, strlen(text)) && !ftruncate(fd, strlen(text)));
	close(fd);
}

bytes get_file(const char *path)
{
	int fd = file_open_regular(path);
	bytes data = {};

	assert_true(fd >= 0);
	data.len = lseek(fd, 0, SEEK_END);
	data.at = until_test_ends(mem_zalloc(data.len + 1, 1));
	assert_true(file_read_at(fd, data.at, data.len, 0));
	close(fd);
	return data;
}

const char *tests_path(const char *name)
{
	const char *tests = getenv("TESTS");

	assert_non_null(tests);
	return test_printf("%s/%s", tests, name);
}

void heed_permissions(bool heeds)
{
	const u32 overrides = 1 << CAP_DAC_OVERRIDE | 1 << CAP_DAC_READ_SEARCH;
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	assert_int_equal(syscall(SYS_capget, &header, data), 0);
	data[0].effective = data[0].permitted & ~(heeds ? overrides : 0);
	assert_int_equal(syscall(SYS_capset, &header, data), 0);
}
