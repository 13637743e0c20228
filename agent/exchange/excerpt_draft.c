// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>

#include "base/text.h"
#include "base/units.h"
#include "exchange/excerpt_draft.h"
#include "profile/merge.h"
#include "profile/thin.h"
#include "profile/waits.h"

#define MAX_DICT_BYTES (2 << 20)
#define MAX_SUM_BYTES (4 << 20)
/* Large enough that the append buffer never thins. */
#define UNLIMITED_BYTES (1U << 30)
/* A marked window's rank falls by one for each of these between it and the mark's moment. */
#define RANK_NS (2 * NS_PER_S)

void excerpt_draft_init(struct excerpt_draft *draft, const struct excerpt_outline *outline,
			const struct excerpt_detail *detail, struct block_packer *packer)
{
	*draft = (struct excerpt_draft){ .outline = outline,
					 .detail = *detail,
					 .top_span = U64_MAX };
	append_buffer_init(&draft->buffer, packer, MAX_DICT_BYTES);
	block_put_file_header(&draft->buffer.blocks);
	dict_init(&draft->dict);
	window_init(&draft->sum);
}

void excerpt_draft_free(struct excerpt_draft *draft)
{
	window_free(&draft->sum);
	dict_free(&draft->dict);
	append_buffer_free(&draft->buffer);
}

static void queue(struct excerpt_draft *draft, const struct dict *dict, const struct window *window)
{
	append_buffer_queue(&draft->buffer, dict, window, UNLIMITED_BYTES, UNLIMITED_BYTES);
}

static void close_sum(struct excerpt_draft *draft)
{
	struct window *sum = &draft->sum;
	u64 room = window_room(sum);

	if (!sum->id.ranges.len)
		return;
	if (!excerpt_keeps_extras(&draft->detail))
		window_drop_detail(sum);
	window_thin(sum, &draft->dict, draft->detail.room);
	draft->has_thinned |= window_room(sum) < room;
	queue(draft, &draft->dict, sum);
	window_clear(sum);
	dict_free(&draft->dict);
	dict_init(&draft->dict);
}

static bool merge(struct excerpt_draft *draft, const struct dict *dict, const struct window *window)
{
	struct dict_copier copier;
	bool merged;

	dict_copier_init(&copier, &draft->dict, dict);
	merged = window_merge(&draft->sum, window, &copier, U32_MAX);
	dict_copier_free(&copier);
	if (dict_memory_bytes(&draft->dict) + window_memory_bytes(&draft->sum) > MAX_SUM_BYTES) {
		window_shrink(&draft->sum, &draft->dict, MAX_SUM_BYTES / 4 * 3);
		draft->has_thinned = true;
	}
	return merged;
}

static void add_snapshot(struct excerpt_draft *draft, struct dict *dict, struct window *snapshot)
{
	struct id_table all = snapshot->rows;
	u64 nr_dropped = 0;
	char number[24];

	rows_init(&snapshot->rows);
	for (u32 i = 0; i < all.len; i++) {
		const struct row *row = rows_at(&all, i);

		if (excerpt_keeps_thread(&draft->detail, row->key.context))
			rows_add(&snapshot->rows, row);
		else
			nr_dropped += row->samples;
	}
	id_table_free(&all);
	if (nr_dropped) {
		snprintf(number, sizeof(number), "%llu", nr_dropped);
		snapshot->origin =
			dict_add_property(dict, snapshot->origin, "threads_dropped", number);
		window_count_recorded(snapshot);
	}
	close_sum(draft);
	if (excerpt_keeps_extras(&draft->detail))
		queue(draft, dict, snapshot);
}

/* Of a mark, the time nearest to its moment matters most. Of the rest, the last does. */
static u32 rank_of(const struct excerpt_draft *draft, const struct window *window,
		   const char *mark_ns)
{
	u64 time_ns, distance_ns;

	if (!parse_u64(mark_ns, &time_ns))
		return MIN(draft->nr_unmarked * STEPS_PER_LEVEL /
				   (draft->outline->nr_unmarked ?: 1),
			   STEPS_PER_LEVEL - 1);
	distance_ns = MAX(time_ns, window->start_ns) - MIN(time_ns, window->start_ns);
	return STEPS_PER_LEVEL - 1 - MIN(distance_ns / RANK_NS, STEPS_PER_LEVEL - 1);
}

/*
 * Marks that overlap are cut at the same edges, and their spans nest. So a reader that wants each
 * window once can always choose among whole ones.
 */
static void choose_span(struct excerpt_draft *draft, const struct dict *dict,
			const struct window *window, u32 mark_ns)
{
	const struct excerpt_edge edge = { window->id.stream, window->id.ranges.at->first };
	u32 top_level = MAX(excerpt_top_level(&draft->detail), TIME_UNMERGED);
	u64 top_span = excerpt_span_of(window, mark_ns, top_level), span;

	if (top_span != draft->top_span || mark_ns != draft->top_mark) {
		close_sum(draft);
		draft->level = excerpt_level_of(&draft->detail,
						rank_of(draft, window, dict_string(dict, mark_ns)));
	}
	span = excerpt_span_of(window, mark_ns, MAX(draft->level, TIME_UNMERGED));
	if (draft->level <= TIME_UNMERGED || span != draft->span ||
	    (mark_ns && id_table_find(&draft->outline->edges, &edge) != ID_TABLE_ABSENT))
		close_sum(draft);
	draft->top_span = top_span;
	draft->top_mark = mark_ns;
	draft->span = span;
}

void excerpt_draft_add(struct excerpt_draft *draft, struct dict *dict, struct window *window)
{
	u32 mark_ns = dict_find_property(dict, window->origin, "mark_ns");

	if (window_is_snapshot(window, dict)) {
		add_snapshot(draft, dict, window);
		return;
	}
	choose_span(draft, dict, window, mark_ns);
	draft->nr_unmarked += !mark_ns;
	if (draft->level == TIME_TRACED) {
		queue(draft, dict, window);
		return;
	}
	draft->has_dropped_traces |= !!window->trace;
	if (draft->sum.id.ranges.len && merge(draft, dict, window)) {
		draft->has_merged = true;
		return;
	}
	close_sum(draft);
	/* It fails only for sums that could wrap. */
	if (!merge(draft, dict, window))
		queue(draft, dict, window);
}

void excerpt_draft_finish(struct excerpt_draft *draft)
{
	close_sum(draft);
	append_buffer_seal(&draft->buffer, UNLIMITED_BYTES, UNLIMITED_BYTES);
}
