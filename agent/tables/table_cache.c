// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "base/cache_dir.h"
#include "base/file.h"
#include "tables/table_file.h"

#define SYSTEM_FOLDER "/var/cache/fieldprof"
/* Only the holder of the lock writes it, so a power cut leaves one at most. */
#define SCRATCH_NAME ".writing"

/* A table's date is that of its last use, to within this, which spares the flash. */
#define REDATE_AFTER_S (24 * 3600)
/* Trimming frees this share more than it must, since it has to look at every file. */
#define TRIM_SHARE 8
/* Of the file system, which is often in RAM. */
#define MAX_DISK_SHARE 10
/* The lesser of these stays free. */
#define KEEP_FREE_BYTES (16ULL << 20)
#define KEEP_FREE_SHARE 10
/* With its inode, in blocks of up to this size. */
#define PATHS_CHARGE_BYTES (17U << 10)

struct table_cache {
	char *folder; /* or NULL */
	u64 max_bytes;
	bool has_room_for_paths;
	uid_t user;
	struct cache_dir dir;
};

char *table_cache_default_folder(void)
{
	const char *chosen = secure_getenv("FIELDPROF_TABLES");
	const char *caches = secure_getenv("XDG_CACHE_HOME"), *home = secure_getenv("HOME");

	if (chosen)
		return *chosen ? mem_strdup(chosen) : NULL;
	if (!geteuid())
		return mem_strdup(SYSTEM_FOLDER);
	if (caches && *caches == '/')
		return mem_printf("%s/fieldprof/tables", caches);
	return home && *home == '/' ? mem_printf("%s/.cache/fieldprof/tables", home) : NULL;
}

struct table_cache *table_cache_open(const char *folder, u64 max_bytes)
{
	struct table_cache *cache = mem_new(struct table_cache);
	size_t len = folder ? strlen(folder) : 0;

	/* A slash at the end would have a symbolic link followed. */
	while (len > 1 && folder[len - 1] == '/')
		len--;
	if (len && len < PATH_MAX - TABLE_FILE_NAME_BYTES)
		cache->folder = mem_strndup(folder, len);
	cache->max_bytes = max_bytes;
	cache->user = geteuid();
	return cache;
}

void table_cache_close(struct table_cache *cache)
{
	if (!cache)
		return;
	free(cache->folder);
	free(cache);
}

/* Anyone can forge a checksum, so it matters who could have written the table. */
static bool is_trusted(const struct table_cache *cache, const struct stat *status, mode_t type)
{
	return (status->st_mode & (S_IFMT | S_IWGRP | S_IWOTH)) == type &&
	       (!status->st_uid || status->st_uid == cache->user);
}

/* The file comes before its folder's check, so that a miss is one system call. */
static struct fieldprof_table *load_from(const struct table_cache *cache, const char *folder,
					 const char *name, struct table_label *label)
{
	struct fieldprof_table *table = NULL;
	struct stat file, parent;
	char path[PATH_MAX];
	int fd;

	stpcpy(stpcpy(stpcpy(path, folder), "/"), name);
	fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (!fstat(fd, &file) && is_trusted(cache, &file, S_IFREG) && !lstat(folder, &parent) &&
	    is_trusted(cache, &parent, S_IFDIR))
		table = table_file_read(fd, file.st_size, label);
	/* A prepared table has its binary's date, which a tool that makes an image resets for both. */
	if (table && folder != cache->folder)
		label->origin.modified_ns = file_modified_ns(&file);
	else if (table && file.st_mtime < time(NULL) - REDATE_AFTER_S)
		futimens(fd, NULL);
	close(fd);
	return table;
}

struct fieldprof_table *table_cache_load(struct table_cache *cache, const struct table_key *key,
					 u32 part, struct table_origin *origin)
{
	struct table_label label = { key, part, TABLE_FILE_NATIVE_ORDER, {} };
	struct fieldprof_table *table = NULL;
	char name[TABLE_FILE_NAME_BYTES];

	table_file_name(&label, name);
	/* Where both have one, the prepared table was found to be stale. */
	if (cache->folder)
		table = load_from(cache, cache->folder, name, &label);
	table = table ?: load_from(cache, TABLE_PREPARED_FOLDER, name, &label);
	*origin = label.origin;
	return table;
}

static void make_folder(const char *folder)
{
	/* Other programs share these. */
	if (!strcmp(folder, SYSTEM_FOLDER)) {
		mkdir("/var", 0755);
		mkdir("/var/cache", 0755);
	}
	file_make_parents(folder);
	mkdir(folder, 0700);
}

/* Returns a descriptor that holds the lock, or -1. */
static int lock_folder(const struct table_cache *cache)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	int fd = open(cache->folder, flags);
	struct stat status;

	if (fd < 0 && errno == ENOENT) {
		make_folder(cache->folder);
		fd = open(cache->folder, flags);
	}
	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && is_trusted(cache, &status, S_IFDIR) &&
	    !flock(fd, LOCK_EX | LOCK_NB))
		return fd;
	close(fd);
	return -1;
}

