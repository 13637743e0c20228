/* SPDX-License-Identifier: GPL-2.0 */
/* folder/appender.h: the inside of an open folder, for the files that make it up. */
#ifndef FOLDER_APPENDER_H
#define FOLDER_APPENDER_H

#include "folder/append_buffer.h"
#include "folder/compaction.h"
#include "folder/folder.h"

/* A file that is being appended to, and what waits to go there. */
struct appender {
	struct append_buffer buffer;
	struct file_name name; /* its serial number is 0 until the file is about to be made */
	u64 size; /* synced */
	u64 hour;
	u64 waiting_since_ns;
	bool dated; /* has the latest anchor */
	bool ending; /* as soon as it can be flushed */
	bool released; /* a mark that has ended, and stays only until it is written */
};

struct folder {
	struct folder_options options;
	struct folder_health health;
	struct directory dir;
	struct block_packer *packer;
	struct dating dating;
	struct appender minutes;
	VEC(struct appender *) marks;
	u32 boot_number;
	u32 boot_hash;
	bool has_written;
	u64 untold_windows; /* dropped, and in no stored window's counters yet */
	u64 untold_samples;
	struct compaction *compaction;
	u64 disk_quota_bytes; /* see retention_choose() */
	bool merging_failed; /* and is not tried again before the next window */
};

struct append_limits {
	size_t goal_bytes; /* for a window */
	size_t room_bytes; /* for all that may still be added before a flush */
};

/* These three are of append_limits.c. */
struct append_limits appender_limits(const struct folder *folder, const struct appender *appender);
bool appender_is_half_full(const struct folder *folder, const struct appender *appender);
/* Encodes the slices that are queued. */
void appender_seal(const struct folder *folder, struct appender *appender);

/* Buffers what has to come before a window. */
void appender_start(const struct folder *folder, struct appender *appender);
/* Starts a new file if someone has removed this one. */
void appender_notice_loss(struct folder *folder, struct appender *appender);
void appender_flush(struct folder *folder, struct appender *appender);
void appender_end(struct folder *folder, struct appender *appender);
/* Writes a file in one go, and gives it its name only when all of it is synced. */
int appender_commit(struct folder *folder, struct appender *appender, u32 boot_number,
		    u32 boot_hash, struct error *err);

/* Tries again to write the marks that have ended, and frees those that are written. */
void folder_reap_marks(struct folder *folder);

#endif
