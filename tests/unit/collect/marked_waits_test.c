// SPDX-License-Identifier: GPL-2.0
/* Intervals with traces, through the window writer into a folder, and read back. */
#include "collect/wait_history.h"
#include "collect/window_writer.h"
#include "profile/wait_finder.h"
#include "support/fake_clock.h"
#include "support/recording.h"
#include "support/test.h"

#define MIB (1 << 20)
#define LOOP_TID 7
#define FIRST_SLEEPER 1000
/* No multiple of a slice, so that the last of each is longer. */
#define INTERVAL_NS (1010 * NS_PER_MS + 1)
#define STALL_NS (35 * NS_PER_MS)

enum {
	CYCLES,
	BLOCKED,
	RUNNABLE
};

/* A thread that runs and sleeps in turn, and stalls on a lock once an interval; and sleepers. */
struct load {
	u32 nr_sleepers;
	u32 nr_turns; /* in an interval */
	u32 dropped; /* spans of each that the recorder had no room for */
};

struct bench {
	struct load load;
	struct folder *folder;
	struct marker marker;
	struct window_writer *writer;
	struct dict dict;
	u64 now_ns;
	u64 ns[CONTEXTS]; /* of all intervals */
};

/* Of the windows in a folder. */
struct findings {
	u64 ns[CONTEXTS];
	u64 counted_ns;
	u64 samples;
	u64 held_ns;
	u64 delays;
	u64 dropped;
	u64 last_end_ns;
	u32 nr_windows;
	u32 nr_traced;
	u32 nr_noted;
	u32 nr_stalls;
	u32 stalled_tid;
	u32 most_spans;
	u32 keys;
};

static u32 stack_of(struct dict *dict, const char *function)
{
	return dict_add_stack(dict, ID_NONE, dict_add_named_frame(dict, ID_NONE, function));
}

static void add_span(struct bench *bench, struct trace *trace, u64 ns, enum context context)
{
	vec_push(&trace->spans,
		 (struct span){ bench->now_ns, bench->now_ns + ns,
				dict_add_task(&bench->dict, "loop", "app", LOOP_TID, LOOP_TID),
				context ? stack_of(&bench->dict, "wait") : ID_NONE,
				.context = context });
	bench->now_ns += ns;
}

static struct trace *make_trace(struct bench *bench)
{
	u64 end_ns = bench->now_ns + INTERVAL_NS;
	u32 most_ns = (INTERVAL_NS - STALL_NS) / bench->load.nr_turns / 3;
	struct trace *trace = mem_new(struct trace);

	for (u32 i = 0; i < bench->load.nr_turns; i++) {
		add_span(bench, trace, 1 + random_below(most_ns), CONTEXT_WOKEN);
		add_span(bench, trace, 1 + random_below(most_ns), CONTEXT_USER);
		add_span(bench, trace, i ? 1 + random_below(most_ns) : STALL_NS,
			 i ? CONTEXT_SLEEP : CONTEXT_LOCK);
	}
	add_span(bench, trace, end_ns - bench->now_ns, CONTEXT_SLEEP);
	for (u32 tid = FIRST_SLEEPER; tid < FIRST_SLEEPER + bench->load.nr_sleepers; tid++)
		vec_push(&trace->spans,
			 (struct span){ tid, end_ns,
					dict_add_task(&bench->dict, "idler", "app", 9, tid),
					stack_of(&bench->dict, "pause"), .context = CONTEXT_DORMANT,
					.flags = SPAN_GOES_ON });
	return trace;
}

static void add_events(struct window *interval, struct dict *dict)
{
	static const char *const names[] = { "cycles", BLOCKED_NAME, RUNNABLE_NAME };

	array_for_each(text, names) {
		u32 name = dict_add_string(dict, *text);
		u32 pmu = dict_add_string(dict, text == names ? "cpu" : WAITS_PMU_NAME);

		vec_push(&interval->events, (struct window_event){ name, name, pmu, 0 });
	}
}

