// SPDX-License-Identifier: GPL-2.0
#include "collect/window_writer.h"
#include "support/describe.h"
#include "support/test.h"

struct bench {
	struct folder *folder;
	struct marker marker;
	struct window_writer *writer;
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
	bench->writer = window_writer_new(bench->folder, &bench->marker, max_bytes);
	window_writer_watch(bench->writer, note_window, bench);
	window_writer_begin(bench->writer, 60 * NS_PER_S);
}

static void finish_with(struct bench *bench, const char *rows)
{
	window_writer_free(bench->writer);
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
static void add_interval(struct bench *bench, const char *name, u64 samples)
{
	struct dict *dict = &bench->dict;
	u32 cycles = dict_add_string(dict, "cycles");
	struct row_key key = {
		.period = 1000,
		.task = dict_add_task(dict, name, name, 0, 0),
		.stack = dict_add_stack(dict, ID_NONE, dict_add_named_frame(dict, ID_NONE, name)),
	};
	struct window interval;

	window_init(&interval);
	interval.keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	interval.start_ns = bench->now_ns;
	interval.end_ns = bench->now_ns += NS_PER_S;
	vec_push(&interval.events, (struct window_event){ cycles, cycles, 0, 0 });
	((struct row *)id_table_entry(&interval.rows, &key))->samples = samples;
	window_writer_add(bench->writer,
			  &(struct closed_window){ dict, bench->has_new_ids, &interval, NULL },
			  &(name_vec){});
	bench->has_new_ids = false;
	window_free(&interval);
}

TEST(ids_that_mean_something_else_after_a_renewal_go_to_the_right_rows)
{
	struct bench bench;

	start(&bench, 16 << 20);
	add_interval(&bench, "one", 1);
	add_interval(&bench, "two", 20);
	renew_dict(&bench);
	add_interval(&bench, "two", 300);
	add_interval(&bench, "three", 4000);
	add_interval(&bench, "one", 50000);
	finish_with(&bench, "one one 50001\nthree three 4000\ntwo two 320\n");
}

TEST(the_recorders_ids_hold_when_the_writer_renews_its_own_dictionary)
{
	struct bench bench;

	/*
	 * So little that each interval renews it. Its IDs shift once the first name has left the
	 * slices.
	 */
	start(&bench, 1);
	add_interval(&bench, "first", 1);
	window_writer_close_window(bench.writer);
	for (int i = 0; i < 40; i++)
		add_interval(&bench, "second", 1);
	finish_with(&bench, "first first 1\nsecond second 40\n");
}
