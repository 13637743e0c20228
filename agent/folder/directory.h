/* SPDX-License-Identifier: GPL-2.0 */
/*
 * folder/directory.h: a collector's directory: its lock, its files, and the space that they take.
 * Every change to the disk is made here, in an order that a power cut may end anywhere.
 */
#ifndef FOLDER_DIRECTORY_H
#define FOLDER_DIRECTORY_H

#include "base/cache_dir.h"
#include "base/error.h"
#include "format/bytes.h"
#include "format/file_name.h"

struct shelf_file {
	struct file_name name;
	u64 size;
	u64 charge; /* against the quota */
	bool growing;
	bool unmergeable;
};

struct shelf {
	char *path;
	int fd; /* holds the lock; -1 while there is no directory */
	u32 block_bytes;
	VEC(struct shelf_file) files; /* in the order of file_name_compare() */
	u64 used_bytes; /* of those, the tables and the directory itself */
	struct cache_dir tables;
	u64 tables_bytes;
	int scratch_fd; /* a merge's output, or -1 */
	u64 scratch_size;
	u64 written_bytes;
	u64 syncs;
};

void shelf_init(struct shelf *shelf, const char *path);
void shelf_free(struct shelf *shelf);

/* Lists the directory without locking or changing it. */
int shelf_inspect(struct shelf *shelf, struct error *err);
/* Makes and locks the directory if need be, lists it, and removes what a merge left behind. */
int shelf_refresh(struct shelf *shelf, struct error *err);
bool shelf_is_locked(const char *path);
/* Counts the subfolder of tables again, and deletes those that it has no room for. */
void shelf_refresh_tables(struct shelf *shelf, u64 max_bytes);

/* Returns NULL if there is none. Any change to the shelf moves its files. */
struct shelf_file *shelf_find(const struct shelf *shelf, const struct file_name *name);
/* Asks the disk, not the list. */
bool shelf_has_lost(const struct shelf *shelf, const struct file_name *name);
/* The most that a file of @size can be charged. */
u64 shelf_charge(const struct shelf *shelf, u64 size);
/* The file system's size, or 0 if it has none. */
u64 shelf_capacity(const struct shelf *shelf);
/* What may be written before the share that always stays free is reached. */
u64 shelf_spare_bytes(const struct shelf *shelf);

/*
 * Writes at @offset and syncs, making a growing file if @offset is 0. After a failure the same
 * bytes, with or without more behind them, may be written again.
 */
int shelf_append(struct shelf *shelf, const struct file_name *name, u64 offset, const bytes *data,
		 struct error *err);
int shelf_remove(struct shelf *shelf, const struct file_name *name, struct error *err);
/* Returns a descriptor to close(). */
int shelf_open(const struct shelf *shelf, const struct file_name *name, struct error *err);

/* Appends to the scratch file, which readers do not see. */
int shelf_write_scratch(struct shelf *shelf, const bytes *data, struct error *err);
/* Syncs the scratch file and names it; then removes the files that it replaces. */
int shelf_commit_scratch(struct shelf *shelf, const struct file_name *name, struct error *err);
void shelf_drop_scratch(struct shelf *shelf);

/* Keeps a flag that outlives the collector if it is cut off. Returns what the flag was. */
bool shelf_set_busy(struct shelf *shelf, bool busy);

#endif
