// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "profile/thin.h"
#include "profile/trace.h"
#include "folder/append_buffer.h"
#include "format/series.h"

#define MAX_USES 15
/* What a merge takes to read back a frame or a stack. */
#define ENTRY_BYTES 30

void dating_set(struct dating *dating, const struct dict *dict, const struct anchor *anchor)
{
	free(dating->boot);
	dating->boot = mem_strdup(dict_string(dict, anchor->boot));
	dating->boottime_ns = anchor->boottime_ns;
	dating->realtime_ns = anchor->realtime_ns;
}

u64 dating_span(const struct dating *dating, const struct window *window, u64 span_ns)
{
	s64 middle_ns = window->start_ns + (window->end_ns - window->start_ns) / 2;

	return MAX(middle_ns - (s64)dating->boottime_ns + dating->realtime_ns, 0) / span_ns;
}

void append_buffer_init(struct append_buffer *buffer, struct block_packer *packer,
			size_t max_dict_bytes)
{
	*buffer = (struct append_buffer){ .max_dict_bytes = max_dict_bytes };
	dict_init(&buffer->dict);
	encoder_init(&buffer->encoder, &buffer->dict, packer);
}

void append_buffer_free(struct append_buffer *buffer)
{
	encoder_free(&buffer->encoder);
	dict_free(&buffer->dict);
	vec_free(&buffer->stack_uses);
	vec_free(&buffer->frame_uses);
	vec_for_each(window, &buffer->queue)
		window_free(window);
	vec_free(&buffer->queue);
	vec_free(&buffer->blocks);
}

void append_buffer_renumber(struct append_buffer *buffer)
{
	encoder_free(&buffer->encoder);
	dict_free(&buffer->dict);
	vec_free(&buffer->stack_uses);
	vec_free(&buffer->frame_uses);
	dict_init(&buffer->dict);
	encoder_init(&buffer->encoder, &buffer->dict, buffer->encoder.packer);
}

void append_buffer_add_anchor(struct append_buffer *buffer, const struct dating *dating)
{
	struct anchor anchor = { dict_add_string(&buffer->dict, dating->boot), dating->boottime_ns,
				 dating->realtime_ns };
	struct error err;

	/* It is too small to be refused. */
	encoder_put_anchor(&buffer->encoder, &anchor, &buffer->blocks, &err);
}

void append_buffer_import(struct append_buffer *buffer, struct window *copy,
			  const struct dict *dict, const struct window *window, u64 allowance_bytes)
{
	struct dict_copier copier;

	dict_copier_init(&copier, &buffer->dict, dict);
	if (allowance_bytes)
		stack_allowance_copy(&buffer->allowance, copy, window, &copier, allowance_bytes);
	else
		window_copy(copy, window, &copier);
	dict_copier_free(&copier);
}

/* Returns what the windows take. They stay in the append buffer only if that is at most @max_bytes. */
static size_t try_add(struct append_buffer *buffer, const struct window *windows, size_t count,
		      size_t max_bytes)
{
	size_t start = buffer->blocks.len, size = SIZE_MAX;
	u32 written[DICT_TABLES];
	struct error err;

	memcpy(written, buffer->encoder.ids.written, sizeof(written));
	if (!(count > 1 ?
		      encoder_put_series(&buffer->encoder, windows, count, &buffer->blocks, &err) :
		      encoder_put_window(&buffer->encoder, windows, &buffer->blocks, &err)))
		size = buffer->blocks.len - start;
	if (size > max_bytes) {
		dict_encoder_rewind(&buffer->encoder.ids, written);
		buffer->blocks.len = start;
	}
	return size;
}

static void count_uses(bytes *uses, const struct id_table *rows)
{
	for (u32 i = 0; i < rows->len; i++) {
		u8 *count = vec_reach(uses, rows_at(rows, i)->key.stack);

		*count += *count < MAX_USES;
	}
}

static void keep_used(struct dict_copier *copier, enum dict_table table, const bytes *uses,
		      u32 wanted, size_t goal_bytes, bytes *new_uses)
{
	for (u32 id = uses->len; id--;)
		if (uses->at[id] == wanted && dict_memory_bytes(copier->to) < goal_bytes)
			*vec_reach(new_uses, dict_copy(copier, table, id)) = wanted * 3 / 4;
}

