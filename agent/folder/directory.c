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

void shelf_init(struct shelf *shelf, const char *path)
{
	*shelf = (struct shelf){
		.path = mem_strdup(path),
		.fd = -1,
		.block_bytes = MIN_BLOCK_BYTES,
		.scratch_fd = -1,
	};
}

static void detach(struct shelf *shelf)
{
	shelf_drop_scratch(shelf);
	if (shelf->fd >= 0)
		close(shelf->fd);
	shelf->fd = -1;
}

void shelf_free(struct shelf *shelf)
{
	detach(shelf);
	vec_free(&shelf->files);
	free(shelf->path);
}

static int open_directory(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

/* Some file systems cannot sync a directory, and need not. */
static bool sync_directory(struct shelf *shelf, int fd)
{
	shelf->syncs++;
	return !fsync(fd) || errno == EINVAL;
}

static bool make_directory(struct shelf *shelf, const char *path, mode_t mode)
{
	const char *slash = strrchr(path, '/');
	char *parent = slash ? mem_strndup(path, MAX(slash - path, 1)) : mem_strdup(".");
	bool made = !mkdir(path, mode);

	if (!made && errno == ENOENT && slash && make_directory(shelf, parent, 0755))
		made = !mkdir(path, mode);
	if (made) {
		int fd = open_directory(parent);

		if (fd >= 0) {
			sync_directory(shelf, fd);
			close(fd);
		}
	}
	made |= errno == EEXIST;
	free(parent);
	return made;
}

/* shelf_is_locked() holds the lock for a moment, so one refusal means nothing. */
static bool lock(int fd)
{
	for (int tries = LOCK_TRIES; flock(fd, LOCK_EX | LOCK_NB); usleep(LOCK_PAUSE_US))
		if (errno != EWOULDBLOCK || !--tries)
			return false;
	return true;
}

bool shelf_is_locked(const char *path)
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
static bool is_attached(const struct shelf *shelf)
{
	struct stat held, named;

	return shelf->fd >= 0 && !fstat(shelf->fd, &held) && !stat(shelf->path, &named) &&
	       held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

static int attach(struct shelf *shelf, struct error *err)
{
	if (is_attached(shelf))
		return 0;
	detach(shelf);
	if (access(shelf->path, F_OK) && !make_directory(shelf, shelf->path, 0700))
		return error_errno(err, "cannot make %s", shelf->path);
	shelf->fd = open_directory(shelf->path);
	if (shelf->fd < 0)
		return error_errno(err, "cannot open %s", shelf->path);
	if (lock(shelf->fd))
		return 0;

	if (errno == EWOULDBLOCK) {
		error_describe(err, -EBUSY, "another collector is using %s", shelf->path);
		error_advise(err, "Stop it, or name another folder with --dir.");
	} else {
		error_describe_errno(err, "cannot lock %s", shelf->path);
	}
	detach(shelf);
	return err->code;
}

static u64 whole_blocks(const struct shelf *shelf, u64 size)
{
	return (size + shelf->block_bytes - 1) / shelf->block_bytes * shelf->block_bytes;
}

/* The file system may need blocks that say where the others are. */
u64 shelf_charge(const struct shelf *shelf, u64 size)
{
	return whole_blocks(shelf, size) + whole_blocks(shelf, size / 128) + INODE_BYTES;
}

static u64 charge_of(const struct shelf *shelf, const struct stat *status)
{
	return MAX(whole_blocks(shelf, status->st_size), status->st_blocks * 512ULL) + INODE_BYTES;
}

static int compare_files(const void *left, const void *right)
{
	const struct shelf_file *a = left, *b = right;

	return file_name_compare(&a->name, &b->name);
}

struct shelf_file *shelf_find(const struct shelf *shelf, const struct file_name *name)
{
	struct shelf_file key = { .name = *name };

	if (!shelf->files.len)
		return NULL;
	return bsearch(&key, shelf->files.at, shelf->files.len, sizeof(key), compare_files);
}

bool shelf_has_lost(const struct shelf *shelf, const struct file_name *name)
{
	return !is_attached(shelf) ||
	       (faccessat(shelf->fd, file_name_text(name), F_OK, 0) && errno == ENOENT);
}

/* Adds to @listed, with what @shelf knew of the file. */
static bool list_entry(const struct shelf *shelf, const char *text, struct shelf *listed)
{
	struct shelf_file file = {};
	const struct shelf_file *known;
	struct stat status;

	if (!strcmp(text, "..") || (shelf->scratch_fd >= 0 && !strcmp(text, SCRATCH_NAME)))
		return true;
	if (fstatat(shelf->fd, text, &status, AT_SYMLINK_NOFOLLOW))
		return errno == ENOENT;
	if (S_ISDIR(status.st_mode) && !strcmp(text, FOLDER_TABLES_NAME))
		return true;
	if (!S_ISREG(status.st_mode) || !file_name_parse(&file.name, text))
		return true;

	known = shelf_find(shelf, &file.name);
	if (known)
		file = *known;
	file.size = status.st_size;
	file.charge = charge_of(shelf, &status);
	listed->used_bytes += file.charge;
	vec_push(&listed->files, file);
	return true;
}

void shelf_refresh_tables(struct shelf *shelf, u64 max_bytes)
{
	int fd = openat(shelf->fd, FOLDER_TABLES_NAME,
			O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct cache_dir *tables = &shelf->tables;

	if (fd < 0) {
		*tables = (struct cache_dir){};
	} else {
		cache_dir_measure(tables, fd, FOLDER_TABLES_ENDING);
		if (tables->used_bytes > max_bytes)
			cache_dir_trim(tables, fd, FOLDER_TABLES_ENDING, max_bytes);
		close(fd);
	}
	/* What trimming cannot remove is not the collector's. */
	shelf->used_bytes -= shelf->tables_bytes;
	shelf->tables_bytes = MIN(tables->used_bytes, max_bytes);
	shelf->used_bytes += shelf->tables_bytes;
}

/* Other people's names may have made it far larger, and it does not shrink when they go. */
static u64 directory_bytes(const struct shelf *shelf)
{
	u64 most = shelf_charge(shelf, shelf->block_bytes + shelf->files.len * MAX_ENTRY_BYTES);
	struct stat status;

	return fstat(shelf->fd, &status) ? most : MIN(charge_of(shelf, &status), most);
}

static int list(struct shelf *shelf, struct error *err)
{
	struct shelf listed = {};
	DIR *dir = opendir(shelf->path);
	const struct dirent *entry;
	struct statvfs fs;
	int ret = 0;

	if (!dir)
		return error_errno(err, "cannot list %s", shelf->path);
	if (!fstatvfs(shelf->fd, &fs))
		shelf->block_bytes = MIN(MAX(fs.f_frsize, MIN_BLOCK_BYTES), MAX_BLOCK_BYTES);
	do {
		errno = 0;
		entry = readdir(dir);
	} while (entry && list_entry(shelf, entry->d_name, &listed));
	if (errno) {
		ret = error_errno(err, "cannot list %s", shelf->path);
		vec_free(&listed.files);
	} else {
		vec_sort(&listed.files, compare_files);
		vec_free(&shelf->files);
		shelf->files = listed.files;
		shelf->used_bytes =
			listed.used_bytes + directory_bytes(shelf) + shelf->tables_bytes;
	}
	closedir(dir);
	return ret;
}

int shelf_inspect(struct shelf *shelf, struct error *err)
{
	shelf->fd = open_directory(shelf->path);
	if (shelf->fd < 0)
		return error_errno(err, "cannot open %s", shelf->path);
	shelf_refresh_tables(shelf, U64_MAX);
	return list(shelf, err);
}

int shelf_remove(struct shelf *shelf, const struct file_name *name, struct error *err)
{
	struct shelf_file *file = shelf_find(shelf, name);

	if (unlinkat(shelf->fd, file_name_text(name), 0) && errno != ENOENT)
		return error_errno(err, "cannot remove %s/%s", shelf->path, file_name_text(name));
	if (file) {
		shelf->used_bytes -= file->charge;
		memmove(file, file + 1, (vec_last(&shelf->files) - file) * sizeof(*file));
		shelf->files.len--;
	}
	return 0;
}

/* The merged file's name must be on the disk before any of its sources leaves it. */
static int remove_replaced(struct shelf *shelf, struct error *err)
{
	struct file_name merged = { .grade = GRADE_MARK };
	bool synced = false;

	for (size_t i = 0; i < shelf->files.len;) {
		struct file_name name = shelf->files.at[i].name;

		if (!file_name_replaces(&merged, &name)) {
			if (name.grade != GRADE_MARK)
				merged = name;
			i++;
			continue;
		}
		if (!synced && !sync_directory(shelf, shelf->fd))
			return error_errno(err, "cannot sync %s", shelf->path);
		synced = true;
		if (shelf_remove(shelf, &name, err))
			return err->code;
	}
	return 0;
}

int shelf_refresh(struct shelf *shelf, struct error *err)
{
	if (attach(shelf, err))
		return err->code;
	if (shelf->scratch_fd < 0 && !faccessat(shelf->fd, SCRATCH_NAME, F_OK, 0))
		unlinkat(shelf->fd, SCRATCH_NAME, 0);
	return list(shelf, err) ?: remove_replaced(shelf, err);
}

u64 shelf_capacity(const struct shelf *shelf)
{
	struct statvfs fs;

	return fstatvfs(shelf->fd, &fs) ? 0 : (u64)fs.f_blocks * fs.f_frsize;
}

u64 shelf_spare_bytes(const struct shelf *shelf)
{
	u64 available, keep;
	struct statvfs fs;

	/* ramfs has no size. */
	if (fstatvfs(shelf->fd, &fs) || !fs.f_blocks)
		return U64_MAX;
	available = (u64)fs.f_bavail * fs.f_frsize;
	keep = MIN((u64)fs.f_blocks * fs.f_frsize / KEEP_FREE_SHARE, KEEP_FREE_BYTES);
	return available - MIN(available, keep);
}

static int check_space(const struct shelf *shelf, const bytes *data, const char *job,
		       struct error *err)
{
	if (shelf_spare_bytes(shelf) >= shelf_charge(shelf, data->len))
		return 0;
	return error_set(err, -ENOSPC, "cannot %s %s: %s, besides the part that stays free", job,
			 shelf->path, strerror(ENOSPC));
}

static bool write_at(struct shelf *shelf, int fd, u64 offset, const bytes *data)
{
	if (lseek(fd, (off_t)offset, SEEK_SET) < 0 || !file_write(fd, data->at, data->len))
		return false;
	shelf->written_bytes += data->len;
	return true;
}

static bool sync_file(struct shelf *shelf, int fd)
{
	shelf->syncs++;
	return !fdatasync(fd);
}

static void account(struct shelf *shelf, const struct file_name *name, int fd)
{
	struct shelf_file *file = shelf_find(shelf, name);
	struct stat status;

	if (!file) {
		vec_push(&shelf->files, (struct shelf_file){ .name = *name });
		vec_sort(&shelf->files, compare_files);
		file = shelf_find(shelf, name);
	}
	file->growing = true;
	if (fstat(fd, &status))
		return;
	shelf->used_bytes += charge_of(shelf, &status) - file->charge;
	file->size = status.st_size;
	file->charge = charge_of(shelf, &status);
}

/* No file stays open between flushes, so the file system can be remounted read-only. */
int shelf_append(struct shelf *shelf, const struct file_name *name, u64 offset, const bytes *data,
		 struct error *err)
{
	int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (offset ? 0 : O_CREAT);
	int fd, ret = check_space(shelf, data, "write to", err);

	if (ret)
		return ret;
	fd = openat(shelf->fd, file_name_text(name), flags, 0600);
	if (fd < 0)
		return error_errno(err, "cannot write to %s", shelf->path);
	if (!write_at(shelf, fd, offset, data) || !sync_file(shelf, fd) ||
	    (!offset && !sync_directory(shelf, shelf->fd)))
		ret = error_errno(err, "cannot write to %s", shelf->path);
	account(shelf, name, fd);
	close(fd);
	return ret;
}

int shelf_open(const struct shelf *shelf, const struct file_name *name, struct error *err)
{
	int fd = openat(shelf->fd, file_name_text(name), O_RDONLY | O_CLOEXEC | O_NOFOLLOW);

	return fd < 0 ? error_errno(err, "cannot open %s/%s", shelf->path, file_name_text(name)) :
			fd;
}

int shelf_write_scratch(struct shelf *shelf, const bytes *data, struct error *err)
{
	if (check_space(shelf, data, "merge in", err))
		return err->code;
	if (shelf->scratch_fd < 0)
		shelf->scratch_fd = openat(shelf->fd, SCRATCH_NAME,
					   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (shelf->scratch_fd < 0 || !write_at(shelf, shelf->scratch_fd, shelf->scratch_size, data))
		return error_errno(err, "cannot merge in %s", shelf->path);
	shelf->scratch_size += data->len;
	return 0;
}

static void close_scratch(struct shelf *shelf)
{
	close(shelf->scratch_fd);
	shelf->scratch_fd = -1;
	shelf->scratch_size = 0;
}

int shelf_commit_scratch(struct shelf *shelf, const struct file_name *name, struct error *err)
{
	if (!sync_file(shelf, shelf->scratch_fd) ||
	    renameat(shelf->fd, SCRATCH_NAME, shelf->fd, file_name_text(name)))
		return error_errno(err, "cannot merge in %s", shelf->path);
	close_scratch(shelf);
	return shelf_refresh(shelf, err);
}

void shelf_drop_scratch(struct shelf *shelf)
{
	if (shelf->scratch_fd < 0)
		return;
	unlinkat(shelf->fd, SCRATCH_NAME, 0);
	close_scratch(shelf);
}

bool shelf_set_busy(struct shelf *shelf, bool busy)
{
	bool was = !faccessat(shelf->fd, BUSY_NAME, F_OK, 0);

	if (was && !busy)
		unlinkat(shelf->fd, BUSY_NAME, 0);
	if (!was && busy)
		mknodat(shelf->fd, BUSY_NAME, S_IFREG | 0600, 0);
	return was;
}
