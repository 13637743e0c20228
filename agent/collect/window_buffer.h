/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/window_buffer.h: the sums in memory, under a cap: the open window, and the latest slices.
 */
#ifndef COLLECT_WINDOW_BUFFER_H
#define COLLECT_WINDOW_BUFFER_H

#include "profile/window.h"

#define WINDOW_BUFFER_SLICES 300
#define WINDOW_BUFFER_HELD_SLICES 1500
/* Slices may have more. */
#define WINDOW_BUFFER_KEYS (~(u32)(WINDOW_HAS_PID | WINDOW_HAS_TID))

/* It must not move. */
struct window_buffer {
	struct dict dict;
	struct window window; /* has no ranges while it is empty */
	VEC(struct window *) slices; /* the oldest first */
	u64 stream;
	u64 nr_slices; /* so far */
	u64 held_since_ns; /* 0 unless it keeps more slices than usual */
	u64 held_until_ns;
	size_t renewed_bytes; /* of the dictionary, when it was last replaced */
};

void window_buffer_init(struct window_buffer *buffer);
void window_buffer_free(struct window_buffer *buffer);

/* Forgets the oldest slice, and returns an empty one that has the stream's next number. */
struct window *window_buffer_new_slice(struct window_buffer *buffer);
/* Until the slices reach @until_ns, keeps up to WINDOW_BUFFER_HELD_SLICES. */
void window_buffer_hold(struct window_buffer *buffer, u64 since_ns, u64 until_ns);
/* Adds one or more slices to the open window. Returns false if that has to be closed first. */
bool window_buffer_add(struct window_buffer *buffer, const struct window *slices);

static inline bool window_buffer_is_open(const struct window_buffer *buffer)
{
	return buffer->window.id.ranges.len;
}

/* The number of the oldest slice that is still there. */
static inline u64 window_buffer_oldest(const struct window_buffer *buffer)
{
	return buffer->nr_slices - buffer->slices.len;
}

static inline struct window *window_buffer_slice(struct window_buffer *buffer, u64 number)
{
	return buffer->slices.at[number - window_buffer_oldest(buffer)];
}

size_t window_buffer_bytes(const struct window_buffer *buffer);
/*
 * Drops names that nothing uses any more and, above @max_bytes, thins. Returns whether
 * it has replaced the dictionary's contents, which voids all IDs but the window buffer's own.
 */
bool window_buffer_trim(struct window_buffer *buffer, size_t max_bytes);

#endif
