// SPDX-License-Identifier: GPL-2.0
/* Windows of a few hot call paths and very many rare ones, through a real folder. */
#include "folder/folder.h"
#include "support/load.h"
#include "support/recording.h"
#include "support/test.h"

#define WINDOWS 20
#define LEAVES 64
#define HOT_PATHS 50
#define HOT_SAMPLES 100

struct tally {
	u64 by_leaf[LEAVES];
	u64 hot_and_whole;
	u64 thinned;
};

static u32 call(struct dict *dict, u32 caller, u64 offset)
{
	u32 binary = dict_add_binary(dict, "/bin/app", "abcd");

	return dict_add_stack(dict, caller, dict_add_offset_frame(dict, binary, offset));
}

/* Paths below HOT_PATHS are hot. A leaf's offset is its number. */
static void add_samples(struct dict *dict, struct window *window, u64 path, u32 leaf, u64 samples)
{
	struct row row = { .key = { .period = 1000 }, .samples = samples };

	row.key.stack = call(dict, call(dict, call(dict, 0, LEAVES + path), 5000), leaf);
	assert_true(rows_add(&window->rows, &row));
}

static void tally_window(void *context, const struct dict *dict, const struct window *window)
{
	struct tally *tally = context;

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		struct stack leaf = dict_stack(dict, row->key.stack);
		struct stack root = dict_stack(dict, dict_stack(dict, leaf.caller).caller);

		assert_int_equal(dict_frame(dict, root.frame).kind, FRAME_OFFSET);
		if (row->key.estimated) {
			tally->thinned += row->samples;
			continue;
		}
		tally->by_leaf[dict_frame(dict, leaf.frame).offset_low] += row->samples;
		if (dict_frame(dict, root.frame).offset_low < LEAVES + HOT_PATHS)
			tally->hot_and_whole += row->samples;
	}
	for (u32 i = 0; i < window->leaves.len; i++) {
		const struct row *leaf = rows_at(&window->leaves, i);

		tally->by_leaf[dict_frame(dict, leaf->key.frame).offset_low] += leaf->samples;
	}
}

/* Stores the windows, checks what must always hold, and returns how many samples were thinned. */
static u64 store(struct folder_options options, u32 rare_paths, u64 *written_bytes)
{
	struct tally given = {}, held = {};
	struct folder *folder;
	struct window window;
	struct error err;
	struct dict dict;

	options.path = "folder";
	options.flush_ns = U64_MAX;
	folder = folder_open(&options, &err);
	assert_non_null(folder);
	dict_init(&dict);
	window_init(&window);
	window_start_stream(&window);
	vec_push(&window.events, (struct window_event){ .name = dict_add_string(&dict, "cycles") });
	for (int i = 0; i < WINDOWS; i++) {
		for (u32 hot = 0; hot < HOT_PATHS; hot++)
			add_samples(&dict, &window, hot, hot, HOT_SAMPLES);
		for (u32 rare = 0; rare < rare_paths; rare++)
			add_samples(&dict, &window, HOT_PATHS + random_below(1U << 30),
				    random_below(LEAVES), 1);
		window_count_recorded(&window);
		tally_window(&given, &dict, &window);
		folder_add_window(folder, &dict, &window);
		window_advance(&window);
	}
	folder_flush(folder);
	*written_bytes = folder_health(folder)->written_bytes;
	folder_close(folder);
	window_free(&window);
	dict_free(&dict);

	visit_windows("folder", false, tally_window, &held);
	assert_memory_equal(held.by_leaf, given.by_leaf, sizeof(held.by_leaf));
	assert_int_equal(held.hot_and_whole, WINDOWS * HOT_PATHS * HOT_SAMPLES);
	return held.thinned;
}

TEST(rare_paths_are_thinned_to_stay_within_the_allowance)
{
	u64 written, thinned = store((struct folder_options){}, 6000, &written);

	assert_in_range(thinned, 1, WINDOWS * 6000);
	assert_in_range(written, WINDOWS * (14 << 10), WINDOWS * (16 << 10) + (8 << 10));
}

TEST(a_load_that_fits_keeps_every_path)
{
	u64 written;

	assert_int_equal(store((struct folder_options){}, 1000, &written), 0);
}

TEST(a_larger_quota_buys_more_stacks)
{
	u64 written;

	assert_int_equal(store((struct folder_options){ .quota_bytes = 320 << 20 }, 6000, &written),
			 0);
}

TEST(a_dictionary_that_outgrows_its_memory_keeps_the_file_whole)
{
	u64 written;

	assert_int_equal(
		store((struct folder_options){ .memory_bytes = 128 << 10 }, 1000, &written), 0);
}