static void add_interval(struct bench *bench)
{
	struct wait_finder *finder = wait_finder_new(8, 1024, true);
	struct timed_sample sample = { bench->now_ns, 0, { .period = 1000 } };
	struct window interval;

	window_init(&interval);
	interval.keys = WINDOW_HAS_ALL & ~WINDOW_HAS_CPU;
	add_events(&interval, &bench->dict);
	interval.start_ns = bench->now_ns;
	interval.trace = make_trace(bench);
	interval.end_ns = bench->now_ns;
	sample.key.task = interval.trace->spans.at->task;
	vec_push(&interval.trace->samples, sample);
	trace_add_rows(interval.trace, &interval, &bench->dict);
	interval.waits = waits_new();
	wait_finder_add(finder, interval.trace, interval.start_ns, interval.waits);
	interval.trace->spans.len -= interval.trace->dropped = bench->load.dropped;
	for (u32 i = 0; i < interval.rows.len; i++) {
		const struct row *row = window_row(&interval, i);

		bench->ns[row->key.context] += row->own_count;
		window_total(&interval, row->key.event, WINDOW_ANY_CPU)->count += row->own_count;
	}
	window_writer_add(bench->writer,
			  &(struct closed_window){ &bench->dict, true, &interval, NULL },
			  &(name_vec){});
	window_free(&interval);
	wait_finder_free(finder);
}

/* Collects @before intervals, marks, and collects until the mark has ended. Returns how many. */
static u32 collect(struct bench *bench, struct load load, u32 before, size_t history_bytes,
		   u64 quota_bytes)
{
	struct folder_options options = { "folder", "boot", .quota_bytes = quota_bytes };
	const struct mark mark = { "late", MARK_MANUAL, fake_now_ns };
	struct error err;
	u32 count = 0;

	*bench = (struct bench){ load, .folder = folder_open(&options, &err) };
	bench->now_ns = fake_now_ns - before * INTERVAL_NS;
	dict_init(&bench->dict);
	bench->writer = window_writer_new(bench->folder, &bench->marker, 2 * MIB);
	window_writer_keep_waits(bench->writer, history_bytes);
	window_writer_begin(bench->writer, 60 * NS_PER_S);
	for (; count < before; count++)
		add_interval(bench);
	assert_int_equal(window_writer_mark(bench->writer, &mark, &err), 0);
	for (; bench->now_ns < mark.time_ns + MARK_AFTER_NS; count++)
		add_interval(bench);
	window_writer_free(bench->writer);
	assert_in_range(folder_health(bench->folder)->used_bytes, 1, quota_bytes);
	folder_close(bench->folder);
	dict_free(&bench->dict);
	return count;
}

static void find_in_waits(struct findings *found, const struct waits *waits,
			  const struct dict *dict)
{
	vec_for_each(wait, &waits->longest) {
		if (wait->span.context != CONTEXT_LOCK)
			continue;
		assert_int_equal(span_ns_from(&wait->span, 0), STALL_NS);
		found->stalled_tid = dict_task(dict, wait->span.task).tid;
		found->nr_stalls++;
	}
	for (u32 i = 0; i < waits->delays.len; i++)
		found->delays += ((struct delay_count *)id_table_at(&waits->delays, i))->count;
}

static void find_in_window(void *context, const struct dict *dict, const struct window *window)
{
	struct findings *found = context;
	u64 length_ns = window->end_ns - window->start_ns, loop_ns = 0;

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);

		found->ns[row->key.context] += row->own_count;
		loop_ns += row->key.context == CONTEXT_DORMANT ? 0 : row->own_count;
	}
	vec_for_each(total, &window->totals)
		found->counted_ns += total->count;
	if (window->waits)
		find_in_waits(found, window->waits, dict);
	if (window->trace && !window->trace->dropped) {
		vec_for_each(span, &window->trace->spans)
			loop_ns += span->context ? 0 : span_ns_from(span, window->start_ns);
		assert_int_equal(loop_ns, length_ns);
	}
	if (window->trace) {
		found->dropped += window->trace->dropped;
		found->nr_traced += window->trace->spans.len > 0;
		found->most_spans = MAX(found->most_spans, window->trace->spans.len);
	}
	found->samples += window_samples(window, dict);
	found->nr_noted += dict_find_property(dict, window->origin, "note") != ID_NONE;
	found->held_ns += length_ns;
	found->last_end_ns = window->end_ns;
	found->keys = window->keys;
	found->nr_windows++;
}

