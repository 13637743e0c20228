// SPDX-License-Identifier: GPL-2.0
#include "collect/wait_slicer.h"
#include "profile/waits.h"

void wait_slicer_init(struct wait_slicer *slicer, const struct saved_interval *saved,
		      struct dict *dict)
{
	*slicer = (struct wait_slicer){ .saved = saved, .dict = dict };
	window_init(&slicer->whole);
	if (!encoded_window_read(&saved->encoded, &slicer->whole, dict))
		window_drop_detail(&slicer->whole);
}

void wait_slicer_free(struct wait_slicer *slicer)
{
	window_free(&slicer->whole);
}

/* The times that belong to a slice. The first and the last also take what lies outside. */
static struct range reach_of(const struct wait_slicer *slicer, const struct window *slice)
{
	const struct range *all = &slicer->saved->slices;
	u64 number = slice->id.ranges.at->first;

	return (struct range){ number == all->first ? 0 : slice->start_ns,
			       number == all->last ? U64_MAX : slice->end_ns };
}

/* How much of @sum lies before @time_ns, if it is spread evenly. */
static u64 share_until(const struct saved_interval *saved, u64 sum, u64 time_ns)
{
	if (time_ns >= saved->end_ns)
		return sum;
	if (time_ns <= saved->start_ns)
		return 0;
	return (u64)((double)sum / (double)(saved->end_ns - saved->start_ns) *
		     (double)(time_ns - saved->start_ns));
}

static u64 share(const struct saved_interval *saved, u64 sum, struct range reach)
{
	return share_until(saved, sum, reach.last) - share_until(saved, sum, reach.first);
}

static void share_rows(const struct saved_interval *saved, const struct id_table *from,
		       struct id_table *to, struct range reach)
{
	for (u32 i = 0; i < from->len; i++) {
		struct row row = *rows_at(from, i);
		double grain = row_grain(&row);

		row.own_count = share(saved, row.own_count, reach);
		row.samples = MAX(share(saved, row.samples, reach), 1);
		row.variance = grain * (double)row.own_count;
		if (row.own_count)
			rows_add(to, &row);
	}
}

/* The slice has rows for its samples already. */
static void add_rows_of_spans(struct window *slice, const struct dict *dict)
{
	trace_add_rows(&(struct trace){ .spans = slice->trace->spans }, slice, dict);
}

static struct waits *take_waits(struct wait_slicer *slicer, struct range reach)
{
	struct waits *rest = slicer->whole.waits, *waits;
	size_t left = 0;

	if (!rest || reach.last == U64_MAX) {
		slicer->whole.waits = NULL;
		return rest;
	}
	waits = waits_new();
	vec_for_each(wait, &rest->longest) {
		if (wait->span.end_ns <= reach.last)
			vec_push(&waits->longest, *wait);
		else
			rest->longest.at[left++] = *wait;
	}
	rest->longest.len = left;
	return waits;
}

static void count_waits(struct window *slice, const struct dict *dict)
{
	vec_for_each(total, &slice->totals)
		if (window_event_is_wait(slice, dict, total->event))
			total->count = 0;
	for (u32 i = 0; i < slice->rows.len; i++) {
		const struct row *row = window_row(slice, i);

		if (context_is_wait(row->key.context))
			window_total(slice, row->key.event, WINDOW_ANY_CPU)->count +=
				row->own_count;
	}
	window_count_recorded(slice);
}

void wait_slicer_fill(struct wait_slicer *slicer, struct window *slice)
{
	const struct saved_interval *saved = slicer->saved;
	struct range reach = reach_of(slicer, slice);
	struct window *whole = &slicer->whole;

	slice->trace = whole->trace ? trace_clip(whole->trace, reach.first, reach.last) :
				      mem_new(struct trace);
	/* Rounded up, so that no slice passes for complete. */
	slice->trace->dropped = whole->trace ? whole->trace->dropped : saved->nr_entries;
	if (slice->trace->dropped)
		slice->trace->dropped = MAX(share(saved, slice->trace->dropped, reach), 1);
	if (!whole->trace) {
		slice->origin = dict_add_property(slicer->dict, slice->origin, "note",
						  "a part of the mark has no waits, for lack of "
						  "room: raise the collector's memory or quota");
		return;
	}
	if (saved->has_rows_in_trace)
		add_rows_of_spans(slice, slicer->dict);
	share_rows(saved, &whole->rows, &slice->rows, reach);
	share_rows(saved, &whole->leaves, &slice->leaves, reach);
	slice->waits = take_waits(slicer, reach);
	count_waits(slice, slicer->dict);
}
