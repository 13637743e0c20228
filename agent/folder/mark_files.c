// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/hash.h"
#include "folder/appender.h"

#define MARK_DICT_SHARE 8

static void init_mark(struct folder *folder, struct appender *mark, enum file_kind kind)
{
	*mark = (struct appender){ .name.kind = kind };
	append_buffer_init(&mark->buffer, folder->packer,
			   folder->options.memory_bytes / MARK_DICT_SHARE);
}

struct appender *folder_begin_mark(struct folder *folder, bool automatic)
{
	struct appender *mark = mem_new(struct appender);

	/* There is memory for one mark's dictionary. The others spell out again what they need. */
	vec_for_each(earlier, &folder->marks) {
		appender_seal(folder, *earlier);
		append_buffer_renumber(&(*earlier)->buffer);
	}
	init_mark(folder, mark, automatic ? FILE_KIND_AUTO_MARK : FILE_KIND_MARK);
	vec_push(&folder->marks, mark);
	return mark;
}

/* Its size has its own bound, and it is of no use thinned. */
static void add_snapshot(struct folder *folder, struct appender *mark, const struct dict *dict,
			 const struct window *snapshot)
{
	size_t room_bytes = MIN(folder_mark_bytes(folder), BLOCK_MAX_BYTES);
	struct window copy;

	appender_seal(folder, mark);
	append_buffer_import(&mark->buffer, &copy, dict, snapshot, 0);
	append_buffer_add(&mark->buffer, &copy, room_bytes, room_bytes);
}

void folder_add_marked(struct folder *folder, struct appender *mark, const struct dict *dict,
		       const struct window *slice)
{
	struct append_limits limits = appender_limits(folder, mark);
	bool is_snapshot = window_is_snapshot(slice, dict);

	/* A slice that finds no room loses only its time: its minute still holds the samples. */
	if (!limits.room_bytes && (!is_snapshot || folder->health.trouble.code))
		return;
	if (!mark->buffer.blocks.len && !mark->buffer.queue.len)
		appender_notice_loss(folder, mark);
	appender_start(folder, mark);
	if (is_snapshot)
		add_snapshot(folder, mark, dict, slice);
	else
		append_buffer_queue(&mark->buffer, dict, slice, limits.goal_bytes,
				    limits.room_bytes);
	if (appender_is_half_full(folder, mark))
		appender_flush(folder, mark);
}

void folder_end_mark(struct folder *folder, struct appender *mark)
{
	appender_end(folder, mark);
	append_buffer_renumber(&mark->buffer);
	mark->released = true;
	if (!mark->buffer.blocks.len)
		folder_reap_marks(folder);
}

static u32 hash_boot(const char *boot_id)
{
	return hash_fnv(HASH_FNV_START, boot_id, strlen(boot_id));
}

u32 folder_number_earlier_boot(struct folder *folder, const char *boot_id)
{
	bool has_own_files = false;

	vec_for_each(file, &folder->dir.files) {
		if (file->name.boot_hash == hash_boot(boot_id))
			return file->name.boot_number;
		has_own_files |= file->name.boot_hash == folder->boot_hash;
	}
	if (!has_own_files)
		folder->boot_number++;
	return folder->boot_number - 1;
}

static void encode_earlier(struct appender *mark, const struct earlier_mark *earlier, size_t first,
			   size_t goal_bytes)
{
	struct append_buffer *buffer = &mark->buffer;
	struct dating dating = {};

	append_buffer_renumber(buffer);
	buffer->blocks.len = 0;
	block_put_file_header(&buffer->blocks);
	if (earlier->anchor) {
		dating_set(&dating, earlier->dict, earlier->anchor);
		append_buffer_add_anchor(buffer, &dating);
		free(dating.boot);
	}
	for (size_t i = first; i < earlier->nr_slices; i++)
		append_buffer_queue(buffer, earlier->dict, &earlier->slices[i], goal_bytes,
				    BLOCK_MAX_BYTES);
	append_buffer_seal(buffer, goal_bytes, BLOCK_MAX_BYTES);
}

int folder_add_earlier_mark(struct folder *folder, const struct earlier_mark *earlier,
			    struct error *err)
{
	u64 goal_bytes = retention_window_bytes(folder->health.quota_bytes, FILE_KIND_MARK);
	size_t count = earlier->nr_slices;
	struct appender mark;
	int ret;

	init_mark(folder, &mark, FILE_KIND_MARK);
	for (;; count = count * 3 / 4) {
		encode_earlier(&mark, earlier, earlier->nr_slices - count, goal_bytes);
		if (count <= 1 || mark.buffer.blocks.len <= folder_mark_bytes(folder))
			break;
	}
	ret = appender_commit(folder, &mark, earlier->boot_number, hash_boot(earlier->boot_id),
			      err);
	append_buffer_free(&mark.buffer);
	return ret;
}
