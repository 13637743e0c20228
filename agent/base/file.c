// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define MAX_TEXT_BYTES (1 << 20)
#define TEXT_STEP_BYTES 4096

bool file_read_text(int fd, char_vec *text)
{
	ssize_t got;

	text->len = 0;
	do {
		vec_reserve(text, text->len + TEXT_STEP_BYTES + 1);
		got = read(fd, text->at + text->len, TEXT_STEP_BYTES);
		if (got < 0)
			return false;
		text->len += got;
	} while (got && text->len < MAX_TEXT_BYTES);

	while (text->len && isspace((u8)text->at[text->len - 1]))
		text->len--;
	text->at[text->len] = '\0';
	return true;
}

static PRINTF_LIKE(2, 0) char *text_of(int (*open_path)(const char *path), const char *format,
				       va_list args)
{
	char *path = mem_vprintf(format, args);
	int fd = open_path(path);
	char_vec text = {};

	free(path);
	if (fd < 0)
		return NULL;
	if (!file_read_text(fd, &text))
		vec_free(&text);
	close(fd);
	return text.at ? mem_resize(text.at, text.len + 1, 1) : NULL;
}

char *file_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = text_of(file_open_regular, format, args);
	va_end(args);
	return text;
}

static int open_plainly(const char *path)
{
	return open(path, O_RDONLY | O_CLOEXEC);
}

char *file_kernel_text(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = text_of(open_plainly, format, args);
	va_end(args);
	return text;
}

bool file_list(const char *folder, string_vec *names)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, NULL, alphasort);

	if (count < 0)
		return false;
	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.')
			vec_push(names, mem_strdup(entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
	return true;
}

/* The path may lead elsewhere by now. Only a system without /proc has to take that risk. */
static int reopen(int path_fd, const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
	char link[32];
	int fd;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", path_fd);
	fd = open(link, flags);
	return fd < 0 && errno == ENOENT ? open(path, flags) : fd;
}

int file_open_inode(const char *path, u64 inode)
{
	int path_fd = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;

	if (path_fd < 0)
		return -1;
	if (!fstat(path_fd, &status)) {
		if (!S_ISREG(status.st_mode))
			errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
		else if (inode && status.st_ino != inode)
			errno = ESTALE;
		else
			fd = reopen(path_fd, path);
	}
	close(path_fd);
	return fd;
}

int file_open_regular(const char *path)
{
	return file_open_inode(path, 0);
}

bool file_read_at(int fd, void *buffer, size_t len, u64 offset)
{
	for (size_t done = 0; done < len;) {
		ssize_t got = pread(fd, (char *)buffer + done, len - done, (off_t)(offset + done));

		if (!got)
			errno = ENODATA;
		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

bool file_write(int fd, const void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t put = write(fd, (const char *)data + done, len - done);

		if (put < 0)
			return false;
		done += put;
	}
	return true;
}

void file_make_parents(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		char *folder = mem_strndup(path, slash - path);

		mkdir(folder, 0700);
		free(folder);
	}
}
