// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "format/block.h"
#include "format/file_name.h"
#include "format/inputs.h"
#include "format/run_codec.h"

#define SPOOL_CHECK_BYTES (2 << 20)
#define MAX_LISTINGS 10

static bool begins_as_recording(int fd, u64 size)
{
	struct block_scanner scanner = {};
	struct block block;
	struct error err;
	int ret;

	block_scanner_start(&scanner, fd, size);
	ret = block_scanner_next(&scanner, &block, &err);
	block_scanner_free(&scanner);
	return ret >= 0;
}

static int copy_stream(int from, int to, struct error *err)
{
	char chunk[16384];
	u64 size = 0;
	ssize_t got;

	while ((got = read(from, chunk, sizeof(chunk))) > 0) {
		if (!file_write(to, chunk, got))
			return error_errno(err, "cannot keep a copy in /tmp");
		/* An endless stream of something else must not fill the disk. The reader says why. */
		if (size < SPOOL_CHECK_BYTES && size + got >= SPOOL_CHECK_BYTES &&
		    !begins_as_recording(to, size + got))
			return 0;
		size += got;
	}
	return got ? error_errno(err, "cannot read") : 0;
}

static int add_stream(input_vec *inputs, const char *name, int fd, struct error *err)
{
	FILE *spool;
	int ret;

	if (isatty(fd)) {
		error_describe(err, -ENOTTY, "%s is a terminal", name);
		return error_advise(err, "Pipe a recording in, or name its file.");
	}
	spool = tmpfile();
	if (!spool)
		return error_errno(err, "cannot keep a copy of %s in /tmp", name);
	ret = copy_stream(fd, fileno(spool), err);
	if (!ret)
		vec_push(inputs, (struct input){ mem_strdup(name), dup(fileno(spool)), true });
	fclose(spool);
	return ret ? error_prefix(err, "%s", name) : 0;
}

/* Holds the file open, if descriptors are plentiful. Returns false if it has gone. */
static bool add_found_file(input_vec *inputs, const char *path)
{
	bool plentiful = (long)inputs->len < sysconf(_SC_OPEN_MAX) / 2;
	int fd = plentiful ? file_open_regular(path) : -1;

	if (plentiful && fd < 0 && errno == ENOENT)
		return false;
	vec_push(inputs, (struct input){ mem_strdup(path), fd, false });
	return true;
}

static void drop_from(input_vec *inputs, size_t first)
{
	while (inputs->len > first) {
		struct input *input = &inputs->at[--inputs->len];

		if (input->fd >= 0)
			close(input->fd);
		free(input->path);
	}
}

/* They may be thousands, and come and go. The subfolder's name alone could be a board's. */
static bool is_unwind_table(const char *folder, const char *name)
{
	return !strcmp(text_basename(folder), FOLDER_TABLES_NAME) &&
	       text_ends_with(name, FOLDER_TABLES_ENDING);
}

static int add_folder(input_vec *inputs, const char *folder, struct error *err);

static int add_listing(input_vec *inputs, const char *folder, bool *stale, struct error *err)
{
	string_vec names = {};
	int ret = 0;

	if (!file_list(folder, &names))
		return error_errno(err, "cannot list %s", folder);
	vec_push(&names, mem_strdup(RUN_FILE_NAME));
	for (size_t i = 0; !ret && i < names.len; i++) {
		struct stat status;
		char *path;

		if (is_unwind_table(folder, names.at[i]))
			continue;
		path = mem_printf("%s/%s", folder, names.at[i]);
		if (lstat(path, &status))
			*stale |= errno == ENOENT && i + 1 < names.len;
		else if (S_ISDIR(status.st_mode))
			ret = add_folder(inputs, path, err);
		else if (!stat(path, &status) && S_ISREG(status.st_mode))
			*stale |= !add_found_file(inputs, path);
		else
			*stale |= lstat(path, &status) && errno == ENOENT;
		free(path);
	}
	string_vec_free(&names);
	return ret;
}

/* A running collector may merge a listed file into one that was not listed. */
static int add_folder(input_vec *inputs, const char *folder, struct error *err)
{
	size_t first = inputs->len;

	for (int tries = MAX_LISTINGS; tries; tries--) {
		bool stale = false;
		int ret = add_listing(inputs, folder, &stale, err);

		if (ret || !stale)
			return ret;
		drop_from(inputs, first);
	}
	error_describe(err, -ESTALE, "files keep vanishing from %s while it is being read", folder);
	return error_advise(err, "Try again, or read a copy of the folder.");
}

int inputs_add(input_vec *inputs, const char *path, struct error *err)
{
	struct stat status;
	int fd, ret;

	if (!strcmp(path, "-"))
		return add_stream(inputs, "standard input", STDIN_FILENO, err);
	if (stat(path, &status)) {
		error_describe_errno(err, "cannot open %s", path);
		return error_advise(err, "Name a recording, or make one with 'fieldprof record'.");
	}
	if (S_ISDIR(status.st_mode))
		return add_folder(inputs, path, err);
	if (S_ISREG(status.st_mode)) {
		vec_push(inputs, (struct input){ mem_strdup(path), -1, true });
		return 0;
	}

	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return error_errno(err, "cannot open %s", path);
	ret = add_stream(inputs, path, fd, err);
	close(fd);
	return ret;
}

void inputs_free(input_vec *inputs)
{
	drop_from(inputs, 0);
	vec_free(inputs);
}

int input_open(const struct input *input, u64 *size, struct error *err)
{
	int fd = input->fd >= 0 ? dup(input->fd) : file_open_regular(input->path);

	if (fd < 0) {
		error_describe_errno(err, "cannot open");
		if (err->code == -EACCES)
			error_advise(err,
				     "Only its owner can read a recording: use sudo or chown.");
		return err->code;
	}
	*size = lseek(fd, 0, SEEK_END);
	return fd;
}
