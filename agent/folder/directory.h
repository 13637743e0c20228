/* SPDX-License-Identifier: GPL-2.0 */
/*
 * folder/directory.h: a collector's directory: its lock, its files, and the space that they take.
 * Every change to the disk is made here, in an order that a power cut may end anywhere.
 *
 * A merge writes a scratch file, syncs it, renames it, syncs the directory, and only then unlinks
 * its sources. So the next run has only to remove the scratch file, and any file whose serial
 * numbers lie within a merged file's.
 */
#ifndef FOLDER_DIRECTORY_H
#define FOLDER_DIRECTORY_H

#include "base/cache_dir.h"
#include "base/error.h"
#include "format/bytes.h"
#include "format/file_name.h"

struct directory_file {
	struct file_name name;
	u64 size;
	u64 charge; /* against the quota */
	bool growing;
	bool unmergeable;
};

struct directory {
	char *path;
	int fd; /* holds the lock; -1 while there is no directory */
	u32 block_bytes;
	VEC(struct directory_file) files; /* in the order of file_name_compare() */
	u64 used_bytes; /* of those, the tables and the directory itself */
	struct cache_dir tables;
	u64 tables_bytes;
	int scratch_fd; /* a merge's output, or -1 */
	u64 scratch_size;
	u64 written_bytes;
	u64 syncs;
};

void directory_init(struct directory *dir, const char *path);
void directory_free(struct directory *dir);

/* Lists the directory without locking or changing it. */
int directory_inspect(struct directory *dir, struct error *err);
/* Makes and locks the directory if need be, lists it, and removes what a merge left behind. */
int directory_refresh(struct directory *dir, struct error *err);
bool directory_is_locked(const char *path);
/* Counts the subfolder of tables again, and deletes those that it has no room for. */
void directory_refresh_tables(struct directory *dir, u64 max_bytes);

/* Returns NULL if there is none. Any change to the directory moves its files. */
struct directory_file *directory_find(const struct directory *dir, const struct file_name *name);
/* Asks the disk, not the list. */
bool directory_has_lost(const struct directory *dir, const struct file_name *name);
/* The most that a file of @size can be charged. */
u64 directory_charge(const struct directory *dir, u64 size);
/* The file system's size, or 0 if it has none. */
u64 directory_capacity(const struct directory *dir);
/* What may be written before the share that always stays free is reached. */
u64 directory_spare_bytes(const struct directory *dir);

/*
 * Writes at @offset and syncs, making a growing file if @offset is 0. After a failure the same
 * bytes, with or without more behind them, may be written again.
 */
int directory_append(struct directory *dir, const struct file_name *name, u64 offset,
		     const bytes *data, struct error *err);
int directory_remove(struct directory *dir, const struct file_name *name, struct error *err);
/* Returns a descriptor to close(). */
int directory_open(const struct directory *dir, const struct file_name *name, struct error *err);

/* Appends to the scratch file, which readers do not see. */
int directory_write_scratch(struct directory *dir, const bytes *data, struct error *err);
/* Syncs the scratch file and names it; then removes the files that it replaces. */
int directory_commit_scratch(struct directory *dir, const struct file_name *name,
			     struct error *err);
void directory_drop_scratch(struct directory *dir);
/* Makes its names last. */
int directory_sync(struct directory *dir, struct error *err);

/* Keeps a flag that outlives the collector if it is cut off. Returns what the flag was. */
bool directory_set_busy(struct directory *dir, bool busy);

#endif
