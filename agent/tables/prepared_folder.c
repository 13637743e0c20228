// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/firmware.h"
#include "tables/prepared_folder.h"

#define SCRATCH_NAME ".writing"
/* Whatever the umask is: the board trusts nothing that others may write, and any user may read. */
#define FOLDER_MODE 0755
#define FILE_MODE 0644

static int attach(struct prepared_folder *folder, struct error *err)
{
	folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder->fd < 0) {
		error_describe_errno(err, "cannot open %s", folder->path);
		if (err->code == -ENOTDIR || err->code == -ELOOP)
			error_advise(err, "It must be a folder, and not a link to one.");
		return err->code;
	}
	if (flock(folder->fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
		return error_set(err, -EBUSY, "another fieldprof is writing to %s", folder->path);
	if (fchmod(folder->fd, FOLDER_MODE) || (!geteuid() && fchown(folder->fd, 0, 0)))
		return error_errno(err, "cannot write to %s", folder->path);
	unlinkat(folder->fd, SCRATCH_NAME, 0);
	return 0;
}

int prepared_folder_open(struct prepared_folder *folder, const char *root, struct error *err)
{
	const char *name = text_basename(TABLE_PREPARED_FOLDER);
	char *parent =
		mem_strndup(TABLE_PREPARED_FOLDER, strlen(TABLE_PREPARED_FOLDER) - strlen(name));
	char *resolved = firmware_resolve(root, parent);
	int ret = resolved ? 0 : error_errno(err, "cannot resolve the path %s in %s", parent, root);

	*folder = (struct prepared_folder){ .root = root, .fd = -1 };
	strtab_init(&folder->names);
	if (resolved) {
		folder->path = mem_printf("%s%s/%s", root, resolved, name);
		ret = attach(folder, err);
	}
	free(resolved);
	free(parent);
	return ret == -ENOENT ? 0 : ret;
}

void prepared_folder_close(struct prepared_folder *folder)
{
	if (folder->fd >= 0)
		close(folder->fd);
	strtab_free(&folder->names);
	free(folder->path);
}

static int make(struct prepared_folder *folder, struct error *err)
{
	int ret = 0;

	for (const char *end = folder->path + strlen(folder->root); !ret && *end;) {
		char *path;

		end = strchrnul(end + 1, '/');
		path = mem_strndup(folder->path, end - folder->path);
		if (mkdir(path, FOLDER_MODE) ? errno != EEXIST : chmod(path, FOLDER_MODE))
			ret = error_errno(err, "cannot make %s", path);
		free(path);
	}
	return ret ?: attach(folder, err);
}

static bool is_as_written(const struct stat *status, const struct timespec *date)
{
	return status->st_mode == (S_IFREG | FILE_MODE) && status->st_uid == geteuid() &&
	       status->st_mtim.tv_sec == date->tv_sec && status->st_mtim.tv_nsec == date->tv_nsec;
}

bool prepared_folder_keep(struct prepared_folder *folder, const struct table_label *label,
			  const struct timespec *date)
{
	char name[TABLE_FILE_NAME_BYTES];
	struct stat status;
	bool current;
	int fd;

	/* A copy of the binary may have come first. */
	if (strtab_find(&folder->names, table_file_name(label, name)) != ID_TABLE_ABSENT)
		return true;
	if (folder->fd < 0 || fstatat(folder->fd, name, &status, AT_SYMLINK_NOFOLLOW) ||
	    !is_as_written(&status, date))
		return false;
	fd = openat(folder->fd, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fd < 0)
		return false;
	current = table_file_is_current(fd, status.st_size, label);
	close(fd);
	if (current) {
		strtab_add(&folder->names, name);
		folder->bytes += status.st_size;
	}
	return current;
}

static bool write_scratch(int folder_fd, const struct table_label *label,
			  const struct timespec *date, const struct fieldprof_table *table)
{
	int fd =
		openat(folder_fd, SCRATCH_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);
	bool written;

	if (fd < 0)
		return false;
	written = !fchmod(fd, FILE_MODE) && table_file_write(fd, label, table) &&
		  !futimens(fd, (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, *date });
	return !close(fd) && written;
}

int prepared_folder_write(struct prepared_folder *folder, const struct table_label *label,
			  const struct timespec *date, const struct fieldprof_table *table,
			  struct error *err)
{
	char name[TABLE_FILE_NAME_BYTES];

	if (folder->fd < 0 && make(folder, err))
		return err->code;
	if (!write_scratch(folder->fd, label, date, table) ||
	    renameat(folder->fd, SCRATCH_NAME, folder->fd, table_file_name(label, name))) {
		error_describe_errno(err, "cannot write to %s", folder->path);
		unlinkat(folder->fd, SCRATCH_NAME, 0);
		return err->code;
	}
	strtab_add(&folder->names, name);
	folder->bytes += TABLE_FILE_HEADER_BYTES + fieldprof_table_bytes(table);
	folder->nr_written++;
	return 0;
}

int prepared_folder_list(struct prepared_folder *folder, const char *text, struct error *err)
{
	/* Its date would otherwise be all that differs between two builds of an image. */
	static const struct timespec dates[] = { { .tv_nsec = UTIME_OMIT }, {} };
	int fd = openat(folder->fd, SCRATCH_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			FILE_MODE);
	bool written = fd >= 0 && !fchmod(fd, FILE_MODE) && file_write(fd, text, strlen(text)) &&
		       !futimens(fd, dates);

	if (fd >= 0 && !close(fd) && written &&
	    !renameat(folder->fd, SCRATCH_NAME, folder->fd, TABLE_PATHS_NAME))
		return 0;
	error_describe_errno(err, "cannot write to %s", folder->path);
	unlinkat(folder->fd, SCRATCH_NAME, 0);
	return err->code;
}

int prepared_folder_sweep(struct prepared_folder *folder, struct error *err)
{
	string_vec names = {};
	int ret = 0;

	if (!file_list(folder->path, &names))
		return error_errno(err, "cannot list %s", folder->path);
	vec_for_each(name, &names) {
		if (!text_ends_with(*name, TABLE_FILE_ENDING) ||
		    strtab_find(&folder->names, *name) != ID_TABLE_ABSENT)
			continue;
		if (unlinkat(folder->fd, *name, 0))
			ret = error_errno(err, "cannot remove %s/%s", folder->path, *name);
		else
			folder->nr_removed++;
	}
	string_vec_free(&names);
	return ret;
}
