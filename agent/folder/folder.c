// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "folder/appender.h"

#define DEFAULT_QUOTA_BYTES (64ULL << 20)
#define DEFAULT_QUOTA_SHARE 10
#define MAX_TABLES_SHARE 8

static u64 quota(const struct folder *folder)
{
	return folder->health.quota_bytes;
}

static void choose_quota(struct folder *folder)
{
	u64 capacity = directory_capacity(&folder->dir) ?: U64_MAX;
	u64 wanted = folder->options.quota_bytes ?:
			     MIN(DEFAULT_QUOTA_BYTES, capacity / DEFAULT_QUOTA_SHARE);

	folder->health.quota_bytes = MAX(MIN(wanted, capacity / 4 * 3), FOLDER_MIN_QUOTA_BYTES);
}

static u32 number_boot(const struct folder *folder)
{
	struct file_name latest = {};

	vec_for_each(file, &folder->dir.files)
		if (file->name.boot_number > latest.boot_number)
			latest = file->name;
	return latest.boot_number + (!latest.boot_number || latest.boot_hash != folder->boot_hash);
}

static int refresh(struct folder *folder, struct error *err)
{
	int ret = directory_refresh(&folder->dir, err);

	choose_quota(folder);
	directory_refresh_tables(&folder->dir, folder_tables_bytes(folder));
	/* The file system with the earlier boots may be mounted only now. */
	folder->boot_number = MAX(folder->boot_number, number_boot(folder));
	return ret;
}

static void update_health(struct folder *folder)
{
	folder->health.used_bytes = folder->dir.used_bytes;
	folder->health.written_bytes = folder->dir.written_bytes;
	folder->health.syncs = folder->dir.syncs;
}

static void tell_finished(const struct folder *folder, const struct file_name *name)
{
	char *path;

	if (!folder->options.finished)
		return;
	path = mem_printf("%s/%s", folder->dir.path, file_name_text(name));
	folder->options.finished(folder->options.context, path);
	free(path);
}

/* The files that a collector was cut off in will never change either. */
static void tell_orphans(const struct folder *folder)
{
	for (size_t i = folder->dir.files.len; i--;) {
		const struct file_name *name = &folder->dir.files.at[i].name;

		tell_finished(folder, name);
		if (!file_kind_is_mark(name->kind))
			break;
	}
}

static enum compaction_state step_compaction(struct folder *folder, struct error *err)
{
	enum compaction_state state = compaction_step(folder->compaction, err);

	if (state == COMPACTION_GOING)
		return state;
	if (state == COMPACTION_DONE)
		tell_finished(folder, compaction_result(folder->compaction));
	compaction_free(folder->compaction);
	folder->compaction = NULL;
	return state;
}

/* Returns 1 if it got on, 0 if there is nothing to do, or an error. */
static int do_action(struct folder *folder, enum retention_need need, struct error *err)
{
	struct directory *dir = &folder->dir;
	file_name_vec files = {};
	enum retention_action action;
	int ret;

	if (folder->compaction)
		return step_compaction(folder, err) == COMPACTION_FAILED ? err->code : 1;

	/* The list is good enough for seeing that all is well, but not for acting on. */
	action = retention_choose(dir, quota(folder), &folder->disk_quota_bytes, need, &files);
	vec_free(&files);
	if (action == RETENTION_ACTION_NONE && need == RETENTION_NEED_NONE)
		return 0;
	if (refresh(folder, err))
		return err->code;

	action = retention_choose(dir, quota(folder), &folder->disk_quota_bytes, need, &files);
	ret = action != RETENTION_ACTION_NONE;
	if (action == RETENTION_ACTION_DELETE) {
		ret = directory_remove(dir, &files.at[0], err) ?: 1;
		folder->health.deleted_files += ret > 0;
	} else if (action != RETENTION_ACTION_NONE) {
		folder->compaction = compaction_new(dir, &files, quota(folder),
						    action != RETENTION_ACTION_JOIN,
						    folder->options.memory_bytes, folder->packer);
	}
	vec_free(&files);
	return ret;
}

