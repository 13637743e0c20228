// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "format/output_file.h"

/* The lesser of these stays free. */
#define RESERVE_BYTES (1ULL << 20)
#define RESERVE_SHARE 20
/* Not every C library has renameat2() and its flags. */
#define NO_REPLACE 1

struct output {
	int fd;
	bool is_file;
	char *path;
	char *temporary;
	bool gave_way;

	/* The finished recording that had the name when this run began. Only that may be replaced. */
	bool has_previous;
	struct stat previous;
	int previous_fd; /* holds its lock, or is -1 */
};

/* A run holds this lock on its file. A file system without locks leaves every file free. */
static bool lock(int fd)
{
	return !flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
}

static void find_previous(struct output *output)
{
	int fd = output->previous_fd = file_open_regular(output->path);

	output->has_previous = fd < 0 ? !lstat(output->path, &output->previous) :
					lock(fd) && !fstat(fd, &output->previous);
}

static void release_previous(struct output *output)
{
	if (output->previous_fd >= 0)
		close(output->previous_fd);
	output->previous_fd = -1;
}

static int open_stream(struct output *output, const char *path, struct error *err)
{
	if (!strcmp(path, "-")) {
		output->path = mem_strdup("standard output");
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else {
		output->path = mem_strdup(path);
		output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	}
	if (output->fd < 0)
		return error_errno(err, "cannot write to %s", output->path);
	if (isatty(output->fd))
		return error_set(err, -ENOTTY, "a recording is binary, and %s is a terminal",
				 output->path);
	return 0;
}

static int open_file(struct output *output, const char *path, struct error *err)
{
	/* A link keeps pointing at the newest recording. */
	output->path = realpath(path, NULL) ?: mem_strdup(path);
	output->temporary = mem_printf("%s.XXXXXX", output->path);
	output->fd = mkostemp(output->temporary, O_CLOEXEC);
	output->is_file = true;
	if (output->fd < 0)
		return error_errno(err, "cannot create %s", path);
	lock(output->fd);
	find_previous(output);
	return 0;
}

struct output *output_open(const char *path, struct error *err)
{
	struct output *output = mem_new(struct output);
	struct stat status;
	/* An empty name must fail now, not after the run, as it would by way of a temporary one. */
	bool is_stream = !*path || !strcmp(path, "-") ||
			 (!stat(path, &status) && !S_ISREG(status.st_mode));

	output->previous_fd = -1;
	if (!(is_stream ? open_stream : open_file)(output, path, err))
		return output;
	error_advise(err, "Give -o a file that you may write to, or pipe '-o -' to a program.");
	output_close(output);
	return NULL;
}

static void sync_folder_of(const char *path)
{
	char *copy = mem_strdup(path);
	int fd = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
	free(copy);
}

static bool previous_is_there(const struct output *output)
{
	struct stat now;

	return output->has_previous && !lstat(output->path, &now) &&
	       now.st_dev == output->previous.st_dev && now.st_ino == output->previous.st_ino;
}

/* Fails with EEXIST if @to exists. */
static int rename_to_new(const char *from, const char *to)
{
	int ret = (int)syscall(SYS_renameat2, AT_FDCWD, from, AT_FDCWD, to, NO_REPLACE);

	if (!ret || (errno != EINVAL && errno != ENOSYS))
		return ret;
	if (!link(from, to))
		return unlink(from);
	if (access(to, F_OK))
		return rename(from, to);
	errno = EEXIST;
	return -1;
}

static char *numbered(const char *path, unsigned int number)
{
	return number ? mem_printf("%s.%u", path, number) : mem_strdup(path);
}

static int take_free_name(struct output *output, struct error *err)
{
	for (unsigned int number = 0;; number++) {
		char *name = numbered(output->path, number);
		int ret;

		if (!rename_to_new(output->temporary, name)) {
			free(output->path);
			output->path = name;
			output->gave_way = number;
			return 0;
		}
		ret = errno == EEXIST ? 0 : error_errno(err, "cannot create %s", name);
		free(name);
		if (ret)
			return ret;
	}
}

int output_commit(struct output *output, struct error *err)
{
	bool replaces;
	char *old;
	int ret;

	if (!output->temporary)
		return 0;

	old = mem_printf("%s.old", output->path);
	replaces = previous_is_there(output);
	if (replaces && rename(output->path, old)) {
		ret = error_errno(err, "cannot keep the previous recording as %s", old);
	} else {
		ret = take_free_name(output, err);
		if (ret && replaces)
			rename_to_new(old, output->path);
	}
	release_previous(output);
	free(old);
	if (ret)
		return error_advise(err, "Name another file with -o.");

	free(output->temporary);
	output->temporary = NULL;
	sync_folder_of(output->path);
	return 0;
}

const char *output_other_name(const struct output *output)
{
	return output->gave_way ? output->path : NULL;
}

static bool has_room(const struct output *output, size_t len)
{
	struct statvfs fs;
	u64 share;

	/* ramfs has no size. */
	if (!output->is_file || fstatvfs(output->fd, &fs) || !fs.f_blocks)
		return true;
	share = (u64)fs.f_blocks * fs.f_frsize / RESERVE_SHARE;
	errno = ENOSPC;
	return (u64)fs.f_bavail * fs.f_frsize >= len + MIN(share, RESERVE_BYTES);
}

int output_write(struct output *output, const void *data, size_t len, bool sync, struct error *err)
{
	/* Pipes and devices cannot be synced, and say EINVAL. */
	if (has_room(output, len) && file_write(output->fd, data, len) &&
	    (!sync || !fdatasync(output->fd) || errno == EINVAL))
		return 0;

	error_describe_errno(err, "cannot write to %s", output->path);
	if (err->code == -EPIPE)
		return error_advise(err, "The program that read the recording has ended.");
	return error_advise(err, "What was recorded before is safe. Free some space, name another "
				 "file with -o, or pipe '-o -' to another machine.");
}

void output_close(struct output *output)
{
	if (!output)
		return;
	release_previous(output);
	if (output->fd >= 0) {
		if (output->temporary)
			unlink(output->temporary);
		close(output->fd);
	}
	free(output->temporary);
	free(output->path);
	free(output);
}

/* Fails with EEXIST while another run writes the file. */
static int open_emptied(const char *path, int flags)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | flags, 0666), cause;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) || !S_ISREG(status.st_mode))
		return fd;
	if (!lock(fd))
		cause = EEXIST;
	else if (ftruncate(fd, 0))
		cause = errno;
	else
		return fd;
	close(fd);
	errno = cause;
	return -1;
}

FILE *output_open_plain(const char *path, char **other_name)
{
	int fd = open_emptied(path, 0);

	*other_name = NULL;
	for (unsigned int number = 1; fd < 0 && errno == EEXIST; number++) {
		free(*other_name);
		*other_name = numbered(path, number);
		fd = open_emptied(*other_name, O_EXCL);
	}
	return fd < 0 ? NULL : mem_check(fdopen(fd, "w"));
}
