// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "store/output.h"

/* The lesser of these stays free. */
#define RESERVE_BYTES (1ULL << 20)
#define RESERVE_SHARE 20

struct output {
	int fd;
	bool is_file;
	char *path;
	char *temporary;
};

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
	return output->fd < 0 ? error_errno(err, "cannot create %s", path) : 0;
}

struct output *output_open(const char *path, struct error *err)
{
	struct output *output = mem_new(struct output);
	struct stat status;
	/* An empty name must fail now, not after the run, as it would by way of a temporary one. */
	bool is_stream = !*path || !strcmp(path, "-") ||
			 (!stat(path, &status) && !S_ISREG(status.st_mode));

	if (!(is_stream ? open_stream : open_file)(output, path, err))
		return output;
	error_advise(err, "Name a file that can be written with -o, or pipe -o - to a program.");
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

int output_commit(struct output *output, struct error *err)
{
	bool moved;
	char *old;
	int ret = 0;

	if (!output->temporary)
		return 0;

	old = mem_printf("%s.old", output->path);
	moved = !rename(output->path, old);
	if (!moved && errno != ENOENT)
		ret = error_errno(err, "cannot keep the previous recording as %s", old);
	else if (rename(output->temporary, output->path))
		ret = error_errno(err, "cannot create %s", output->path);
	if (ret && moved)
		rename(old, output->path);
	free(old);
	if (ret)
		return error_advise(err, "Name another file with -o.");

	free(output->temporary);
	output->temporary = NULL;
	sync_folder_of(output->path);
	return 0;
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

int output_write(struct output *output, const void *data, size_t len, struct error *err)
{
	/* Pipes and devices cannot be synced, and say EINVAL. */
	if (has_room(output, len) && file_write(output->fd, data, len) &&
	    (!fdatasync(output->fd) || errno == EINVAL))
		return 0;

	error_describe_errno(err, "cannot write to %s", output->path);
	if (err->code == -EPIPE)
		return error_advise(err, "The program that read the recording has ended.");
	return error_advise(err, "What was recorded before is safe. Free some space, name another "
				 "file with -o, or pipe -o - to another machine.");
}

void output_close(struct output *output)
{
	if (!output)
		return;
	if (output->fd >= 0) {
		if (output->temporary)
			unlink(output->temporary);
		close(output->fd);
	}
	free(output->temporary);
	free(output->path);
	free(output);
}
