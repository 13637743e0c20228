/* SPDX-License-Identifier: GPL-2.0 */
/* folder/retention.h: how a quota is shared out, and which files give way when it is reached. */
#ifndef FOLDER_RETENTION_H
#define FOLDER_RETENTION_H

#include "base/units.h"
#include "folder/directory.h"

#define NS_PER_HOUR (3600 * NS_PER_S)
#define NS_PER_DAY (24 * NS_PER_HOUR)

/* A file is finished at this size, and a merge reads about as much. */
u64 retention_file_bytes(u64 quota_bytes);

/* Appending leaves this much of the quota to a merge's output. */
u64 retention_scratch_bytes(const struct directory *dir, u64 quota_bytes);
/* What one window of a kind is thinned to. */
u64 retention_window_bytes(u64 quota_bytes, enum file_kind kind);
/* What a window that has just been collected may spend on call paths and all else, on average. */
u64 retention_allowance(u64 quota_bytes, u64 samples);

/* Neighbours of one kind, oldest first, so that one name can say what their merger replaces. */
typedef VEC(struct file_name) file_name_vec;

enum retention_action {
	RETENTION_ACTION_NONE,
	RETENTION_ACTION_JOIN, /* a merge, because there are too many files */
	RETENTION_ACTION_MERGE, /* for room */
	RETENTION_ACTION_DELETE,
};

/* Whether an append is waiting for room in the quota, and what may be deleted for it. */
enum retention_need {
	RETENTION_NEED_NONE,
	RETENTION_NEED_MODEST, /* only automatic marks */
	RETENTION_NEED_ANY,
};

/*
 * Says what to do next, and to which @files, which start empty. *@disk_quota_bytes starts as 0, and
 * keeps what the directory took when the disk ran short.
 */
enum retention_action retention_choose(const struct directory *dir, u64 quota_bytes,
				       u64 *disk_quota_bytes, enum retention_need need,
				       file_name_vec *files);

#endif
