// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "folder/directory.h"
#include "format/run_codec.h"

/* Readers pass over names with a dot, and a copy never holds more than one of each. */
#define SCRATCH_NAME ".merging"
#define BUSY_NAME ".busy"

/* The lesser of these stays free. */
#define KEEP_FREE_BYTES (8ULL << 20)
#define KEEP_FREE_SHARE 20
/* Of a name in a directory whose blocks are a quarter full. */
#define MAX_ENTRY_BYTES 256

#define MIN_BLOCK_BYTES 4096U
#define MAX_BLOCK_BYTES 65536U
#define INODE_BYTES 256
#define LOCK_TRIES 20
#define LOCK_PAUSE_US 5000

void directory_init(struct directory *dir, const char *path)
{
	*dir = (struct directory){
		.path = mem_strdup(path),
		.fd = -1,
		.block_bytes = MIN_BLOCK_BYTES,
		.scratch_fd = -1,
	};
}

static void detach(struct directory *dir)
{
	directory_drop_scratch(dir);
	if (dir->fd >= 0)
		close(dir->fd);
	dir->fd = -1;
}

void directory_free(struct directory *dir)
{
	detach(dir);
	vec_free(&dir->files);
	free(dir->path);
}

static int open_directory(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Some file systems cannot sync a directory, and need not. */
static bool sync_directory(struct directory *dir, int fd)
{
	dir->syncs++;
	return !fsync(fd) || errno == EINVAL;
}

static bool make_directory(struct directory *dir, const char *path, mode_t mode)
{
	const char *slash = strrchr(path, '/');
	char *parent = slash ? mem_strndup(path, MAX(slash - path, 1)) : mem_strdup(".");
	bool made = !mkdir(path, mode);

	if (!made && errno == ENOENT && slash && make_directory(dir, parent, 0755))
		made = !mkdir(path, mode);
	if (made) {
		int fd = open_directory(parent);

		if (fd >= 0) {
			sync_directory(dir, fd);
			close(fd);
		}
	}
	made |= errno == EEXIST;
	free(parent);
	return made;
}

/* directory_is_locked() holds the lock for a moment, so one refusal means nothing. */
static bool lock(int fd)
{
	for (int tries = LOCK_TRIES; flock(fd, LOCK_EX | LOCK_NB); usleep(LOCK_PAUSE_US))
		if (errno != EWOULDBLOCK || !--tries)
			return false;
	return true;
}

bool directory_is_locked(const char *path)
{
	int fd = open_directory(path);
	bool locked;

	if (fd < 0)
		return false;
	locked = flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;
	close(fd);
	return locked;
}

/* The directory may have been removed, or had another mounted over it. */
static bool is_attached(const struct directory *dir)
{
	struct stat held, named;

	return dir->fd >= 0 && !fstat(dir->fd, &held) && !stat(dir->path, &named) &&
	       held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static int attach(struct directory *dir, struct error *err)
{
	if (is_attached(dir))
		return 0;
	detach(dir);
	if (access(dir->path, F_OK) && !make_directory(dir, dir->path, 0700))
		return error_errno(err, "cannot make %s", dir->path);
	dir->fd = open_directory(dir->path);
	if (dir->fd < 0)
		return error_errno(err, "cannot open %s", dir->path);
	if (lock(dir->fd))
		return 0;

	if (errno == EWOULDBLOCK) {
		error_describe(err, -EBUSY, "another collector is using %s", dir->path);
		error_advise(err, "Stop it, or name another folder with --dir.");
	} else {
		error_describe_errno(err, "cannot lock %s", dir->path);
	}
	detach(dir);
	return err->code;
}

static u64 whole_blocks(const struct directory *dir, u64 size)
{
	return (size + dir->block_bytes - 1) / dir->block_bytes * dir->block_bytes;
}

/* The file system may need blocks that say where the others are. */
u64 directory_charge(const struct directory *dir, u64 size)
{
	return whole_blocks(dir, size) + whole_blocks(dir, size / 128) + INODE_BYTES;
}

static u64 charge_of(const struct directory *dir, const struct stat *status)
{
	return MAX(whole_blocks(dir, status->st_size), status->st_blocks * 512ULL) + INODE_BYTES;
}

static int compare_files(const void *left, const void *right)
{
	const struct directory_file *a = left, *b = right;

	return file_name_compare(&a->name, &b->name);
}

struct directory_file *directory_find(const struct directory *dir, const struct file_name *name)
{
	struct directory_file key = { .name = *name };

	if (!dir->files.len)
		return NULL;
	return bsearch(&key, dir->files.at, dir->files.len, sizeof(key), compare_files);
}

bool directory_has_lost(const struct directory *dir, const struct file_name *name)
{
	return !is_attached(dir) ||
	       (faccessat(dir->fd, file_name_text(name), F_OK, 0) && errno == ENOENT);
}

/* Adds to @listed, with what @dir knew of the file. */
static bool list_entry(const struct directory *dir, const char *text, struct directory *listed)
{
	struct directory_file file = {};
	const struct directory_file *known;
	struct stat status;

	if (!strcmp(text, "..") || (dir->scratch_fd >= 0 && !strcmp(text, SCRATCH_NAME)))
		return true;
	if (fstatat(dir->fd, text, &status, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT;
	if (S_ISDIR(status.st_mode) && !strcmp(text, FOLDER_TABLES_NAME))
		return true;
	if (!strcmp(text, RUN_FILE_NAME) || !strcmp(text, FOLDER_TRIGGERS_NAME))
		listed->used_bytes += charge_of(dir, &status);
	if (!S_ISREG(status.st_mode) || !file_name_parse(&file.name, text))
		return true;

	known = directory_find(dir, &file.name);
	if (known)
		file = *known;
	file.size = status.st_size;
	file.charge = charge_of(dir, &status);
	listed->used_bytes += file.charge;
	vec_push(&listed->files, file);
	return true;
}

void directory_refresh_tables(struct directory *dir, u64 max_bytes)
{
	int fd = openat(dir->fd, FOLDER_TABLES_NAME,
			O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct cache_dir *tables = &dir->tables;

	if (fd < 0) {
		*tables = (struct cache_dir){};
	} else {
		cache_dir_measure(tables, fd, FOLDER_TABLES_ENDING);
		if (tables->used_bytes > max_bytes)
			cache_dir_trim(tables, fd, FOLDER_TABLES_ENDING, max_bytes);
		close(fd);
	}
	/* What trimming cannot remove is not the collector's. */
	dir->used_bytes -= dir->tables_bytes;
	dir->tables_bytes = MIN(tables->used_bytes, max_bytes);
	dir->used_bytes += dir->tables_bytes;
}

/* Other people's names may have made it far larger, and it does not shrink when they go. */
static u64 directory_bytes(const struct directory *dir)
{
	u64 most = directory_charge(dir, dir->block_bytes + dir->files.len * MAX_ENTRY_BYTES);
	struct stat status;

	return fstat(dir->fd, &status) ? most : MIN(charge_of(dir, &status), most);
}

static int list(struct directory *dir, struct error *err)
{
	struct directory listed = {};
	DIR *stream = opendir(dir->path);
	const struct dirent *entry;
	struct statvfs fs;
	int ret = 0;

	if (!stream)
		return error_errno(err, "cannot list %s", dir->path);
	if (!fstatvfs(dir->fd, &fs))
		dir->block_bytes = MIN(MAX(fs.f_frsize, MIN_BLOCK_BYTES), MAX_BLOCK_BYTES);
	do {
		errno = 0;
		entry = readdir(stream);
	} while (entry && list_entry(dir, entry->d_name, &listed));
	if (errno) {
		ret = error_errno(err, "cannot list %s", dir->path);
		vec_free(&listed.files);
	} else {
		vec_sort(&listed.files, compare_files);
		vec_free(&dir->files);
		dir->files = listed.files;
		dir->used_bytes = listed.used_bytes + directory_bytes(dir) + dir->tables_bytes;
	}
	closedir(stream);
	return ret;
}

int directory_inspect(struct directory *dir, struct error *err)
{
	dir->fd = open_directory(dir->path);
	if (dir->fd < 0)
		return error_errno(err, "cannot open %s", dir->path);
	directory_refresh_tables(dir, U64_MAX);
	return list(dir, err);
}

int directory_remove(struct directory *dir, const struct file_name *name, struct error *err)
{
	struct directory_file *file = directory_find(dir, name);

	if (unlinkat(dir->fd, file_name_text(name), 0) && errno != ENOENT)
		return error_errno(err, "cannot remove %s/%s", dir->path, file_name_text(name));
	if (file) {
		dir->used_bytes -= file->charge;
		memmove(file, file + 1, (vec_last(&dir->files) - file) * sizeof(*file));
		dir->files.len--;
	}
	return 0;
}

int directory_sync(struct directory *dir, struct error *err)
{
	return sync_directory(dir, dir->fd) ? 0 : error_errno(err, "cannot sync %s", dir->path);
}

/* The merged file's name must be on the disk before any of its sources leaves it. */
static int remove_replaced(struct directory *dir, struct error *err)
{
	struct file_name merged = { .kind = FILE_KIND_MARK };
	bool synced = false;

	for (size_t i = 0; i < dir->files.len;) {
		struct file_name name = dir->files.at[i].name;

		if (!file_name_replaces(&merged, &name)) {
			if (!file_kind_is_mark(name.kind))
				merged = name;
			i++;
			continue;
		}
		if (!synced && directory_sync(dir, err))
			return err->code;
		synced = true;
		if (directory_remove(dir, &name, err))
			return err->code;
	}
	return 0;
}

int directory_refresh(struct directory *dir, struct error *err)
{
	if (attach(dir, err))
		return err->code;
	if (dir->scratch_fd < 0 && !faccessat(dir->fd, SCRATCH_NAME, F_OK, 0))
		unlinkat(dir->fd, SCRATCH_NAME, 0);
	return list(dir, err) ?: remove_replaced(dir, err);
}

u64 directory_capacity(const struct directory *dir)
{
	struct statvfs fs;

	return fstatvfs(dir->fd, &fs) ? 0 : (u64)fs.f_blocks * fs.f_frsize;
}

u64 directory_spare_bytes(const struct directory *dir)
{
	u64 available, keep;
	struct statvfs fs;

	/* ramfs has no size. */
	if (fstatvfs(dir->fd, &fs) || !fs.f_blocks)
		return U64_MAX;
	available = (u64)fs.f_bavail * fs.f_frsize;
	keep = MIN((u64)fs.f_blocks * fs.f_frsize / KEEP_FREE_SHARE, KEEP_FREE_BYTES);
	return available - MIN(available, keep);
}

static int check_space(const struct directory *dir, const bytes *data, const char *job,
		       struct error *err)
{
	if (directory_spare_bytes(dir) >= directory_charge(dir, data->len))
		return 0;
	return error_set(err, -ENOSPC,
			 "cannot %s %s: %s, apart from the reserve that fieldprof leaves free", job,
			 dir->path, strerror(ENOSPC));
}

static bool write_at(struct directory *dir, int fd, u64 offset, const bytes *data)
{
	if (lseek(fd, (off_t)offset, SEEK_SET) < 0 || !file_write(fd, data->at, data->len))
		return false;
	dir->written_bytes += data->len;
	return true;
}

static bool sync_file(struct directory *dir, int fd)
{
	dir->syncs++;
	return !fdatasync(fd);
}

static void account(struct directory *dir, const struct file_name *name, int fd)
{
	struct directory_file *file = directory_find(dir, name);
	struct stat status;

	if (!file) {
		vec_push(&dir->files, (struct directory_file){ .name = *name });
		vec_sort(&dir->files, compare_files);
		file = directory_find(dir, name);
	}
	file->growing = true;
	if (fstat(fd, &status))
		return;
	dir->used_bytes += charge_of(dir, &status) - file->charge;
	file->size = status.st_size;
	file->charge = charge_of(dir, &status);
}

/* No file stays open between flushes, so the file system can be remounted read-only. */
int directory_append(struct directory *dir, const struct file_name *name, u64 offset,
		     const bytes *data, struct error *err)
{
	int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (offset ? 0 : O_CREAT);
	int fd, ret = check_space(dir, data, "write to", err);

	if (ret)
		return ret;
	fd = openat(dir->fd, file_name_text(name), flags, 0600);
	if (fd < 0)
		return error_errno(err, "cannot write to %s", dir->path);
	if (!write_at(dir, fd, offset, data) || !sync_file(dir, fd) ||
	    (!offset && !sync_directory(dir, dir->fd)))
		ret = error_errno(err, "cannot write to %s", dir->path);
	account(dir, name, fd);
	close(fd);
	return ret;
}

int directory_open(const struct directory *dir, const struct file_name *name, struct error *err)
{
	int fd = openat(dir->fd, file_name_text(name), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);

	return fd < 0 ? error_errno(err, "cannot open %s/%s", dir->path, file_name_text(name)) : fd;
}

int directory_write_scratch(struct directory *dir, const bytes *data, struct error *err)
{
	if (check_space(dir, data, "merge files in", err))
		return err->code;
	if (dir->scratch_fd < 0)
		dir->scratch_fd = openat(dir->fd, SCRATCH_NAME,
					 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (dir->scratch_fd < 0 || !write_at(dir, dir->scratch_fd, dir->scratch_size, data))
		return error_errno(err, "cannot merge files in %s", dir->path);
	dir->scratch_size += data->len;
	return 0;
}

static void close_scratch(struct directory *dir)
{
	close(dir->scratch_fd);
	dir->scratch_fd = -1;
	dir->scratch_size = 0;
}

int directory_commit_scratch(struct directory *dir, const struct file_name *name, struct error *err)
{
	if (!sync_file(dir, dir->scratch_fd) ||
	    renameat(dir->fd, SCRATCH_NAME, dir->fd, file_name_text(name)))
		return error_errno(err, "cannot merge files in %s", dir->path);
	close_scratch(dir);
	return directory_refresh(dir, err);
}

void directory_drop_scratch(struct directory *dir)
{
	if (dir->scratch_fd < 0)
		return;
	unlinkat(dir->fd, SCRATCH_NAME, 0);
	close_scratch(dir);
}

bool directory_set_busy(struct directory *dir, bool busy)
{
	bool was = !faccessat(dir->fd, BUSY_NAME, F_OK, 0);

	if (was && !busy)
		unlinkat(dir->fd, BUSY_NAME, 0);
	if (!was && busy)
		mknodat(dir->fd, BUSY_NAME, S_IFREG | 0600, 0);
	return was;
}
