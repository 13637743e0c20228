// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "profile/coarsen.h"
#include "profile/copy.h"
#include "profile/pivotal_sampling.h"
#include "profile/rank.h"
#include "profile/thin.h"
#include "profile/thin_waits.h"

/* A row brings its callers with it. */
#define ROW_ROOM 6
/* Ranking takes a pass over the dictionary, which a handful of rows is not worth. */
#define MIN_RANKED_ROWS 256
/* Waits may keep a third of a window that is short of room. */
#define WAITS_SHARE 3

struct leaf_sink {
	const struct dict *dict;
	struct id_table *leaves;
};

static u64 rows_room(const struct window *window)
{
	return (u64)window->rows.len * ROW_ROOM + window->leaves.len;
}

u64 window_room(const struct window *window)
{
	return rows_room(window) + waits_room(window->waits);
}

/* Streams are random, and no window is thinned twice from one size to another. */
static u64 seed_of(const struct window *window, const struct id_table *rows, u32 max_rows)
{
	u64 facts[] = { window->id.stream, window->start_ns, window->end_ns,
			rows_room(window), rows->len,	     max_rows };

	return hash_fnv(HASH_FNV_START, facts, sizeof(facts));
}

static void add_leaf(void *context, const struct row *row)
{
	const struct leaf_sink *sink = context;

	leaves_add(sink->leaves, sink->dict, row);
}

void window_sample_stacks(struct window *thinned, const struct window *window,
			  const struct dict *dict, const bool *spared, u32 max_rows)
{
	u32 *ranks = NULL;

	if (window->rows.len >= MIN_RANKED_ROWS) {
		u32 *frame_ranks = rank_frames(dict);

		ranks = rank_stacks(&dict->tables[DICT_STACK], frame_ranks, &window->rows);
		free(frame_ranks);
	}
	rows_init(&thinned->leaves);
	for (u32 i = 0; i < window->leaves.len; i++)
		rows_add(&thinned->leaves, rows_at(&window->leaves, i));
	pivotal_thin(&thinned->rows, &window->rows,
		     &(struct pivotal_plan){
			     .max_rows = rows_are_modest(&window->leaves) ? max_rows : U32_MAX,
			     .seed = seed_of(window, &window->rows, max_rows),
			     .ranks = ranks,
			     .dict = dict,
			     .spared = spared,
			     .displace = add_leaf,
			     .context = &(struct leaf_sink){ dict, &thinned->leaves },
		     });
	free(ranks);
}

void window_thin_stacks(struct window *window, const struct dict *dict, u32 max_rows)
{
	struct window whole = *window;

	window_sample_stacks(window, &whole, dict, NULL, max_rows);
	id_table_free(&whole.rows);
	id_table_free(&whole.leaves);
}

static void thin_leaves(struct window *window, const struct dict *dict, u32 max_leaves)
{
	struct id_table whole = window->leaves;
	u32 *ranks = whole.len >= MIN_RANKED_ROWS ? rank_frames(dict) : NULL;

	pivotal_thin(&window->leaves, &whole,
		     &(struct pivotal_plan){ .max_rows = max_leaves,
					     .seed = seed_of(window, &whole, max_leaves),
					     .ranks = ranks,
					     .dict = dict });
	id_table_free(&whole);
	free(ranks);
}

/* The most leaves that thinning the stacks can leave, with or without the names of threads. */
static u32 count_leaves(const struct window *window, const struct dict *dict, bool by_thread)
{
	struct id_table keys;
	u32 count;

	id_table_init(&keys, sizeof(struct row_key), sizeof(struct row_key));
	window_for_each_leaf(leaf, window, dict) {
		struct row_key key = leaf.row->key;

		key.frame = leaf.frame;
		if (!by_thread)
			key.task = dict_task(dict, key.task).process;
		id_table_add(&keys, &key);
	}
	count = keys.len;
	id_table_free(&keys);
	return count;
}

/*
 * Leaves stay exact if they fit in two thirds of the room. If not they make do with far less,
 * since each function's are neighbours, and so add up to nearly what they did.
 */
static void thin_rows(struct window *window, struct dict *dict, u64 room)
{
	u64 exact_room = room / 3 * 2, leaves;
	u64 thinned_room = MAX(room / 6, MIN(room, THIN_LEAST_ROOM) / 3);

	if (rows_room(window) <= room || !window_is_modest(window))
		return;
	window_pool_periods(window, dict);
	window_pool_threads(window, dict, POOL_NAMED_THREADS);
	if (rows_room(window) <= room)
		return;

	leaves = count_leaves(window, dict, true);
	if (leaves > exact_room && count_leaves(window, dict, false) <= exact_room) {
		window_pool_threads(window, dict, 0);
		leaves = MIN(count_leaves(window, dict, true), exact_room);
	}
	if (rows_room(window) <= room)
		return;
	window_thin_stacks(window, dict,
			   (room - (leaves > exact_room ? thinned_room : leaves)) / ROW_ROOM);
	if (window->leaves.len > exact_room)
		thin_leaves(window, dict, thinned_room);
}

void window_thin(struct window *window, struct dict *dict, u64 room)
{
	waits_thin(window->waits, dict,
		   MAX(room / WAITS_SHARE, room - MIN(rows_room(window), room)));
	thin_rows(window, dict, room - MIN(waits_room(window->waits), room / WAITS_SHARE));
}

static size_t memory_bytes(const struct window *window, const struct dict *dict)
{
	return dict_memory_bytes(dict) + window_memory_bytes(window);
}

void window_shrink(struct window *window, struct dict *dict, size_t max_bytes)
{
	u64 room = U64_MAX;

	if (window->trace && memory_bytes(window, dict) > max_bytes)
		trace_drop_all(window->trace);
	while (room > THIN_LEAST_ROOM && memory_bytes(window, dict) > max_bytes) {
		room = MIN(room, window_room(window)) * max_bytes / memory_bytes(window, dict);
		room = MAX(room / 8 * 7, THIN_LEAST_ROOM);
		window_thin(window, dict, room);
		window_renew_dict(window, dict);
	}
}
