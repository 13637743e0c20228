// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "profile/copy.h"
#include "profile/fold.h"
#include "store/draft.h"

#define MAX_USES 15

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
	sieve_forget(&draft->sieve);
	vec_free(&draft->uses);
	vec_free(&draft->blocks);
}

void draft_renumber(struct draft *draft)
{
	encoder_free(&draft->encoder);
	dict_free(&draft->dict);
	sieve_forget(&draft->sieve);
	vec_free(&draft->uses);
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

static void count_uses(struct draft *draft, const struct window *window)
{
	for (u32 i = 0; i < window->rows.len; i++) {
		u8 *uses = vec_reach(&draft->uses, window_row(window, i)->key.stack);

		*uses += *uses < MAX_USES;
	}
}

/* Keeps the stacks that were used most, under the IDs that the file has for them. */
static void thin_dict(struct draft *draft)
{
	size_t goal_bytes = draft->max_dict_bytes / 4 * 3;
	struct dict old = draft->dict;
	struct dict_copier copier;
	bytes uses = {};

	dict_init(&draft->dict);
	dict_copier_init(&copier, &draft->dict, &old);
	for (u32 wanted = MAX_USES; wanted; wanted--)
		for (u32 id = draft->uses.len; id--;)
			if (draft->uses.at[id] == wanted &&
			    dict_memory_bytes(&draft->dict) < goal_bytes)
				*vec_reach(&uses, dict_copy(&copier, DICT_STACK, id)) =
					wanted * 3 / 4;
	dict_encoder_follow(&draft->encoder.ids, copier.ids);
	dict_copier_free(&copier);
	dict_free(&old);
	vec_free(&draft->uses);
	draft->uses = uses;
}

bool draft_add(struct draft *draft, struct window *copy, size_t goal_bytes, size_t room_bytes)
{
	u32 max_rows = copy->rows.len;
	size_t size;

	goal_bytes = MIN(goal_bytes, room_bytes);
	for (;;) {
		size = try_add(draft, copy, max_rows ? goal_bytes : room_bytes);
		if (size <= goal_bytes || !max_rows)
			break;
		max_rows = (u64)MIN(max_rows, copy->rows.len) * goal_bytes / size * 7 / 8;
		window_fold(copy, &draft->dict, max_rows);
	}
	count_uses(draft, copy);
	window_free(copy);
	sieve_pay(&draft->sieve, MIN(size, room_bytes));
	if (dict_memory_bytes(&draft->dict) > draft->max_dict_bytes)
		thin_dict(draft);
	return size <= room_bytes;
}