bool folder_tidy(struct folder *folder)
{
	struct error err;
	int ret;

	if (folder->merging_failed)
		return false;
	ret = do_action(folder, RETENTION_NEED_NONE, &err);
	folder->merging_failed = ret < 0;
	update_health(folder);
	return ret > 0;
}

static bool fits_quota(const struct folder *folder, const struct appender *appender)
{
	const struct directory *dir = &folder->dir;
	const struct directory_file *file = directory_find(dir, &appender->name);
	u64 others = dir->used_bytes - (file ? file->charge : 0);
	u64 own = directory_charge(dir, appender->size + appender->buffer.blocks.len);

	/* The block is for the directory to grow by. */
	return others + own + dir->block_bytes + retention_scratch_bytes(dir, quota(folder)) <=
	       quota(folder);
}

static int make_room(struct folder *folder, const struct appender *appender, struct error *err)
{
	bool automatic = appender->name.kind == FILE_KIND_AUTO_MARK;

	while (!fits_quota(folder, appender)) {
		int ret = do_action(folder, automatic ? RETENTION_NEED_MODEST : RETENTION_NEED_ANY,
				    err);

		if (ret < 0)
			return ret;
		if (ret || fits_quota(folder, appender))
			continue;
		error_describe(err, -EDQUOT,
			       "%s is at its quota, and nothing in it can be merged or deleted",
			       folder->dir.path);
		return error_advise(err, "Raise --quota.");
	}
	return 0;
}

static void name_appender(struct folder *folder, struct appender *appender)
{
	u32 serial = folder->minutes.name.last;

	vec_for_each(mark, &folder->marks)
		serial = MAX(serial, (*mark)->name.last);
	vec_for_each(file, &folder->dir.files)
		serial = MAX(serial, file->name.last);
	appender->name.first = appender->name.last = serial + 1;
	appender->name.boot_number = folder->boot_number;
	appender->name.boot_hash = folder->boot_hash;
	appender->name.salt = hash_unique();
}

static void put_header_first(bytes *blocks)
{
	bytes whole = {};

	block_put_file_header(&whole);
	put_raw(&whole, blocks->at, blocks->len);
	vec_free(blocks);
	*blocks = whole;
}

/* Leaves the file behind. What still waits goes to the next. */
static void leave_file(struct folder *folder, struct appender *appender)
{
	struct directory_file *file = directory_find(&folder->dir, &appender->name);

	if (file)
		file->growing = false;
	appender->name = (struct file_name){ .kind = appender->name.kind };
	appender->size = 0;
	appender->dated = appender->ending = false;
	append_buffer_renumber(&appender->buffer);
	if (appender->buffer.blocks.len)
		put_header_first(&appender->buffer.blocks);
}

void appender_notice_loss(struct folder *folder, struct appender *appender)
{
	if (appender->size && directory_has_lost(&folder->dir, &appender->name))
		leave_file(folder, appender);
}

static int prepare_file(struct folder *folder, struct appender *appender, struct error *err)
{
	if (refresh(folder, err))
		return err->code;
	if (directory_set_busy(&folder->dir, true) && !folder->has_written)
		tell_orphans(folder);
	folder->has_written = true;
	/* A name that never reached the disk may since have come within a merged file's range. */
	if (!directory_find(&folder->dir, &appender->name))
		name_appender(folder, appender);
	return 0;
}

static int write_appender(struct folder *folder, struct appender *appender, struct error *err)
{
	bytes *blocks = &appender->buffer.blocks;

	appender_notice_loss(folder, appender);
	directory_refresh_tables(&folder->dir, folder_tables_bytes(folder));
	if ((!appender->size && prepare_file(folder, appender, err)) ||
	    make_room(folder, appender, err) ||
	    directory_append(&folder->dir, &appender->name, appender->size, blocks, err))
		return err->code;
	appender->size += blocks->len;
	vec_free(blocks);
	return 0;
}

