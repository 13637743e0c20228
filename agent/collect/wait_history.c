// SPDX-License-Identifier: GPL-2.0
#include "collect/wait_history.h"
#include "profile/thin.h"
#include "profile/thin_waits.h"

/* For the longest waits and the threads' sums of one interval. */
#define WAITS_ROOM 2048
/* What a sleeper's span, and a row, take in each slice of a file. */
#define STORED_SPAN_BYTES 8
#define STORED_ROW_BYTES 3

static void empty(struct saved_interval *saved)
{
	encoded_window_free(&saved->encoded);
	saved->stored_bytes = 0;
}

void wait_history_free(struct wait_history *history)
{
	vec_for_each(saved, &history->intervals)
		empty(saved);
	vec_free(&history->intervals);
}

static bool sleeps_through(const struct span *span, const struct window *interval)
{
	return context_is_wait(span->context) && span->flags & SPAN_GOES_ON &&
	       span->start_ns <= interval->start_ns;
}

/*
 * Shares out the spans between @kept and @surplus. Dormant threads come last, so that they leave
 * room for one that is stuck. Returns how many sleepers are kept.
 */
static u32 sort_out_sleepers(const struct window *interval, struct trace *kept,
			     struct trace *surplus)
{
	u32 nr_stuck = 0, nr_kept = 0;

	vec_for_each(span, &interval->trace->spans)
		nr_stuck += sleeps_through(span, interval) && span->context != CONTEXT_DORMANT;
	vec_reserve(&kept->spans, interval->trace->spans.len);
	vec_for_each(span, &interval->trace->spans) {
		bool keep = true;

		if (sleeps_through(span, interval)) {
			bool dormant = span->context == CONTEXT_DORMANT;

			keep = nr_kept + (dormant ? nr_stuck : 0) < HISTORY_MAX_SLEEPERS;
			nr_stuck -= !dormant;
			nr_kept += keep;
		}
		if (keep)
			kept->spans.at[kept->spans.len++] = *span;
		else
			vec_push(&surplus->spans, *span);
	}
	kept->dropped = interval->trace->dropped + surplus->spans.len;
	return nr_kept;
}

static void add_rows_of_waits(struct window *to, const struct window *from)
{
	for (u32 i = 0; i < from->rows.len; i++)
		if (context_is_wait(window_row(from, i)->key.context))
			rows_add(&to->rows, window_row(from, i));
}

/* The window that it encodes has only those rows which the trace cannot give back. */
static void save(struct saved_interval *saved, const struct window *interval, struct dict *dict)
{
	struct trace kept = { .samples = interval->trace->samples }, surplus = {};
	u32 nr_sleepers = sort_out_sleepers(interval, &kept, &surplus);
	struct dict_copier same;
	struct window window;

	dict_copier_init(&same, dict, dict);
	window_copy_head(&window, interval, &same);
	window.origin = ID_NONE;
	window.totals.len = window.counters.len = window.id.ranges.len = 0;
	vec_push(&window.id.ranges, saved->slices);
	if (saved->has_rows_in_trace)
		trace_add_rows(&surplus, &window, dict);
	else
		add_rows_of_waits(&window, interval);
	vec_free(&surplus.spans);
	window_thin(&window, dict, THIN_LEAST_ROOM);
	if (interval->waits) {
		window.waits = waits_new();
		waits_add(window.waits, interval->waits, &same, U32_MAX);
		waits_thin(window.waits, dict, WAITS_ROOM);
	}

	window.trace = &kept;
	encoded_window_init(&saved->encoded, &window, dict);
	saved->stored_bytes = saved->encoded.payload.len +
			      (saved->slices.last - saved->slices.first + 1) *
				      (nr_sleepers * (STORED_SPAN_BYTES + STORED_ROW_BYTES) +
				       (window.rows.len + window.leaves.len) * STORED_ROW_BYTES);
	window.trace = NULL;
	vec_free(&kept.spans);
	window_free(&window);
}

/* What is nearest to a mark matters most. */
static void make_room(struct wait_history *history, u64 oldest)
{
	struct saved_interval *intervals = history->intervals.at;
	u64 memory_bytes = 0, stored_bytes = 0;
	size_t nr_gone = 0;

	for (size_t i = history->intervals.len; i--;) {
		struct saved_interval *saved = &intervals[i];
		bool gone = saved->slices.first < oldest;

		memory_bytes += encoded_window_bytes(&saved->encoded);
		stored_bytes += saved->stored_bytes;
		nr_gone += gone;
		if (gone || memory_bytes > history->max_bytes ||
		    stored_bytes > history->max_stored_bytes)
			empty(saved);
	}
	history->intervals.len -= nr_gone;
	memmove(intervals, intervals + nr_gone, history->intervals.len * sizeof(*intervals));
}

void wait_history_add(struct wait_history *history, const struct window *interval,
		      struct dict *dict, struct range slices, u64 oldest)
{
	const struct trace *trace = interval->trace;
	struct saved_interval saved = {
		.slices = slices,
		.start_ns = interval->start_ns,
		.end_ns = interval->end_ns,
		.nr_entries = trace->samples.len + trace->spans.len + trace->dropped,
		.has_rows_in_trace = !trace->dropped,
	};

	save(&saved, interval, dict);
	vec_push(&history->intervals, saved);
	make_room(history, oldest);
}
