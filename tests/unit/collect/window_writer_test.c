// SPDX-License-Identifier: GPL-2.0
#include "collect/window_writer.h"
#include "support/describe.h"
#include "support/test.h"

struct bench {
	struct folder *folder;
	struct marker marker;
	struct journal *journal;
	struct dict dict; /* the recorder's */
	bool has_new_ids;
	u64 now_ns;
	const char *stored;
};

static void note_window(void *context, const struct dict *dict, const struct window *window)
{
	struct bench *bench = context;

	bench->stored = test_printf("%s%s", bench->stored, describe_rows(dict, window));
}

static void start(struct bench *bench, size_t max_bytes)
{
	static const struct folder_options options = { .path = "folder",
						       .quota_bytes = 16 << 20,
						       .boot_id = "boot" };
	struct error err;

	*bench = (struct bench){ .folder = folder_open(&options, &err),
				 .has_new_ids = true,
				 .stored = "" };
	assert_non_null(bench->folder);
	dict_init(&bench->dict);
	bench->journal = journal_new(bench->folder, &bench->marker, max_bytes);
	journal_watch(bench->journal, note_window, bench);
	journal_begin(bench->journal, 60 * NS_PER_S);
}

static void finish_with(struct bench *bench, const char *rows)
{
	journal_free(bench->journal);
	folder_close(bench->folder);
	dict_free(&bench->dict);
	assert_string_equal(bench->stored, rows);
}

static void renew_dict(struct bench *bench)
{
	dict_free(&bench->dict);
	dict_init(&bench->dict);
	bench->has_new_ids = true;
}

/* A second with one row, whose task and function both have this @name. */
static void add_beat(struct bench *bench, const char *name, u64 samples)
{
	struct dict *dict = &bench->dict;
	u32 cycles = dict_add_string(dict, "cycles");
	struct row_key key = {
		.period = 1000,
		.task = dict_add_task(dict, name, name, 0, 0),
		.stack = dict_add_stack(dict, ID_NONE, dict_add_named_frame(dict, ID_NONE, name)),
	};
	struct window beat;

	window_init(&beat);
	beat.keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	beat.start_ns = bench->now_ns;
	beat.end_ns = bench->now_ns += NS_PER_S;
	vec_push(&beat.events, (struct window_event){ cycles, cycles, 0, 0 });
	((struct row *)table_entry(&beat.rows, &key))->samples = samples;
	journal_add(bench->journal,
		    &(struct closed_window){ dict, bench->has_new_ids, &beat, NULL },
		    &(name_vec){});
	bench->has_new_ids = false;
	window_free(&beat);
}

TEST(ids_that_mean_something_else_after_a_renewal_go_to_the_right_rows)
{
	struct bench bench;

	start(&bench, 16 << 20);
	add_beat(&bench, "one", 1);
	add_beat(&bench, "two", 20);
	renew_dict(&bench);
	add_beat(&bench, "two", 300);
	add_beat(&bench, "three", 4000);
	add_beat(&bench, "one", 50000);
	finish_with(&bench, "one one 50001\nthree three 4000\ntwo two 320\n");
}

TEST(the_recorders_ids_hold_when_the_journal_renews_its_own_dictionary)
{
	struct bench bench;

	/* So little that each beat renews it. Its IDs shift once the first name has left the slices. */
	start(&bench, 1);
	add_beat(&bench, "first", 1);
	journal_close_window(bench.journal);
	for (int i = 0; i < 40; i++)
		add_beat(&bench, "second", 1);
	finish_with(&bench, "first first 1\nsecond second 40\n");
}
