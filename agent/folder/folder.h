/* SPDX-License-Identifier: GPL-2.0 */
/*
 * folder/folder.h: the folder that a collector fills for months. See docs/reference/storage.md.
 *
 * It reads no clock: time is that of the windows. It copies what it is given and keeps no pointer
 * to a caller's dictionary, which may be replaced between any two calls at no cost in bytes stored.
 * Once it is open nothing fails: what cannot be written waits in a bounded buffer, or is dropped
 * and counted, and folder_health() says so.
 */
#ifndef FOLDER_FOLDER_H
#define FOLDER_FOLDER_H

#include "base/error.h"
#include "profile/window.h"

#define FOLDER_MIN_QUOTA_BYTES (256ULL << 10)
#define FOLDER_DEFAULT_MEMORY_BYTES (8ULL << 20)

struct folder_options {
	const char *path; /* made if it is missing, with its parents */
	const char *boot_id;
	u64 quota_bytes; /* 0 for the lesser of 64 MiB and a tenth of the file system */
	u64 flush_ns; /* windows wait until they span this long; 0 syncs each */
	u64 memory_bytes; /* the folder's share of the collector's; 0 for the default */
	/* May be NULL. Told of each file that will never change again; it may be merged away soon. */
	void (*finished)(void *context, const char *path);
	void *context;
};

struct folder_health {
	struct error trouble; /* why writing fails now; its code is 0 while all is well */
	u64 quota_bytes;
	u64 used_bytes;
	/* Since the folder was opened: */
	u64 written_bytes; /* merging included */
	u64 syncs;
	u64 dropped_windows; /* that could not be written; the next one stored has a note */
	u64 dropped_samples;
	u64 deleted_files; /* for lack of room, when nothing was left to merge */
};

struct appender;
struct folder;

/*
 * Locks the folder, and clears up after a power cut. Fails with -EBUSY if another collector has it,
 * and -EINVAL for a quota that is too small. A full or read-only file system is only trouble.
 * Other people's files are never touched, and do not count towards the quota.
 */
struct folder *folder_open(const struct folder_options *options, struct error *err);
/* Flushes, and finishes the open files. Takes NULL. */
void folder_close(struct folder *folder);

/* 1 for the first boot that stored anything here, and so on. For the property "boot_number". */
u32 folder_boot_number(const struct folder *folder);
const struct folder_health *folder_health(const struct folder *folder);

/*
 * Where to keep unwind tables, to free(), and the most that they may take. What they do take is
 * counted at each flush, and the oldest are deleted if that is more, as after a cut in the quota.
 */
char *folder_tables_path(const struct folder *folder);
u64 folder_tables_bytes(const struct folder *folder);

/* Goes out with the next window, and again in each later file. */
void folder_add_anchor(struct folder *folder, const struct dict *dict, const struct anchor *anchor);
/* Appends a window, flushing if that is due. If it needs room, it merges or deletes first. */
void folder_add_window(struct folder *folder, const struct dict *dict, const struct window *window);

/* Once a marked span takes this much, its later slices are left out. */
u64 folder_mark_bytes(const struct folder *folder);
/*
 * Each mark has a file of its own, and several may be open. When room is short, @automatic ones give
 * way to everything else. End each before the folder is closed.
 */
struct appender *folder_begin_mark(struct folder *folder, bool automatic);
/* The slice's origin has the property "mark". */
void folder_add_marked(struct folder *folder, struct appender *mark, const struct dict *dict,
		       const struct window *slice);
void folder_end_mark(struct folder *folder, struct appender *mark);

/*
 * The number of the boot before this one. If that stored nothing, this boot moves up to make room
 * for it, so ask before the first window is collected.
 */
u32 folder_number_earlier_boot(struct folder *folder, const char *boot_id);

struct earlier_mark {
	const char *boot_id;
	u32 boot_number;
	const struct anchor *anchor; /* may be NULL */
	const struct dict *dict;
	const struct window *slices; /* in order, and with all of their properties */
	size_t nr_slices;
};

/* Stores and syncs all of it or nothing, less its oldest slices if it passes folder_mark_bytes(). */
int folder_add_earlier_mark(struct folder *folder, const struct earlier_mark *earlier,
			    struct error *err);

/* Writes and syncs whatever waits, the open marks included. */
void folder_flush(struct folder *folder);

/*
 * Does a little of the merging that keeps room ahead of need: about one stored window's worth.
 * Returns whether there is more to do. Call it between other work, after each window, until not.
 */
bool folder_tidy(struct folder *folder);

#endif
