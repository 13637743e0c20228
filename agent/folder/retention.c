// SPDX-License-Identifier: GPL-2.0
#include "folder/retention.h"

/* Each takes memory and a look at every rotation, however small it is. */
#define MAX_FILES 1024
#define MAX_FILES_MERGED 64
#define MIN_ALLOWANCE_BYTES (16 << 10)
/* A folder with less than this share of its quota has no room to give that would matter. */
#define LEAST_DISK_MERGE_SHARE 8
/* What automatic marks may keep once room is short. */
#define AUTOMATIC_SHARE 16

enum tier {
	TIER_MINUTES,
	TIER_HOURS,
	TIER_DAYS,
	TIERS
};

/* Of the space in use. At 64 MiB, minutes get most of a day of four busy cores. */
static const unsigned int shares[TIERS] = { 9, 2, 5 };

struct usage {
	u64 bytes[TIERS];
	u64 files[TIERS];
	u64 promised_bytes; /* to the file of minutes that is growing */
	u64 automatic_bytes; /* these two are of marks */
	u32 nr_automatic;
};

u64 retention_scratch_bytes(const struct directory *dir, u64 quota_bytes)
{
	return directory_charge(dir, 2 * retention_file_bytes(quota_bytes));
}

u64 retention_window_bytes(u64 quota_bytes, enum file_kind kind)
{
	u64 unmerged = retention_file_bytes(quota_bytes) / 2;
	u64 merged = MIN(MAX(quota_bytes / 1024, 16ULL << 10), unmerged);

	if (kind == FILE_KIND_MINUTES || file_kind_is_mark(kind))
		return unmerged;
	return kind == FILE_KIND_THINNEST_DAYS ? merged / 4 : merged;
}

/* At 64 MiB, under a tenth of what perf takes for a sample. More room buys more stacks. */
u64 retention_allowance(u64 quota_bytes, u64 samples)
{
	return MAX(MIN(samples, U32_MAX) / 2 * 3, MIN_ALLOWANCE_BYTES) *
	       MAX(quota_bytes >> 20, 64) / 64;
}

static struct usage measure_usage(const struct directory *dir, u64 quota_bytes)
{
	struct usage usage = { .promised_bytes = retention_file_bytes(quota_bytes) };

	vec_for_each(file, &dir->files) {
		enum tier tier = file->unmergeable ? TIER_DAYS :
						     MIN((int)file->name.kind, TIER_DAYS);

		if (file->name.kind == FILE_KIND_AUTO_MARK) {
			usage.automatic_bytes += file->charge;
			usage.nr_automatic++;
		}
		if (file_kind_is_mark(file->name.kind))
			continue;
		if (file->growing) {
			usage.promised_bytes -= MIN(usage.promised_bytes, file->charge);
		} else {
			usage.bytes[tier] += file->charge;
			usage.files[tier]++;
		}
	}
	return usage;
}

/* Finds the oldest run. Merging the last kind gains nothing unless it joins files. */
static bool find_run(const struct directory *dir, u64 quota_bytes, enum file_kind kind,
		     file_name_vec *run)
{
	size_t least = kind == FILE_KIND_THINNEST_DAYS ? 2 : 1;
	u64 size = 0;

	vec_for_each(file, &dir->files) {
		bool usable = file->name.kind == kind && !file->growing && !file->unmergeable;

		if (file_kind_is_mark(file->name.kind))
			continue;
		if (!usable || size + file->size > retention_file_bytes(quota_bytes) ||
		    run->len == MAX_FILES_MERGED) {
			if (run->len >= least)
				return true;
			run->len = size = 0;
		}
		if (usable) {
			vec_push(run, file->name);
			size += file->size;
		}
	}
	if (run->len < least)
		run->len = 0;
	return run->len;
}

static bool find_run_in_tier(const struct directory *dir, u64 quota_bytes, enum tier tier,
			     file_name_vec *run)
{
	enum file_kind last = tier == TIER_DAYS ? FILE_KIND_THINNEST_DAYS : (enum file_kind)tier;

	for (enum file_kind kind = (enum file_kind)tier; kind <= last; kind++)
		if (find_run(dir, quota_bytes, kind, run))
			return true;
	return false;
}

/* Tries the tiers in the order of how far they are over their shares. */
static bool find_merge(const struct directory *dir, u64 quota_bytes, const u64 weights[TIERS],
		       file_name_vec *run)
{
	bool tried[TIERS] = {};

	for (int round = 0; round < TIERS; round++) {
		int worst = -1;

		for (int tier = 0; tier < TIERS; tier++)
			if (!tried[tier] && (worst < 0 || weights[tier] * shares[worst] >
								  weights[worst] * shares[tier]))
				worst = tier;
		if (find_run_in_tier(dir, quota_bytes, worst, run))
			return true;
		tried[worst] = true;
	}
	return false;
}