void appender_flush(struct folder *folder, struct appender *appender)
{
	struct error err;

	appender_seal(folder, appender);
	if (appender->buffer.blocks.len)
		folder->health.trouble = write_appender(folder, appender, &err) ? err :
										  (struct error){};
	if (appender->ending && !appender->buffer.blocks.len) {
		if (appender->size)
			tell_finished(folder, &appender->name);
		leave_file(folder, appender);
	}
	update_health(folder);
}

static void date_appender(const struct folder *folder, struct appender *appender)
{
	if (folder->dating.boot && !appender->dated)
		append_buffer_add_anchor(&appender->buffer, &folder->dating);
	appender->dated = true;
}

void appender_end(struct folder *folder, struct appender *appender)
{
	if (appender->size || appender->buffer.blocks.len)
		date_appender(folder, appender);
	appender->ending = true;
	appender_flush(folder, appender);
}

int appender_commit(struct folder *folder, struct appender *appender, u32 boot_number,
		    u32 boot_hash, struct error *err)
{
	struct directory *dir = &folder->dir;
	int ret = prepare_file(folder, appender, err) ?: make_room(folder, appender, err);

	if (ret)
		return ret;
	/* There is one scratch file. */
	compaction_free(folder->compaction);
	folder->compaction = NULL;
	appender->name.boot_number = boot_number;
	appender->name.boot_hash = boot_hash;
	if (directory_write_scratch(dir, &appender->buffer.blocks, err) ||
	    directory_commit_scratch(dir, &appender->name, err) || directory_sync(dir, err))
		ret = err->code;
	directory_drop_scratch(dir);
	if (!ret)
		tell_finished(folder, &appender->name);
	update_health(folder);
	return ret;
}

static void free_mark(struct appender *mark)
{
	append_buffer_free(&mark->buffer);
	free(mark);
}

void folder_reap_marks(struct folder *folder)
{
	for (size_t i = folder->marks.len; i--;) {
		struct appender *mark = folder->marks.at[i];

		if (mark->released)
			appender_flush(folder, mark);
		if (!mark->released || mark->buffer.blocks.len)
			continue;
		free_mark(mark);
		folder->marks.at[i] = folder->marks.at[--folder->marks.len];
	}
}

void appender_start(const struct folder *folder, struct appender *appender)
{
	if (!appender->buffer.blocks.len && !appender->size)
		block_put_file_header(&appender->buffer.blocks);
	date_appender(folder, appender);
}

static void tell_drops(const struct folder *folder, struct dict *dict, struct window *window)
{
	struct window_counter windows = { dict_add_string(dict, "dropped_windows"),
					  folder->untold_windows };
	struct window_counter samples = { dict_add_string(dict, "dropped_samples"),
					  folder->untold_samples };

	vec_push(&window->counters, windows);
	vec_push(&window->counters, samples);
	window->origin =
		dict_add_property(dict, window->origin, "note",
				  "some windows were dropped: the folder could not be written");
}

static bool add_minute(struct folder *folder, const struct dict *dict, const struct window *window)
{
	struct appender *appender = &folder->minutes;
	struct append_limits limits;
	struct window copy;

	if (!appender_limits(folder, appender).room_bytes)
		return false;
	if (!appender->buffer.blocks.len)
		appender->waiting_since_ns = window->start_ns;
	appender_start(folder, appender);
	limits = appender_limits(folder, appender);
	append_buffer_import(&appender->buffer, &copy, dict, window,
			     window->trace ? 0 :
					     retention_allowance(quota(folder),
								 window_samples(window, dict)));
	if (folder->untold_windows)
		tell_drops(folder, &appender->buffer.dict, &copy);
	return append_buffer_add(&appender->buffer, &copy, limits.goal_bytes, limits.room_bytes);
}

static void count_drop(struct folder *folder, u64 samples)
{
	folder->health.dropped_windows++;
	folder->untold_windows++;
	folder->health.dropped_samples += samples;
	folder->untold_samples += samples;
}

