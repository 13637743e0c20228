// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <unistd.h>

#include "base/text.h"
#include "exchange/excerpt.h"
#include "support/collecting.h"
#include "support/describe.h"
#include "support/files.h"
#include "support/recording.h"
#include "support/scheduling.h"
#include "support/test.h"

static const struct reader_options plain, apart = { true, .overlap = MARKS_APART };
static const struct reader_options snapshots = { true, .snapshots = SNAPSHOTS_ONLY };
static struct collecting run;

int fdatasync(int fildes)
{
	return 0;
}

int fsync(int fd)
{
	return 0;
}

/* Returns the size of @output, or an error. @terms are as for --where, with commas between. */
static int export(const char *input, const char *terms, u64 max_bytes, const char *output)
{
	struct selection selection = {};
	struct warnings warnings = {};
	string_vec list = {};
	struct error err;
	struct dict dict;
	struct excerpt_request request = {
		&(name_vec){ &input, 1, 1 }, &selection, max_bytes, &dict, NULL, &warnings,
		output_open(output, &err)
	};
	int ret;

	dict_init(&dict);
	text_split(terms, ",", &list);
	vec_for_each(term, &list)
		assert_int_equal(selection_add(&selection, *term, &err), 0);
	ret = excerpt_write(&request, &err) ?: output_commit(request.output, &err);
	output_close(request.output);
	string_vec_free(&list);
	selection_free(&selection);
	warnings_free(&warnings);
	dict_free(&dict);
	return ret ?: (int)get_file(output).len;
}

/* Two marks that overlap each other and the end of the last minute, after which the power goes. */
static void collect_incident(void)
{
	collecting_start(&run, 4);
	collecting_run(&run, 127);
	run.note = "it was noted";
	collecting_run(&run, 1);
	collecting_mark(&run, "hot", MARK_TRIGGER);
	collecting_snapshot(&run, &(struct mark){ "hot", MARK_TRIGGER, run.now_ns }, 40);
	collecting_run(&run, 3);
	collecting_mark(&run, "by hand", MARK_MANUAL);
	collecting_run(&run, 9);
}

static void assert_same_totals(struct tally actual, struct tally expected)
{
	assert_int_equal(actual.slices, expected.slices);
	assert_int_equal(actual.samples, expected.samples);
	assert_int_equal(actual.frames, expected.frames);
	assert_int_equal(actual.start_ns, expected.start_ns);
	assert_int_equal(actual.end_ns, expected.end_ns);
	assert_string_equal(actual.notes, expected.notes);
	assert_true(actual.is_dated);
}

static void describe_into(void *lines, const struct dict *dict, const struct window *window)
{
	text_append(lines, "%s", describe_window(dict, window));
}

static const char *describe_all(const char *path, bool only_marked)
{
	char *text = NULL;

	visit_windows(path, only_marked, describe_into, &text);
	return until_test_ends(text);
}

TEST(without_a_limit_nothing_is_lost)
{
	collect_incident();
	assert_true(export("folder", "", 0, "all") > 0);
	assert_string_equal(describe_all("all", true), describe_all("folder", true));
	assert_string_equal(describe_all("all", false), describe_all("folder", false));
	assert_int_equal(tally_of("all", snapshots).samples, 120);
	assert_same_totals(tally_of("all folder", plain), tally_of("folder", plain));
	collecting_stop(&run);
}

TEST(at_any_limit_it_fits_well_with_exact_totals_for_the_whole_and_each_mark)
{
	const struct reader_options joined = { true, .overlap = MARKS_JOINED };
	int whole;

	collect_incident();
	whole = export("folder", "", 0, "all");
	assert_int_equal(export("folder", "", whole, "just"), whole);
	for (int limit = whole - 1; limit > 3000; limit = limit * 3 / 5) {
		const char *path = test_printf("%d", limit);

		assert_in_range(export("folder", "", limit, path), limit / 5 * 4, limit);
		assert_same_totals(tally_of(path, plain), tally_of("folder", plain));
		assert_same_totals(tally_of(path, apart), tally_of("folder", apart));
		assert_same_totals(tally_of(path, joined), tally_of("folder", joined));
		assert_int_equal(tally_of(path,
					  (struct reader_options){ true, "by hand", .context = 0 })
					 .samples,
				 350 * 4);
		assert_int_equal(tally_of(path, snapshots).by_context[CONTEXT_LOCK], 40);
	}
	assert_int_equal(export("folder", "", 500, "none"), -EFBIG);
	assert_int_equal(access("none", F_OK), -1);
	collecting_stop(&run);
}

