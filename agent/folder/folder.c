// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/hash.h"
#include "folder/compaction.h"
#include "folder/append_buffer.h"
#include "folder/folder.h"

#define DEFAULT_QUOTA_BYTES (64ULL << 20)
#define DEFAULT_QUOTA_SHARE 10
#define MAX_WAITING_BYTES (1ULL << 20)
#define MAX_MARK_SHARE 4
#define MAX_TABLES_SHARE 8

/* A file that is being appended to, and what waits to go there. */
struct appender {
	struct append_buffer buffer;
	struct file_name name; /* its serial number is 0 until the file is about to be made */
	u64 size; /* synced */
	u64 hour;
	u64 waiting_since_ns;
	bool dated; /* has the latest anchor */
	bool ending; /* as soon as it can be flushed */
};

struct folder {
	struct folder_options options;
	struct folder_health health;
	struct directory dir;
	struct block_packer *packer;
	struct dating dating;
	struct appender minutes;
	struct appender marks;
	u32 boot_number;
	u32 boot_hash;
	bool has_written;
	u64 untold_windows; /* dropped, and in no stored window's counters yet */
	u64 untold_samples;
	struct compaction *compaction;
	u64 disk_quota_bytes; /* see retention_choose() */
	bool merging_failed; /* and is not tried again before the next window */
};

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
		if (name->kind != FILE_KIND_MARK)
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
static int do_action(struct folder *folder, bool needed, struct error *err)
{
	struct directory *dir = &folder->dir;
	file_name_vec files = {};
	enum retention_action action;
	int ret;

	if (folder->compaction)
		return step_compaction(folder, err) == COMPACTION_FAILED ? err->code : 1;

	/* The list is good enough for seeing that all is well, but not for acting on. */
	action = retention_choose(dir, quota(folder), &folder->disk_quota_bytes, needed, &files);
	vec_free(&files);
	if (action == RETENTION_ACTION_NONE && !needed)
		return 0;
	if (refresh(folder, err))
		return err->code;

	action = retention_choose(dir, quota(folder), &folder->disk_quota_bytes, needed, &files);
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
	ret = do_action(folder, false, &err);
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
	while (!fits_quota(folder, appender)) {
		int ret = do_action(folder, true, err);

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
	u32 serial = MAX(folder->minutes.name.last, folder->marks.name.last);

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

static void notice_loss(struct folder *folder, struct appender *appender)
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

	notice_loss(folder, appender);
	directory_refresh_tables(&folder->dir, folder_tables_bytes(folder));
	if ((!appender->size && prepare_file(folder, appender, err)) ||
	    make_room(folder, appender, err) ||
	    directory_append(&folder->dir, &appender->name, appender->size, blocks, err))
		return err->code;
	appender->size += blocks->len;
	vec_free(blocks);
	return 0;
}

static void flush_appender(struct folder *folder, struct appender *appender)
{
	struct error err;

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

static void end_appender(struct folder *folder, struct appender *appender)
{
	if (appender->size || appender->buffer.blocks.len)
		date_appender(folder, appender);
	appender->ending = true;
	flush_appender(folder, appender);
}

static size_t max_waiting_bytes(const struct folder *folder)
{
	return MIN(2 * retention_file_bytes(quota(folder)), MAX_WAITING_BYTES);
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

/* As the buffer fills, windows are thinned harder, so that it holds the totals of many. */
static bool add_to_appender(struct folder *folder, struct appender *appender,
			    const struct dict *dict, const struct window *window)
{
	size_t goal = retention_window_bytes(quota(folder), appender->name.kind);
	size_t room = max_waiting_bytes(folder);
	bytes *blocks = &appender->buffer.blocks;
	struct window copy;

	if (blocks->len >= room)
		return false;
	if (!blocks->len)
		appender->waiting_since_ns = window->start_ns;
	if (!blocks->len && !appender->size)
		block_put_file_header(blocks);
	date_appender(folder, appender);

	room -= MIN(room, blocks->len);
	if (folder->health.trouble.code)
		goal = MIN(goal, room / 16);
	append_buffer_import(&appender->buffer, &copy, dict, window,
			     appender == &folder->minutes ?
				     retention_allowance(quota(folder),
							 window_samples(window, dict)) :
				     0);
	if (folder->untold_windows && appender == &folder->minutes)
		tell_drops(folder, &appender->buffer.dict, &copy);
	return append_buffer_add(&appender->buffer, &copy, goal, room);
}

static void count_drop(struct folder *folder, u64 samples)
{
	folder->health.dropped_windows++;
	folder->untold_windows++;
	folder->health.dropped_samples += samples;
	folder->untold_samples += samples;
}

static bool is_half_full(const struct folder *folder, const struct appender *appender)
{
	return appender->buffer.blocks.len >= max_waiting_bytes(folder) / 2;
}

void folder_add_window(struct folder *folder, const struct dict *dict, const struct window *window)
{
	u64 hour = dating_span(&folder->dating, window, NS_PER_HOUR);
	u64 half_ns = (window->end_ns - window->start_ns) / 2;
	struct appender *appender = &folder->minutes;

	folder->merging_failed = false;
	if (folder->health.trouble.code)
		flush_appender(folder, appender);
	if (folder->marks.ending)
		flush_appender(folder, &folder->marks);

	/* A file ends only between flushes, so ending one costs no sync. */
	notice_loss(folder, appender);
	if (!appender->buffer.blocks.len &&
	    (hour != appender->hour || appender->size >= retention_file_bytes(quota(folder)))) {
		appender->ending = true;
		flush_appender(folder, appender);
		appender->hour = hour;
	}

	if (add_to_appender(folder, appender, dict, window))
		folder->untold_windows = folder->untold_samples = 0;
	else
		count_drop(folder, window_samples(window, dict));
	if (window->end_ns + half_ns - appender->waiting_since_ns >= folder->options.flush_ns ||
	    is_half_full(folder, appender))
		flush_appender(folder, appender);
}

u64 folder_mark_bytes(const struct folder *folder)
{
	return quota(folder) / MAX_MARK_SHARE;
}

void folder_add_marked(struct folder *folder, const struct dict *dict, const struct window *slice)
{
	struct appender *appender = &folder->marks;

	/* A span that could not be ended yet shares its file with this one. */
	appender->ending = false;
	notice_loss(folder, appender);
	/* A slice that finds no room loses only its time: its minute still holds the samples. */
	if (appender->size < folder_mark_bytes(folder))
		add_to_appender(folder, appender, dict, slice);
	if (is_half_full(folder, appender))
		flush_appender(folder, appender);
}

void folder_end_mark(struct folder *folder)
{
	end_appender(folder, &folder->marks);
}

void folder_add_anchor(struct folder *folder, const struct dict *dict, const struct anchor *anchor)
{
	dating_set(&folder->dating, dict, anchor);
	folder->minutes.dated = folder->marks.dated = false;
}

void folder_flush(struct folder *folder)
{
	flush_appender(folder, &folder->minutes);
	flush_appender(folder, &folder->marks);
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
	folder->marks.name.kind = FILE_KIND_MARK;
	append_buffer_init(&folder->minutes.buffer, folder->packer,
			   folder->options.memory_bytes / 2);
	append_buffer_init(&folder->marks.buffer, folder->packer, folder->options.memory_bytes / 8);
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
	end_appender(folder, &folder->minutes);
	end_appender(folder, &folder->marks);
	if (folder->has_written && !folder->health.trouble.code)
		directory_set_busy(&folder->dir, false);
	compaction_free(folder->compaction);
	directory_free(&folder->dir);
	append_buffer_free(&folder->marks.buffer);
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
