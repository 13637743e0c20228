// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/sort.h"
#include "query/board_statistics.h"
#include "query/window_cutter.h"

/* Where a piece lies in the whole, by some measure. */
struct stretch {
	double from;
	double to;
	double whole;
};

static u64 scale(u64 value, double part, double whole, double (*to_integer)(double))
{
	double scaled = to_integer((double)value / whole * part);

	return part < whole && scaled < (double)value ? (u64)scaled : value;
}

/* The shares of stretches that meet add up, however they are rounded. */
static u64 share_rounded(u64 value, struct stretch stretch, double (*to_integer)(double))
{
	return scale(value, stretch.to, stretch.whole, to_integer) -
	       scale(value, stretch.from, stretch.whole, to_integer);
}

static u64 share(u64 value, struct stretch stretch)
{
	return share_rounded(value, stretch, round);
}

static double weight_in(const struct window *window, const struct window_total *total)
{
	bool any_cpu = total->cpu == WINDOW_ANY_CPU || !(window->keys & WINDOW_HAS_CPU);
	double weight = 0;

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);

		if (row->key.event == total->event && (any_cpu || row->key.cpu == total->cpu))
			weight += u128_to_double(row_count(row));
	}
	return weight;
}

static bool is_of_waits(const struct window_cutter *cutter, const struct window_total *total)
{
	return !strcmp(dict_string(cutter->dict, cutter->whole->events.at[total->event].pmu),
		       WAITS_PMU_NAME);
}

/* An event that was only counted goes by the first that was sampled, so that their ratio holds. */
static void weigh_totals(struct window_cutter *cutter)
{
	const struct window *whole = cutter->whole;

	vec_for_each(total, &whole->totals) {
		double weight = total->count ? weight_in(whole, total) : 0;

		vec_push(&cutter->weights,
			 (struct total_weight){ weight ? total : NULL, weight, 0 });
	}
	for (size_t i = 0; i < whole->totals.len; i++) {
		struct total_weight *weight = &cutter->weights.at[i];

		for (size_t j = 0; !weight->by && j < whole->totals.len; j++) {
			const struct window_total *other = &whole->totals.at[j];

			if (other->cpu == whole->totals.at[i].cpu && !is_of_waits(cutter, other))
				*weight = cutter->weights.at[j];
		}
	}
}

void window_cutter_init(struct window_cutter *cutter, const struct window *whole,
			const struct dict *dict, u64 start_ns)
{
	static const struct sort_member by_start = SORT_MEMBER(struct span, start_ns);
	struct window *piece = &cutter->piece;

	*cutter = (struct window_cutter){ .whole = whole, .dict = dict, .start_ns = start_ns };
	/* A sample that came late is in this window with the time of an earlier one. */
	cutter->rest = trace_clip(whole->trace, start_ns > whole->start_ns ? start_ns : 0, U64_MAX);
	sort_by_members(cutter->rest->spans.at, cutter->rest->spans.len, sizeof(struct span),
			&by_start, 1);
	weigh_totals(cutter);

	window_init(piece);
	piece->id.stream = whole->id.stream;
	vec_for_each(range, &whole->id.ranges)
		vec_push(&piece->id.ranges, *range);
	vec_for_each(event, &whole->events)
		vec_push(&piece->events, *event);
	piece->origin = whole->origin;
	piece->keys = whole->keys;
	piece->end_ns = start_ns;
}

void window_cutter_free(struct window_cutter *cutter)
{
	trace_free(cutter->rest);
	vec_free(&cutter->open);
	vec_free(&cutter->weights);
	window_free(&cutter->piece);
}

/* Goes through the trace once for all pieces, where trace_clip() would for each. */
static struct trace *take_trace(struct window_cutter *cutter, u64 end_ns)
{
	const struct trace *rest = cutter->rest;
	struct trace *part = mem_new(struct trace);
	size_t kept = 0;

