// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "support/collecting.h"
#include "support/test.h"

#define SLICES_PER_S 10

void collecting_start(struct collecting *run, u32 slice_samples)
{
	static const struct folder_options options = { "folder", "boot", .quota_bytes = 64 << 20 };
	struct error err;

	*run = (struct collecting){ folder_open(&options, &err), .slice_samples = slice_samples };
	assert_non_null(run->folder);
	dict_init(&run->dict);
	run->writer = window_writer_new(run->folder, &run->marker, 16 << 20);
	window_writer_begin(run->writer, 60 * NS_PER_S);
}

/* The outermost frame is function i about twice as often as function i + 1. */
static u32 random_stack(struct dict *dict)
{
	u32 binary = dict_add_binary(dict, "/bin/app", "ab12");
	u32 function = __builtin_ctz(random_below(U32_MAX) | 1U << (COLLECTING_FUNCTIONS - 1));
	u32 stack = dict_add_offset_call(dict, ID_NONE, binary, function);

	for (u32 depth = 1 + random_below(4); depth; depth--)
		stack = dict_add_offset_call(dict, stack, binary, 100 + 4 * random_below(200));
	return stack;
}

static void init_window(struct collecting *run, struct window *window, const char *event)
{
	u32 name = dict_add_string(&run->dict, event);

	window_init(window);
	window->origin = dict_add_property(&run->dict, ID_NONE, "boot", "boot");
	window->keys = WINDOW_HAS_COMM | WINDOW_HAS_PROCESS | WINDOW_HAS_CONTEXT;
	window->start_ns = window->end_ns = run->now_ns;
	vec_push(&window->events, (struct window_event){ name, name, 0, 0 });
}

static void add_counter(struct collecting *run, struct window *window, const char *name, u64 growth)
{
	vec_push(&window->counters,
		 (struct window_counter){ dict_add_string(&run->dict, name), growth });
}

static void run_second(struct collecting *run)
{
	struct dict *dict = &run->dict;
	struct anchor anchor = { dict_add_string(dict, "boot"), 0, EARLIEST_DATE_NS + NS_PER_S };
	struct window second;

	init_window(run, &second, "cycles");
	second.end_ns += NS_PER_S;
	for (u32 i = 0; i < SLICES_PER_S * run->slice_samples; i++) {
		const char *task = i % 2 ? "odd" : "even";
		struct row row = { { COLLECTING_PERIOD, dict_add_task(dict, task, task, 0, 0),
				     .stack = random_stack(dict), .slice = i / run->slice_samples },
				   .samples = 1 };

		rows_add(&second.rows, &row);
	}
	window_total(&second, 0, WINDOW_ANY_CPU)->enabled_ns = NS_PER_S + random_below(1000000);
	add_counter(run, &second, "frames", 50);
	add_counter(run, &second, "collector:starved_ns", run->starved_ns);
	window_writer_add(run->writer,
			  &(struct closed_window){ dict, !run->now_ns, &second,
						   run->now_ns ? NULL : &anchor },
			  &(name_vec){ &run->note, !!run->note, 1 });
	run->now_ns = second.end_ns;
	run->starved_ns = 0;
	run->note = NULL;
	window_free(&second);
}

void collecting_run(struct collecting *run, u32 seconds)
{
	while (seconds--)
		run_second(run);
}

void collecting_mark(struct collecting *run, const char *text, enum mark_kind kind)
{
	struct error err;

	assert_int_equal(window_writer_mark(run->writer, &(struct mark){ text, kind, run->now_ns },
					    &err),
			 0);
}

void collecting_snapshot(struct collecting *run, const struct mark *mark, u32 nr_each)
{
	static const u8 contexts[] = { CONTEXT_LOCK, CONTEXT_SLEEP, CONTEXT_DORMANT };
	struct dict *dict = &run->dict;
	struct window snapshot;

	init_window(run, &snapshot, "threads");
	window_start_stream(&snapshot);
	snapshot.origin = dict_add_property(dict, snapshot.origin, "threads", "1");
	for (u32 i = 0; i < nr_each * ARRAY_SIZE(contexts); i++) {
		struct row row = { { 1,
				     dict_add_task(dict, "thread", "app", 1, random_below(30000)),
				     .stack = random_stack(dict),
				     .context = contexts[i % ARRAY_SIZE(contexts)] },
				   .samples = 1 };

		rows_add(&snapshot.rows, &row);
	}
	window_count_recorded(&snapshot);
	window_writer_add_to_mark(run->writer, mark, dict, &snapshot);
	window_free(&snapshot);
}

void collecting_stop(struct collecting *run)
{
	window_writer_free(run->writer);
	folder_close(run->folder);
	dict_free(&run->dict);
}

static void tally_rows(struct tally *tally, const struct dict *dict, const struct window *window)
{
	u64 samples = 0;

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		struct stack stack = dict_stack(dict, row->key.stack);

		while (stack.caller)
			stack = dict_stack(dict, stack.caller);
		assert_true(dict_frame(dict, stack.frame).offset_low < COLLECTING_FUNCTIONS);
		tally->by_function[dict_frame(dict, stack.frame).offset_low] += row->samples;
		tally->by_context[row->key.context] += row->samples;
		tally->estimated_samples += row->key.estimated ? row->samples : 0;
		samples += row->samples;
	}
	assert_int_equal(samples, window_samples(window, dict));
	tally->samples += samples;
}

static void tally_window(struct tally *tally, const struct dict *dict, const struct window *window)
{
	tally->start_ns = tally->windows++ ? MIN(tally->start_ns, window->start_ns) :
					     window->start_ns;
	tally->end_ns = MAX(tally->end_ns, window->end_ns);
	vec_for_each(range, &window->id.ranges)
		tally->slices += range->last - range->first + 1;
	vec_for_each(counter, &window->counters)
		if (!strcmp(dict_string(dict, counter->name), "frames"))
			tally->frames += counter->growth;
	for (u32 id = window->origin; id; id = dict_property(dict, id).next) {
		const char *value = dict_string(dict, dict_property(dict, id).value);

		if (!strcmp(dict_string(dict, dict_property(dict, id).key), "note") &&
		    !strstr(tally->notes, value))
			tally->notes = test_printf("%s%s\n", tally->notes, value);
	}
	tally_rows(tally, dict, window);
}

struct tally tally_of(const char *paths, struct reader_options options)
{
	struct tally tally = { .notes = "" };
	struct warnings warnings = {};
	struct reader *reader;
	string_vec names = {};
	struct window window;
	struct error err;
	struct dict dict;

	dict_init(&dict);
	window_init(&window);
	text_split(paths, " ", &names);
	reader = reader_open((name_vec *)&names, &options, &dict, &warnings, &err);
	assert_true(reader || err.code == -ENODATA);
	while (reader && reader_next(reader, &window, &err) > 0) {
		tally_window(&tally, &dict, &window);
		tally.is_dated = reader_anchor(reader, &window);
	}
	assert_text(warnings.texts.len ? *warnings.texts.at : NULL, NULL);
	if (reader)
		reader_close(reader);
	string_vec_free(&names);
	window_free(&window);
	dict_free(&dict);
	return tally;
}