/* Keeps the stacks and frames that were used most, under the IDs that the file has for them. */
static void prune_dict(struct append_buffer *buffer)
{
	size_t goal_bytes = buffer->max_dict_bytes / 4 * 3;
	bytes stack_uses = buffer->stack_uses, frame_uses = buffer->frame_uses;
	struct dict old = buffer->dict;
	struct dict_copier copier;

	buffer->stack_uses = buffer->frame_uses = (bytes){};
	dict_init(&buffer->dict);
	dict_copier_init(&copier, &buffer->dict, &old);
	for (u32 wanted = MAX_USES; wanted; wanted--) {
		keep_used(&copier, DICT_FRAME, &frame_uses, wanted, goal_bytes,
			  &buffer->frame_uses);
		keep_used(&copier, DICT_STACK, &stack_uses, wanted, goal_bytes,
			  &buffer->stack_uses);
	}
	dict_encoder_follow(&buffer->encoder.ids, copier.ids);
	dict_copier_free(&copier);
	dict_free(&old);
	vec_free(&stack_uses);
	vec_free(&frame_uses);
}

/* A reader has to keep all of one numbering, whatever the append buffer has forgotten since. */
static void bound_dict(struct append_buffer *buffer)
{
	const u32 *written = buffer->encoder.ids.written;

	if (((u64)written[DICT_FRAME] + written[DICT_STACK]) * ENTRY_BYTES >
	    buffer->max_dict_bytes / 2 * 3)
		append_buffer_renumber(buffer);
	else if (dict_memory_bytes(&buffer->dict) > buffer->max_dict_bytes)
		prune_dict(buffer);
}

static void retire(struct append_buffer *buffer, struct window *copy)
{
	count_uses(&buffer->stack_uses, &copy->rows);
	count_uses(&buffer->frame_uses, &copy->leaves);
	window_free(copy);
}

/* Returns what it takes, which is more than @room_bytes if it is left out. */
static size_t add_thinned(struct append_buffer *buffer, struct window *copy, size_t goal_bytes,
			  size_t room_bytes)
{
	u64 room = U64_MAX;
	size_t size;

	goal_bytes = MIN(goal_bytes, room_bytes);
	for (;;) {
		size_t max_bytes;

		room = MIN(room, window_room(copy));
		max_bytes = room > THIN_LEAST_ROOM ? goal_bytes : room_bytes;
		size = try_add(buffer, copy, 1, max_bytes);
		if (size > max_bytes && copy->trace && trace_drop_all(copy->trace))
			continue;
		if (size <= max_bytes || room <= THIN_LEAST_ROOM)
			break;
		room = MAX(room * goal_bytes / MIN(size, U32_MAX) * 15 / 16, THIN_LEAST_ROOM);
		window_thin(copy, &buffer->dict, room);
	}
	return size;
}

bool append_buffer_add(struct append_buffer *buffer, struct window *copy, size_t goal_bytes,
		       size_t room_bytes)
{
	size_t size = add_thinned(buffer, copy, goal_bytes, room_bytes);

	retire(buffer, copy);
	stack_allowance_pay(&buffer->allowance, MIN(size, room_bytes));
	bound_dict(buffer);
	return size <= room_bytes;
}

void append_buffer_seal(struct append_buffer *buffer, size_t goal_bytes, size_t room_bytes)
{
	size_t count = buffer->queue.len, end = buffer->blocks.len + room_bytes;
	size_t max_bytes = MIN((u64)goal_bytes * count, room_bytes);
	bool whole = count > 1 && try_add(buffer, buffer->queue.at, count, max_bytes) <= max_bytes;

	if (!count)
		return;
	vec_for_each(copy, &buffer->queue) {
		if (!whole)
			add_thinned(buffer, copy, goal_bytes, end - buffer->blocks.len);
		retire(buffer, copy);
	}
	vec_free(&buffer->queue);
	buffer->queue_bytes = 0;
	bound_dict(buffer);
}

static bool has_room_in_queue(const struct append_buffer *buffer)
{
	return buffer->queue.len < SERIES_MAX_WINDOWS &&
	       buffer->queue_bytes + dict_memory_bytes(&buffer->dict) < 2 * buffer->max_dict_bytes;
}

void append_buffer_queue(struct append_buffer *buffer, const struct dict *dict,
			 const struct window *window, size_t goal_bytes, size_t room_bytes)
{
	struct window copy;

	append_buffer_import(buffer, &copy, dict, window, 0);
	if (buffer->queue.len && (!has_room_in_queue(buffer) ||
				  !series_may_hold(buffer->queue.at, &copy, &buffer->dict))) {
		/* Sealing may replace the dictionary. */
		window_free(&copy);
		append_buffer_seal(buffer, goal_bytes, room_bytes);
		append_buffer_import(buffer, &copy, dict, window, 0);
	}
	id_table_seal(&copy.rows);
	buffer->queue_bytes += sizeof(copy) + window_memory_bytes(&copy);
	vec_push(&buffer->queue, copy);
}