void folder_add_window(struct folder *folder, const struct dict *dict, const struct window *window)
{
	u64 hour = dating_span(&folder->dating, window, NS_PER_HOUR);
	u64 half_ns = (window->end_ns - window->start_ns) / 2;
	struct appender *appender = &folder->minutes;

	folder->merging_failed = false;
	if (folder->health.trouble.code)
		appender_flush(folder, appender);
	folder_reap_marks(folder);

	/* A file ends only between flushes, so ending one costs no sync. */
	appender_notice_loss(folder, appender);
	if (!appender->buffer.blocks.len &&
	    (hour != appender->hour || appender->size >= retention_file_bytes(quota(folder)))) {
		appender->ending = true;
		appender_flush(folder, appender);
		appender->hour = hour;
	}

	if (add_minute(folder, dict, window))
		folder->untold_windows = folder->untold_samples = 0;
	else
		count_drop(folder, window_samples(window, dict));
	if (window->end_ns + half_ns - appender->waiting_since_ns >= folder->options.flush_ns ||
	    appender_is_half_full(folder, appender))
		appender_flush(folder, appender);
}

void folder_add_anchor(struct folder *folder, const struct dict *dict, const struct anchor *anchor)
{
	dating_set(&folder->dating, dict, anchor);
	folder->minutes.dated = false;
	vec_for_each(mark, &folder->marks)
		(*mark)->dated = false;
}

void folder_flush(struct folder *folder)
{
	appender_flush(folder, &folder->minutes);
	vec_for_each(mark, &folder->marks)
		appender_flush(folder, *mark);
}

static bool may_pass(int code)
{
	return code == -EROFS || code == -ENOSPC || code == -EDQUOT || code == -EIO;
}

static int open_dir(struct folder *folder, struct error *err)
{
	const char *path = folder->dir.path;
	int ret = refresh(folder, err);

	if (!ret && access(path, W_OK))
		ret = error_errno(err, "cannot write to %s", path);
	if (may_pass(ret)) {
		folder->health.trouble = *err;
		return 0;
	}
	if (ret && ret != -EBUSY)
		error_advise(err, "Give --dir a folder that you may write to.");
	return ret;
}

struct folder *folder_open(const struct folder_options *options, struct error *err)
{
	const char *boot_id = options->boot_id ?: "";
	struct folder *folder;

	if (options->quota_bytes && options->quota_bytes < FOLDER_MIN_QUOTA_BYTES) {
		error_describe(err, -EINVAL, "a quota of %llu bytes is too small",
			       options->quota_bytes);
		error_advise(err, "Give at least %lluK.", FOLDER_MIN_QUOTA_BYTES >> 10);
		return NULL;
	}

	folder = mem_new(struct folder);
	folder->options = *options;
	folder->options.memory_bytes = options->memory_bytes ?: FOLDER_DEFAULT_MEMORY_BYTES;
	folder->packer = block_packer_new();
	folder->boot_hash = hash_fnv(HASH_FNV_START, boot_id, strlen(boot_id));
	append_buffer_init(&folder->minutes.buffer, folder->packer,
			   folder->options.memory_bytes / 2);
	directory_init(&folder->dir, options->path);
	if (open_dir(folder, err)) {
		folder_close(folder);
		return NULL;
	}
	update_health(folder);
	return folder;
}

void folder_close(struct folder *folder)
{
	if (!folder)
		return;
	appender_end(folder, &folder->minutes);
	folder_reap_marks(folder);
	if (folder->has_written && !folder->health.trouble.code)
		directory_set_busy(&folder->dir, false);
	compaction_free(folder->compaction);
	directory_free(&folder->dir);
	vec_for_each(mark, &folder->marks)
		free_mark(*mark);
	vec_free(&folder->marks);
	append_buffer_free(&folder->minutes.buffer);
	block_packer_free(folder->packer);
	free(folder->dating.boot);
	free(folder);
}

u32 folder_boot_number(const struct folder *folder)
{
	return folder->boot_number;
}

const struct folder_health *folder_health(const struct folder *folder)
{
	return &folder->health;
}

char *folder_tables_path(const struct folder *folder)
{
	return mem_printf("%s/" FOLDER_TABLES_NAME, folder->dir.path);
}

u64 folder_tables_bytes(const struct folder *folder)
{
	return quota(folder) / MAX_TABLES_SHARE;
}
