/* SPDX-License-Identifier: GPL-2.0 */
/*
 * folder/append_buffer.h: the blocks that are to go on the end of one file. An append buffer has a
 * dictionary of its own, so a file spells out each stack once, whatever becomes of the callers'
 * dictionaries.
 */
#ifndef FOLDER_APPEND_BUFFER_H
#define FOLDER_APPEND_BUFFER_H

#include "format/encoder.h"
#include "folder/stack_allowance.h"

/* An anchor that belongs to no dictionary. A zeroed one is none. */
struct dating {
	char *boot;
	u64 boottime_ns;
	s64 realtime_ns;
};

void dating_set(struct dating *dating, const struct dict *dict, const struct anchor *anchor);
/* Numbers spans of @span_ns, which begin with UTC's hours and days if there is a date. */
u64 dating_span(const struct dating *dating, const struct window *window, u64 span_ns);

struct append_buffer {
	bytes blocks; /* the caller empties it */
	struct dict dict;
	struct encoder encoder;
	struct stack_allowance allowance;
	VEC(struct window) queue; /* for one series */
	size_t queue_bytes;
	/* By ID: about how many recent windows had it in a row, or in a leaf. */
	bytes stack_uses;
	bytes frame_uses;
	size_t max_dict_bytes; /* past this, rare entries are forgotten, and spelt again if need be */
};

/* Borrows @packer. The append buffer must not move. */
void append_buffer_init(struct append_buffer *buffer, struct block_packer *packer,
			size_t max_dict_bytes);
void append_buffer_free(struct append_buffer *buffer);
/* Makes later blocks independent of earlier ones, and frees the dictionary. None may be queued. */
void append_buffer_renumber(struct append_buffer *buffer);

void append_buffer_add_anchor(struct append_buffer *buffer, const struct dating *dating);

/*
 * Initialises @copy, with IDs of buffer->dict. It is the only window to pass to
 * append_buffer_add(). With an @allowance_bytes that is not 0, it passes through the stack
 * allowance.
 */
void append_buffer_import(struct append_buffer *buffer, struct window *copy,
			  const struct dict *dict, const struct window *window,
			  u64 allowance_bytes);
/*
 * Appends @copy, thinned until it takes @goal_bytes or has THIN_LEAST_ROOM, and frees it. A trace
 * gives way first. Returns false, having appended nothing, if it then takes more than
 * @room_bytes.
 */
bool append_buffer_add(struct append_buffer *buffer, struct window *copy, size_t goal_bytes,
		       size_t room_bytes);

/*
 * Copies @window into the queue, which is to go out as one block. If it cannot join those that
 * wait, or they have used up their memory, they are sealed first.
 */
void append_buffer_queue(struct append_buffer *buffer, const struct dict *dict,
			 const struct window *window, size_t goal_bytes, size_t room_bytes);
/*
 * Appends the queue as a series. If that takes more than @room_bytes, or than @goal_bytes for each
 * window, they go one by one through append_buffer_add().
 */
void append_buffer_seal(struct append_buffer *buffer, size_t goal_bytes, size_t room_bytes);

#endif