static bool find_oldest(const struct directory *dir, enum file_kind first, enum file_kind last,
			file_name_vec *files)
{
	vec_for_each(file, &dir->files) {
		if (!file->growing && file->name.kind >= first && file->name.kind <= last) {
			vec_push(files, file->name);
			return true;
		}
	}
	return false;
}

static bool find_oldest_history(const struct directory *dir, file_name_vec *files)
{
	return find_oldest(dir, FILE_KIND_MINUTES, FILE_KIND_THINNEST_DAYS, files);
}

static bool find_oldest_automatic(const struct directory *dir, file_name_vec *files)
{
	return find_oldest(dir, FILE_KIND_AUTO_MARK, FILE_KIND_AUTO_MARK, files);
}

/* The newest stays, however large it is. */
static bool automatic_marks_crowd(const struct usage *usage, u64 quota_bytes)
{
	return usage->nr_automatic > 1 && usage->automatic_bytes > quota_bytes / AUTOMATIC_SHARE;
}

static enum retention_action relieve_quota(const struct directory *dir, u64 quota_bytes,
					   const struct usage *usage, enum retention_need need,
					   file_name_vec *files)
{
	/* Days that can shrink no further must not squeeze out the recent minutes for ever. */
	bool days_crowd = usage->bytes[TIER_DAYS] > quota_bytes / 2;

	if (automatic_marks_crowd(usage, quota_bytes) && find_oldest_automatic(dir, files))
		return RETENTION_ACTION_DELETE;
	if (days_crowd ? find_run_in_tier(dir, quota_bytes, TIER_DAYS, files) :
			 find_merge(dir, quota_bytes, usage->bytes, files))
		return RETENTION_ACTION_MERGE;
	if (days_crowd && find_oldest_history(dir, files))
		return RETENTION_ACTION_DELETE;
	if (need != RETENTION_NEED_NONE && find_oldest_automatic(dir, files))
		return RETENTION_ACTION_DELETE;
	if (need == RETENTION_NEED_ANY && (find_oldest_history(dir, files) ||
					   find_oldest(dir, FILE_KIND_MARK, FILE_KIND_MARK, files)))
		return RETENTION_ACTION_DELETE;
	return RETENTION_ACTION_NONE;
}

/*
 * On a disk that has no room for the quota, old recordings make way for new ones and nothing else.
 * If others take what one merge has freed, the folder does not grow back, and there is no second.
 */
static bool must_relieve_disk(const struct directory *dir, u64 quota_bytes, u64 wanted_bytes,
			      u64 *disk_quota_bytes)
{
	u64 spare_bytes = directory_spare_bytes(dir);

	if (spare_bytes / 2 >= wanted_bytes)
		*disk_quota_bytes = 0;
	if (spare_bytes >= wanted_bytes || dir->used_bytes < quota_bytes / LEAST_DISK_MERGE_SHARE ||
	    spare_bytes < directory_charge(dir, retention_file_bytes(quota_bytes) / 2))
		return false;
	*disk_quota_bytes = *disk_quota_bytes ?: dir->used_bytes;
	return dir->used_bytes >= *disk_quota_bytes;
}

enum retention_action retention_choose(const struct directory *dir, u64 quota_bytes,
				       u64 *disk_quota_bytes, enum retention_need need,
				       file_name_vec *files)
{
	struct usage usage = measure_usage(dir, quota_bytes);
	u64 wanted = retention_scratch_bytes(dir, quota_bytes) + usage.promised_bytes +
		     directory_charge(dir, retention_file_bytes(quota_bytes));

	if (need != RETENTION_NEED_NONE || dir->used_bytes + wanted > quota_bytes)
		return relieve_quota(dir, quota_bytes, &usage, need, files);
	/* They have no merged form, and must not fill a small disk or the list of files. */
	if ((usage.nr_automatic > MAX_FILES ||
	     (automatic_marks_crowd(&usage, quota_bytes) && directory_spare_bytes(dir) < wanted)) &&
	    find_oldest_automatic(dir, files))
		return RETENTION_ACTION_DELETE;
	if (must_relieve_disk(dir, quota_bytes, wanted, disk_quota_bytes) &&
	    find_merge(dir, quota_bytes, usage.bytes, files))
		return RETENTION_ACTION_MERGE;
	if (usage.files[TIER_MINUTES] + usage.files[TIER_HOURS] <= MAX_FILES)
		return RETENTION_ACTION_NONE;
	usage.files[TIER_DAYS] = 0;
	return find_merge(dir, quota_bytes, usage.files, files) ? RETENTION_ACTION_JOIN :
								  RETENTION_ACTION_NONE;
}

ONE_COPY u64 retention_file_bytes(u64 quota_bytes)
{
	return MIN(quota_bytes / 32, 8ULL << 20);
}
