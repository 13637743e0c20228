// SPDX-License-Identifier: GPL-2.0
/* A board that runs endless distinct command lines and scripts, through a real folder. */
#include "base/units.h"
#include "folder/folder.h"
#include "profile/coarsen.h"
#include "profile/copy.h"
#include "profile/thin.h"
#include "support/load.h"
#include "support/recording.h"
#include "support/test.h"

#define MINUTES 130
#define RARE 400
#define STEADY 200
#define QUOTA_BYTES (1 << 20)
#define STEADY_ANCESTRY "init;backup.sh;sed"

struct tally {
	u64 all;
	u64 steady;
	u64 pooled;
};

static const char *long_text(void)
{
	const char *text = "sed ";

	while (strlen(text) < 200)
		text = test_printf("%s%08x%08x%08x%08x", text, random_below(U32_MAX),
				   random_below(U32_MAX), random_below(U32_MAX),
				   random_below(U32_MAX));
	return text;
}

static void add(struct dict *dict, struct window *window, const char *ancestry, const char *command,
		u64 samples)
{
	u32 sed = dict_add_string(dict, "sed");
	struct task task = { sed, sed, .ancestry = dict_add_string(dict, ancestry) };
	struct row row = { .key = { .period = 1000 }, .samples = samples };

	task.command = dict_add_string(dict, command);
	row.key.task = id_table_add(&dict->tables[DICT_TASK], &task);
	row.key.stack = dict_add_stack(dict, ID_NONE, dict_add_named_frame(dict, 0, "main"));
	assert_true(rows_add(&window->rows, &row));
}

static void fill(struct dict *dict, struct window *window)
{
	window->keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_ANCESTRY |
		       WINDOW_HAS_COMMAND;
	window->events.len = 0;
	vec_push(&window->events, (struct window_event){ .name = dict_add_string(dict, "cycles") });
	add(dict, window, STEADY_ANCESTRY, "sed -n p", STEADY);
	for (u32 i = 0; i < RARE; i++)
		add(dict, window, test_printf("init;job%u;sed", i + RARE * random_below(1000)),
		    long_text(), 1);
	window_count_recorded(window);
}

static void tally_window(void *context, const struct dict *dict, const struct window *window)
{
	struct tally *tally = context;

	window_for_each_leaf(leaf, window, dict) {
		struct task task = dict_task(dict, leaf.row->key.task);
		const char *ancestry = dict_string(dict, task.ancestry);

		assert_string_equal(dict_string(dict, task.process), "sed");
		tally->all += leaf.row->samples;
		if (!strcmp(ancestry, "[other];sed"))
			tally->pooled += leaf.row->samples;
		if (!strcmp(ancestry, STEADY_ANCESTRY) &&
		    !strcmp(dict_string(dict, task.command), "sed -n p"))
			tally->steady += leaf.row->samples;
	}
}

TEST(rare_ones_are_pooled_to_fit_in_memory_and_no_share_moves)
{
	struct tally tally = {};
	struct window window;
	struct dict dict;

	dict_init(&dict);
	window_init(&window);
	fill(&dict, &window);
	assert_true(dict_memory_bytes(&dict) > RARE * 200);
	window_pool_threads(&window, &dict, POOL_NAMED_THREADS);
	window_renew_dict(&window, &dict);
	assert_in_range(window.rows.len, POOL_ANCESTRIES, POOL_ANCESTRIES + POOL_NAMED_THREADS);
	tally_window(&tally, &dict, &window);
	assert_int_equal(tally.all, STEADY + RARE);
	assert_int_equal(tally.steady, STEADY);
	assert_int_equal(tally.pooled, RARE - (POOL_ANCESTRIES - 1));
	window_free(&window);
	dict_free(&dict);
}

TEST(the_busy_ones_survive_merging_within_the_quota)
{
	static struct load load;
	struct tally tally = {};

	load_init(&load, "folder", QUOTA_BYTES);
	load_boot(&load);
	for (u32 minute = 0; minute < MINUTES; minute++) {
		load.window.start_ns = minute * 60 * NS_PER_S;
		load.window.end_ns = load.window.start_ns + 60 * NS_PER_S;
		load.window.origin = dict_add_property(&load.dict, ID_NONE, "boot", "first");
		fill(&load.dict, &load.window);
		folder_add_window(load.folder, &load.dict, &load.window);
		while (folder_tidy(load.folder))
			;
		assert_in_range(folder_disk_bytes("folder"), 0, QUOTA_BYTES);
		window_advance(&load.window);
	}
	load_stop(&load);
	assert_true(folder_count("folder", ".hours") + folder_count("folder", ".days") > 0);
	visit_windows("folder", false, tally_window, &tally);
	assert_int_equal(tally.all, MINUTES * (STEADY + RARE));
	assert_int_equal(tally.steady, MINUTES * STEADY);
}