TEST(time_is_merged_first_and_a_snapshot_loses_its_idle_threads_late)
{
	struct tally roomy, tight;

	collect_incident();
	export("folder", "mark=hot", export("folder", "mark=hot", 0, "all") - 200, "roomy");
	roomy = tally_of("roomy", apart);
	assert_in_range(roomy.windows, 20, 349);
	assert_int_equal(roomy.estimated_samples, 0);

	export("folder", "mark=hot", 6000, "small");
	assert_true(tally_of("small", apart).estimated_samples > 0);
	assert_int_equal(tally_of("small", snapshots).samples, 120);

	export("folder", "mark=hot", 2200, "tight");
	tight = tally_of("tight", snapshots);
	assert_int_equal(tight.by_context[CONTEXT_LOCK], 40);
	assert_int_equal(tight.by_context[CONTEXT_DORMANT], 0);
	collecting_stop(&run);
}

TEST(thinning_moves_no_share)
{
	struct tally whole, thin;

	collecting_start(&run, 20);
	collecting_run(&run, 120);
	collecting_stop(&run);
	export("folder", "", 8192, "thin");
	whole = tally_of("folder", plain);
	thin = tally_of("thin", plain);
	assert_true(thin.estimated_samples > whole.samples / 2);
	for (int i = 0; i < COLLECTING_FUNCTIONS; i++)
		assert_true(fabs((double)thin.by_function[i] - (double)whole.by_function[i]) <
			    0.03 * (double)whole.samples);
}

TEST(a_selection_of_time_takes_whole_windows_and_the_slices_within_it)
{
	collect_incident();
	export("folder", "since=boot+70s,until=boot+110s", 0, "part");
	assert_int_equal(tally_of("part", plain).start_ns, 60 * NS_PER_S);
	assert_int_equal(tally_of("part", plain).samples, 600 * 4);
	assert_int_equal(tally_of("part", apart).slices, (110 - 98) * 10 + (110 - 101) * 10);
	assert_int_equal(export("folder", "since=boot+1h", 0, "none"), -ENODATA);
	assert_int_equal(export("folder", "mark=other", 0, "none"), -ENODATA);
	assert_int_equal(export("folder", "comm=other", 0, "none"), -ENODATA);
	collecting_stop(&run);
}

TEST(selections_of_different_rows_say_so_and_add_up)
{
	collect_incident();
	export("folder", "comm=odd", 0, "odd");
	export("folder", "comm=even", 5000, "even");
	assert_int_equal(tally_of("odd", plain).samples, 1360 * 2);
	assert_int_equal(tally_of("even", apart).samples, 700 * 2);
	assert_int_equal(tally_of("odd even odd", plain).samples, 1360 * 4);
	assert_contains(tally_of("odd", plain).notes, "only the samples of --where comm=odd\n");
	collecting_stop(&run);
}

static void check_only_t1(void *nr_spans, const struct dict *dict, const struct window *window)
{
	vec_for_each(sample, &window->trace->samples)
		assert_int_equal(dict_task(dict, sample->key.task).tid, 101);
	vec_for_each(span, &window->trace->spans) {
		if (dict_task(dict, span->task).tid == 101)
			++*(u32 *)nr_spans;
		else
			assert_true(span->flags & SPAN_OUTSIDE && !context_is_wait(span->context));
	}
	vec_for_each(wait, &window->waits->longest)
		assert_int_equal(dict_task(dict, wait->span.task).tid, 101);
	assert_int_equal(window->waits->threads.len, 1);
}

TEST(a_selection_of_rows_holds_for_waits_and_traces_too)
{
	struct recording recording;
	struct window *window = &recording.window;
	u32 expected = 0, nr_spans = 0;

	recording_start(&recording, 1);
	window->keys = WINDOW_HAS_ALL;
	window->start_ns = NS_PER_S;
	window->end_ns = 2 * NS_PER_S;
	window->trace = random_trace(window, &recording.dict, 300);
	window->waits = random_waits(window, &recording.dict, 5);
	trace_add_rows(window->trace, window, &recording.dict);
	vec_for_each(span, &window->trace->spans)
		expected += dict_task(&recording.dict, span->task).tid == 101;
	recording_write(&recording);
	recording_finish(&recording, "traced");
	export("traced", "comm=t1", 0, "t1");
	visit_windows("t1", false, check_only_t1, &nr_spans);
	assert_int_equal(nr_spans, expected);
}
