// SPDX-License-Identifier: GPL-2.0
#include "folder/appender.h"

#define MAX_WAITING_BYTES (1ULL << 20)
#define MAX_MARK_SHARE 4

u64 folder_mark_bytes(const struct folder *folder)
{
	return folder->health.quota_bytes / MAX_MARK_SHARE;
}

/* The marks of a kind share one limit. */
static size_t waiting_bytes(const struct folder *folder, enum file_kind kind)
{
	size_t sum = kind == FILE_KIND_MINUTES ? folder->minutes.buffer.blocks.len : 0;

	vec_for_each(mark, &folder->marks)
		sum += (*mark)->name.kind == kind ? (*mark)->buffer.blocks.len : 0;
	return sum;
}

static size_t max_waiting_bytes(const struct folder *folder)
{
	return MIN(2 * retention_file_bytes(folder->health.quota_bytes), MAX_WAITING_BYTES);
}

static u64 left_of(u64 limit, u64 used)
{
	return limit - MIN(limit, used);
}

struct append_limits appender_limits(const struct folder *folder, const struct appender *appender)
{
	enum file_kind kind = appender->name.kind;
	u64 goal = retention_window_bytes(folder->health.quota_bytes, kind);
	u64 room = left_of(max_waiting_bytes(folder), waiting_bytes(folder, kind));
	u64 mark_room =
		left_of(folder_mark_bytes(folder), appender->size + appender->buffer.blocks.len);

	/* As the buffer fills, windows are thinned harder, so that it holds the totals of many. */
	if (folder->health.trouble.code)
		goal = MIN(goal, room / 16);
	else if (file_kind_is_mark(kind))
		room = MAX_WAITING_BYTES;
	return (struct append_limits){ goal,
				       file_kind_is_mark(kind) ? MIN(room, mark_room) : room };
}

bool appender_is_half_full(const struct folder *folder, const struct appender *appender)
{
	return appender->buffer.blocks.len >= max_waiting_bytes(folder) / 2;
}

void appender_seal(const struct folder *folder, struct appender *appender)
{
	struct append_limits limits = appender_limits(folder, appender);

	append_buffer_seal(&appender->buffer, limits.goal_bytes, limits.room_bytes);
}
