// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>

#include "support/recording.h"
#include "support/scheduling.h"
#include "support/test.h"
#include "view/waits_print.h"

static void do_nothing(struct query *query)
{
}

/* Returns the running time of all threads. */
static double write_random_windows(const char *path)
{
	struct recording recording;
	struct window *window = &recording.window;
	double running_ns = 0;

	recording_start(&recording, 1);
	window->keys = WINDOW_HAS_ALL;
	for (int i = 0; i < 3; i++) {
		window->end_ns = window->start_ns + NS_PER_S;
		window->waits = random_waits(window, &recording.dict, 1 + random_below(20));
		window->trace = random_trace(window, &recording.dict, random_below(200));
		for (u32 thread = 0; thread < window->waits->threads.len; thread++)
			running_ns += (double)((struct thread_times *)id_table_at(
						       &window->waits->threads, thread))
					      ->running_ns;
		recording_write(&recording);
	}
	recording_finish(&recording, path);
	return running_ns;
}

/* Prints the other formats too, for the sanitizers to watch. */
static json_t *report(const char *path, const char *condition)
{
	struct query query = { .after_reading = do_nothing };
	FILE *nowhere = fopen("/dev/null", "we"), *out = tmpfile();
	struct wait_groups groups;
	struct wait_list list;
	struct error err;
	json_t *json;

	vec_push(&query.paths, path);
	assert_false(condition && selection_add(&query.selection, condition, &err));
	query_begin(&query);
	assert_int_equal(wait_list_read(&list, &query, &err), 0);
	wait_groups_init(&groups, &list, true);
	waits_print_text(&groups, nowhere);
	waits_print_csv(&groups, nowhere);
	waits_print_json(&groups, out);
	assert_int_equal(fseek(out, 0, SEEK_SET), 0);
	json = json_loadf(out, JSON_DECODE_INT_AS_REAL, NULL);
	assert_non_null(json);
	wait_groups_free(&groups);
	wait_list_free(&list);
	query_end(&query);
	query_free(&query);
	fclose(nowhere);
	fclose(out);
	return json;
}

TEST(any_waits_give_sound_json_with_all_of_the_threads_time)
{
	for (int round = 0; round < 20; round++) {
		double running_ns = write_random_windows("a"), shown_ns = 0;
		json_t *json = report("a", NULL), *thread;
		size_t i;

		json_array_foreach(json_object_get(json, "threads"), i, thread)
			shown_ns += json_real_value(json_object_get(thread, "running_ns"));
		assert_true(shown_ns >= running_ns * 0.999999 && shown_ns <= running_ns * 1.000001);
		json_decref(json);
		json_decref(report("a", "since=boot+1500ms"));
		json_decref(report("a", "comm=*"));
	}
}