/* The most that the folder may take now. */
static u64 allowed_bytes(const struct table_cache *cache, const struct statvfs *fs)
{
	u64 capacity = (u64)fs->f_blocks * fs->f_frsize;

	/* ramfs has no size. */
	return capacity ? MIN(cache->max_bytes, capacity / MAX_DISK_SHARE) : cache->max_bytes;
}

static bool disk_has_room(const struct statvfs *fs, u64 bytes)
{
	u64 keep = MIN((u64)fs->f_blocks * fs->f_frsize / KEEP_FREE_SHARE, KEEP_FREE_BYTES);

	return !fs->f_blocks || (u64)fs->f_bavail * fs->f_frsize >= keep + bytes;
}

static bool make_room(struct table_cache *cache, int folder_fd, u64 file_bytes)
{
	struct cache_dir *dir = &cache->dir;
	u64 charge, allowed;
	struct statvfs fs;

	if (fstatvfs(folder_fd, &fs) || fs.f_flag & ST_RDONLY || !disk_has_room(&fs, file_bytes))
		return false;
	unlinkat(folder_fd, SCRATCH_NAME, 0);
	cache_dir_measure(dir, folder_fd, TABLE_FILE_ENDING);
	charge = cache_dir_charge(dir, file_bytes);
	allowed = allowed_bytes(cache, &fs);
	/* No table is deleted for one that would not fit in an empty folder. */
	if (charge + cache_dir_charge(dir, 0) > allowed)
		return false;
	if (dir->used_bytes + charge > allowed)
		cache_dir_trim(dir, folder_fd, TABLE_FILE_ENDING,
			       MIN(allowed - charge, allowed - allowed / TRIM_SHARE));
	return dir->used_bytes + charge <= allowed;
}

/* A board that boots in 1970 would otherwise delete its newest tables first. */
static void date_as_newest(const struct table_cache *cache, int fd)
{
	time_t newest_s = cache->dir.newest_s;
	struct timespec times[2] = { { .tv_nsec = UTIME_OMIT } };

	/* time() may lag behind the date that a file has just been given. */
	if (newest_s - 1 > time(NULL) && !__builtin_add_overflow(newest_s, 1, &times[1].tv_sec))
		futimens(fd, times);
}

static int open_scratch(int folder_fd)
{
	return openat(folder_fd, SCRATCH_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* Closes @fd, and gives the file its @name if it was @written. */
static bool finish_scratch(int folder_fd, int fd, bool written, const char *name)
{
	if (!close(fd) && written && !renameat(folder_fd, SCRATCH_NAME, folder_fd, name))
		return true;
	unlinkat(folder_fd, SCRATCH_NAME, 0);
	return false;
}

/* Nothing is synced: what a power cut tears fails its checksum, and is made again. */
static bool write_table(struct table_cache *cache, int folder_fd, const struct table_label *label,
			const struct fieldprof_table *table)
{
	int fd = open_scratch(folder_fd);
	char name[TABLE_FILE_NAME_BYTES];
	struct stat status;
	bool written;

	if (fd < 0)
		return false;
	written = table_file_write(fd, label, table);
	date_as_newest(cache, fd);
	written = written && !fstat(fd, &status);
	if (!finish_scratch(folder_fd, fd, written, table_file_name(label, name)))
		return false;
	cache_dir_add(&cache->dir, folder_fd, &status);
	return true;
}

bool table_cache_store(struct table_cache *cache, const struct table_key *key, u32 part,
		       const struct fieldprof_table *table, struct table_origin origin)
{
	const struct table_label label = { key, part, TABLE_FILE_NATIVE_ORDER, origin };
	int fd = cache->folder ? lock_folder(cache) : -1;
	bool kept;

	if (fd < 0)
		return false;
	kept = make_room(cache, fd, TABLE_FILE_HEADER_BYTES + fieldprof_table_bytes(table)) &&
	       write_table(cache, fd, &label, table);
	close(fd);
	return kept;
}

char *table_cache_read_paths(struct table_cache *cache)
{
	if (!cache->has_room_for_paths && cache->max_bytes >= 2 * PATHS_CHARGE_BYTES) {
		cache->max_bytes -= PATHS_CHARGE_BYTES;
		cache->has_room_for_paths = true;
	}
	return cache->folder ? file_text("%s/" TABLE_PATHS_NAME, cache->folder) : NULL;
}

void table_cache_store_paths(struct table_cache *cache, const char *text)
{
	int folder_fd = cache->folder && cache->has_room_for_paths ? lock_folder(cache) : -1;
	int fd = folder_fd >= 0 && make_room(cache, folder_fd, 0) ? open_scratch(folder_fd) : -1;

	if (fd >= 0)
		finish_scratch(folder_fd, fd, file_write(fd, text, strlen(text)), TABLE_PATHS_NAME);
	if (folder_fd >= 0)
		close(folder_fd);
}