static struct findings read_folder(bool marked)
{
	struct findings found = {};

	visit_windows("folder", marked, find_in_window, &found);
	return found;
}

static struct findings assert_all_is_there(const struct bench *bench, u32 nr_intervals, bool marked)
{
	struct findings found = read_folder(marked);
	u64 all_ns = 0;

	array_for_each(ns, bench->ns)
		all_ns += *ns;
	assert_memory_equal(found.ns, bench->ns, sizeof(found.ns));
	assert_int_equal(found.counted_ns, all_ns);
	assert_int_equal(found.held_ns, nr_intervals * INTERVAL_NS);
	assert_int_equal(found.samples, nr_intervals);
	assert_int_equal(found.delays, nr_intervals * bench->load.nr_turns);
	assert_int_equal(found.nr_windows, marked ? 10 * nr_intervals : 1);
	assert_int_equal(found.nr_stalls, marked ? nr_intervals : MIN(nr_intervals, 8));
	return found;
}

TEST(a_mark_has_the_whole_trace_with_ids_and_the_window_only_sums_and_the_longest_waits)
{
	struct bench bench;
	u32 count = collect(&bench, (struct load){ 20, 100, 0 }, 6, MIB, 64 * MIB);
	struct findings mark = assert_all_is_there(&bench, count, true);
	struct findings window = assert_all_is_there(&bench, count, false);

	assert_int_equal(mark.nr_traced, mark.nr_windows);
	assert_int_equal(mark.dropped + mark.nr_noted, 0);
	assert_int_equal(mark.stalled_tid, LOOP_TID);
	assert_int_equal(window.nr_traced + window.stalled_tid, 0);
	assert_int_equal(window.keys & (WINDOW_HAS_PID | WINDOW_HAS_TID), 0);
}

TEST(slices_add_up_although_the_recorder_dropped_spans)
{
	struct bench bench;
	u32 count = collect(&bench, (struct load){ 20, 100, 150 }, 2, MIB, 64 * MIB);

	assert_int_equal(assert_all_is_there(&bench, count, true).dropped, count * 150);
}

TEST(too_many_sleepers_are_summed_and_counted_as_dropped)
{
	struct bench bench;
	u32 count = collect(&bench, (struct load){ 2000, 10, 0 }, 2, MIB, 64 * MIB);
	struct findings mark = assert_all_is_there(&bench, count, true);

	assert_int_equal(mark.dropped, count * (2000 - HISTORY_MAX_SLEEPERS));
	assert_in_range(mark.most_spans, HISTORY_MAX_SLEEPERS, HISTORY_MAX_SLEEPERS + 31);
}

static void assert_only_the_start_lacks_waits(size_t history_bytes, u64 quota_bytes)
{
	struct bench bench;
	u32 count = collect(&bench, (struct load){ 0, 700, 0 }, 25, history_bytes, quota_bytes);
	struct findings mark = read_folder(true);

	assert_int_equal(mark.nr_windows, 10 * count);
	assert_int_equal(mark.last_end_ns, bench.now_ns);
	assert_int_equal(mark.samples, count);
	assert_int_equal(mark.nr_stalls, count - mark.nr_noted / 10);
	assert_in_range(mark.nr_noted, 10, mark.nr_windows - 100);
	assert_in_range(mark.dropped, mark.nr_noted * 210, mark.nr_noted * 211);
	assert_all_is_there(&bench, count, false);
}

TEST(the_oldest_waits_give_way_to_the_limit_on_memory)
{
	assert_only_the_start_lacks_waits(100 << 10, 64 * MIB);
}

TEST(the_oldest_waits_give_way_to_a_small_quota)
{
	assert_only_the_start_lacks_waits(MIB, MIB);
}

TEST(a_mark_reaches_back_30_seconds_and_no_further)
{
	struct bench bench;

	collect(&bench, (struct load){ 0, 1, 0 }, 45, MIB, 64 * MIB);
	/* Thirty intervals of 1.01 s lie before it, and five reach past its end. */
	assert_int_equal(read_folder(true).nr_windows, 350);
}
