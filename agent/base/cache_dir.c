// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/cache_dir.h"
#include "base/text.h"

#define MIN_BLOCK_BYTES 4096U
#define MAX_BLOCK_BYTES 65536U
#define INODE_BYTES 256

struct cached_file {
	char *name;
	struct timespec date;
	u64 charge;
};

typedef VEC(struct cached_file) cached_file_vec;

static u64 whole_blocks(const struct cache_dir *dir, u64 size)
{
	return (size + dir->block_bytes - 1) / dir->block_bytes * dir->block_bytes;
}

static u64 charge_of(const struct cache_dir *dir, const struct stat *status)
{
	return MAX(whole_blocks(dir, status->st_size), status->st_blocks * 512ULL) + INODE_BYTES;
}

/* The block is for the directory to grow by. */
u64 cache_dir_charge(const struct cache_dir *dir, u64 size)
{
	return whole_blocks(dir, size) + INODE_BYTES + dir->block_bytes;
}

static int compare_times(const struct timespec *a, const struct timespec *b)
{
	return COMPARE(a->tv_sec, b->tv_sec) ?: COMPARE(a->tv_nsec, b->tv_nsec);
}

static int compare_dates(const void *left, const void *right)
{
	const struct cached_file *a = left, *b = right;

	return compare_times(&a->date, &b->date);
}

/* Measures, and lists the files unless @files is NULL. */
static void scan(struct cache_dir *dir, int fd, const char *ending, cached_file_vec *files)
{
	int own_fd = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *stream = own_fd < 0 ? NULL : mem_check(fdopendir(own_fd));
	const struct dirent *entry;
	struct statvfs fs;

	*dir = (struct cache_dir){ .block_bytes = MIN_BLOCK_BYTES };
	if (!stream)
		return;
	if (!fstatvfs(fd, &fs))
		dir->block_bytes = MIN(MAX(fs.f_frsize, MIN_BLOCK_BYTES), MAX_BLOCK_BYTES);
	if (!fstat(fd, &dir->seen))
		dir->used_bytes = charge_of(dir, &dir->seen);
	while ((entry = readdir(stream))) {
		const char *name = entry->d_name;
		struct stat status;

		if (!text_ends_with(name, ending) ||
		    fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		dir->used_bytes += charge_of(dir, &status);
		dir->newest_s = MAX(dir->newest_s, status.st_mtime);
		if (files)
			vec_push(files, (struct cached_file){ mem_strdup(name), status.st_mtim,
							      charge_of(dir, &status) });
	}
	closedir(stream);
}

void cache_dir_measure(struct cache_dir *dir, int fd, const char *ending)
{
	struct stat now;

	if (!dir->used_bytes || fstat(fd, &now) || now.st_dev != dir->seen.st_dev ||
	    now.st_ino != dir->seen.st_ino || compare_times(&now.st_mtim, &dir->seen.st_mtim))
		scan(dir, fd, ending, NULL);
}

/* The kernel dates changes by the tick, so another process would miss two in quick succession. */
static void date_change(struct cache_dir *dir, int fd)
{
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	clock_gettime(CLOCK_REALTIME, &times[1]);
	futimens(fd, times);
	dir->used_bytes -= charge_of(dir, &dir->seen);
	fstat(fd, &dir->seen);
	dir->used_bytes += charge_of(dir, &dir->seen);
}

void cache_dir_trim(struct cache_dir *dir, int fd, const char *ending, u64 max_bytes)
{
	cached_file_vec files = {};
	bool changed = false;

	scan(dir, fd, ending, &files);
	vec_sort(&files, compare_dates);
	vec_for_each(file, &files) {
		if (dir->used_bytes > max_bytes && !unlinkat(fd, file->name, 0)) {
			dir->used_bytes -= file->charge;
			changed = true;
		}
		free(file->name);
	}
	vec_free(&files);
	if (changed)
		date_change(dir, fd);
}

void cache_dir_add(struct cache_dir *dir, int fd, const struct stat *file)
{
	dir->used_bytes += charge_of(dir, file);
	dir->newest_s = MAX(dir->newest_s, file->st_mtime);
	date_change(dir, fd);
}
