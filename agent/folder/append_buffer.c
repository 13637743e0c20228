// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "profile/copy.h"
#include "profile/thin.h"
#include "folder/append_buffer.h"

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

void draft_init(struct draft *draft, struct block_packer *packer, size_t max_dict_bytes)
{
	*draft = (struct draft){ .max_dict_bytes = max_dict_bytes };
	dict_init(&draft->dict);
	encoder_init(&draft->encoder, &draft->dict, packer);
}

void draft_free(struct draft *draft)
{
	encoder_free(&draft->encoder);
	dict_free(&draft->dict);
	vec_free(&draft->stack_uses);
	vec_free(&draft->frame_uses);
	vec_free(&draft->blocks);
}

void draft_renumber(struct draft *draft)
{
	encoder_free(&draft->encoder);
	dict_free(&draft->dict);
	vec_free(&draft->stack_uses);
	vec_free(&draft->frame_uses);
	dict_init(&draft->dict);
	encoder_init(&draft->encoder, &draft->dict, draft->encoder.packer);
}

void draft_add_anchor(struct draft *draft, const struct dating *dating)
{
	struct anchor anchor = { dict_add_string(&draft->dict, dating->boot), dating->boottime_ns,
				 dating->realtime_ns };
	struct error err;

	/* It is too small to be refused. */
	encoder_put_anchor(&draft->encoder, &anchor, &draft->blocks, &err);
}

void draft_import(struct draft *draft, struct window *copy, const struct dict *dict,
		  const struct window *window, u64 allowance_bytes)
{
	struct dict_copier copier;

	dict_copier_init(&copier, &draft->dict, dict);
	if (allowance_bytes)
		sieve_copy(&draft->sieve, copy, window, &copier, allowance_bytes);
	else
		window_copy(copy, window, &copier);
	dict_copier_free(&copier);
}

/* Returns what the window takes. It stays in the draft only if that is at most @max_bytes. */
static size_t try_add(struct draft *draft, const struct window *window, size_t max_bytes)
{
	size_t start = draft->blocks.len, size = SIZE_MAX;
	u32 written[DICT_TABLES];
	struct error err;

	memcpy(written, draft->encoder.ids.written, sizeof(written));
	if (!encoder_put_window(&draft->encoder, window, &draft->blocks, &err))
		size = draft->blocks.len - start;
	if (size > max_bytes) {
		dict_encoder_rewind(&draft->encoder.ids, written);
		draft->blocks.len = start;
	}
	return size;
}

static void count_uses(bytes *uses, const struct table *rows)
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
static void prune_dict(struct draft *draft)
{
	size_t goal_bytes = draft->max_dict_bytes / 4 * 3;
	bytes stack_uses = draft->stack_uses, frame_uses = draft->frame_uses;
	struct dict old = draft->dict;
	struct dict_copier copier;

	draft->stack_uses = draft->frame_uses = (bytes){};
	dict_init(&draft->dict);
	dict_copier_init(&copier, &draft->dict, &old);
	for (u32 wanted = MAX_USES; wanted; wanted--) {
		keep_used(&copier, DICT_FRAME, &frame_uses, wanted, goal_bytes, &draft->frame_uses);
		keep_used(&copier, DICT_STACK, &stack_uses, wanted, goal_bytes, &draft->stack_uses);
	}
	dict_encoder_follow(&draft->encoder.ids, copier.ids);
	dict_copier_free(&copier);
	dict_free(&old);
	vec_free(&stack_uses);
	vec_free(&frame_uses);
}

/* A reader has to keep all of one numbering, whatever the draft has forgotten since. */
static void bound_dict(struct draft *draft)
{
	const u32 *written = draft->encoder.ids.written;

	if (((u64)written[DICT_FRAME] + written[DICT_STACK]) * ENTRY_BYTES >
	    draft->max_dict_bytes / 2 * 3)
		draft_renumber(draft);
	else if (dict_memory_bytes(&draft->dict) > draft->max_dict_bytes)
		prune_dict(draft);
}

bool draft_add(struct draft *draft, struct window *copy, size_t goal_bytes, size_t room_bytes)
{
	u64 room = U64_MAX;
	size_t size;

	goal_bytes = MIN(goal_bytes, room_bytes);
	for (;;) {
		size_t max_bytes;

		room = MIN(room, window_room(copy));
		max_bytes = room > THIN_LEAST_ROOM ? goal_bytes : room_bytes;
		size = try_add(draft, copy, max_bytes);
		if (size <= max_bytes || room <= THIN_LEAST_ROOM)
			break;
		room = MAX(room * goal_bytes / MIN(size, U32_MAX) * 15 / 16, THIN_LEAST_ROOM);
		window_thin(copy, &draft->dict, room);
	}
	count_uses(&draft->stack_uses, &copy->rows);
	count_uses(&draft->frame_uses, &copy->leaves);
	window_free(copy);
	sieve_pay(&draft->sieve, MIN(size, room_bytes));
	bound_dict(draft);
	return size <= room_bytes;
}