	while (cutter->next_sample < rest->samples.len &&
	       rest->samples.at[cutter->next_sample].time_ns < end_ns)
		vec_push(&part->samples, rest->samples.at[cutter->next_sample++]);
	while (cutter->next_span < rest->spans.len &&
	       rest->spans.at[cutter->next_span].start_ns < end_ns)
		vec_push(&cutter->open, rest->spans.at[cutter->next_span++]);
	vec_for_each(span, &cutter->open) {
		vec_push(&part->spans, *span);
		if (span->end_ns <= end_ns)
			continue;
		vec_last(&part->spans)->end_ns = end_ns;
		vec_last(&part->spans)->flags |= SPAN_GOES_ON;
		cutter->open.at[kept++] = *span;
	}
	cutter->open.len = kept;
	return part;
}

static u64 count_of_piece(struct window_cutter *cutter, size_t index, struct stretch time)
{
	const struct window_total *total = &cutter->whole->totals.at[index];
	struct total_weight *weight = &cutter->weights.at[index];
	double before = weight->done;

	if (!weight->by || !total->count)
		return share(total->count, time);
	weight->done += weight_in(&cutter->piece, weight->by);
	return share(total->count, (struct stretch){ before, weight->done, weight->whole });
}

/* A loss may have been at any time, so it is rounded up: no selection hides it. */
static void share_totals(struct window_cutter *cutter, struct stretch time)
{
	vec_for_each(whole, &cutter->whole->totals) {
		struct window_total part = {
			.event = whole->event,
			.cpu = whole->cpu,
			.lost = share_rounded(whole->lost, time, ceil),
			.throttled = share_rounded(whole->throttled, time, ceil),
			.count = count_of_piece(cutter, whole - cutter->whole->totals.at, time),
			.enabled_ns = share(whole->enabled_ns, time),
			.running_ns = share(whole->running_ns, time),
		};

		vec_push(&cutter->piece.totals, part);
	}
	window_count_recorded(&cutter->piece);
}

static struct window_counter *find_counter(const struct window *window, const struct dict *dict,
					   const char *name)
{
	vec_for_each(counter, &window->counters)
		if (!strcmp(dict_string(dict, counter->name), name))
			return counter;
	return NULL;
}

/* The mean of a few readings would not survive rounding, so a piece has whole readings of it. */
static void keep_mean(struct window_cutter *cutter, const struct board_statistic *statistic)
{
	const struct window *whole = cutter->whole;
	const struct window_counter *sum = find_counter(whole, cutter->dict, statistic->sum);
	const struct window_counter *divisor =
		find_counter(whole, cutter->dict, statistic->divisor);
	struct window_counter *parts = cutter->piece.counters.at;
	u64 *readings;

	if (!sum || !divisor || !divisor->growth)
		return;
	readings = &parts[divisor - whole->counters.at].growth;
	*readings = MAX(*readings, 1);
	parts[sum - whole->counters.at].growth =
		scale(sum->growth, (double)*readings, (double)divisor->growth, round);
}

static void share_counters(struct window_cutter *cutter, struct stretch time)
{
	vec_for_each(whole, &cutter->whole->counters)
		vec_push(&cutter->piece.counters,
			 (struct window_counter){ whole->name, share(whole->growth, time) });
	for (const struct board_statistic *statistic = board_statistics; statistic->name;
	     statistic++)
		if (statistic->divisor)
			keep_mean(cutter, statistic);
}

struct window *window_cutter_next(struct window_cutter *cutter, u64 end_ns)
{
	const struct window *whole = cutter->whole;
	struct window *piece = &cutter->piece;
	struct stretch time = { (double)(piece->end_ns - cutter->start_ns),
				(double)(end_ns - cutter->start_ns),
				(double)(whole->end_ns - whole->start_ns) };

	window_drop_detail(piece);
	id_table_clear(&piece->rows);
	piece->totals.len = piece->counters.len = 0;
	piece->start_ns = piece->end_ns;
	piece->end_ns = end_ns;
	piece->trace = take_trace(cutter, end_ns < whole->end_ns ? end_ns : U64_MAX);
	trace_add_rows(piece->trace, piece, cutter->dict);
	share_totals(cutter, time);
	share_counters(cutter, time);
	return piece;
}
