// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "collect/slicer.h"

static const struct sort_member by_slice = SORT_MEMBER(struct row, key.slice);

void slicer_init(struct slicer *slicer, const struct window *interval)
{
	u64 count = (interval->end_ns - interval->start_ns + SLICE_NS / 2) / SLICE_NS;

	*slicer = (struct slicer){ .interval = interval, .count = MAX(count, 1) };
	vec_reserve(&slicer->rows, interval->rows.len);
	for (u32 i = 0; i < interval->rows.len; i++)
		if (!context_is_wait(window_row(interval, i)->key.context))
			vec_push(&slicer->rows, *window_row(interval, i));
	sort_by_members(slicer->rows.at, slicer->rows.len, sizeof(struct row), &by_slice, 1);
}

void slicer_free(struct slicer *slicer)
{
	vec_free(&slicer->rows);
	vec_free(&slicer->shares);
}

/* A 32-bit core has no 64-bit division, so each is done once. */
static u64 share(struct slicer *slicer, u64 whole)
{
	const struct share *share;

	if (!slicer->next) {
		u64 each = whole / slicer->count;

		vec_push(&slicer->shares, (struct share){ each, whole - each * slicer->count });
	}
	share = &slicer->shares.at[slicer->next_share++];
	return share->each + (slicer->next < share->extra);
}

static void share_sums(struct slicer *slicer, struct window *slice)
{
	slicer->next_share = 0;
	vec_for_each(whole, &slicer->interval->totals) {
		struct window_total *total = window_total(slice, whole->event, WINDOW_ANY_CPU);

		total->lost += share(slicer, whole->lost);
		total->throttled += share(slicer, whole->throttled);
		total->count += share(slicer, whole->count);
		total->enabled_ns += share(slicer, whole->enabled_ns);
		total->running_ns += share(slicer, whole->running_ns);
	}
	vec_for_each(whole, &slicer->interval->counters)
		vec_push(&slice->counters,
			 (struct window_counter){ whole->name, share(slicer, whole->growth) });
}

static void take_rows(struct slicer *slicer, u32 last, struct window *slice)
{
	if (slicer->rows.len)
		id_table_reserve(&slice->rows, slicer->rows.len / slicer->count);
	for (; slicer->next_row < slicer->rows.len; slicer->next_row++) {
		struct row from = slicer->rows.at[slicer->next_row], *to;

		if (from.key.slice > last)
			break;
		from.key.slice = 0;
		to = rows_entry(&slice->rows, &from.key);
		to->samples += from.samples;
		to->own_count += from.own_count;
	}
}

void slicer_cut(struct slicer *slicer, struct window *slice)
{
	const struct window *interval = slicer->interval;
	bool is_last = slicer->next + 1 == slicer->count;

	slice->origin = interval->origin;
	slice->keys = interval->keys;
	slice->start_ns = interval->start_ns + slicer->next * SLICE_NS;
	slice->end_ns = is_last ? interval->end_ns : slice->start_ns + SLICE_NS;
	vec_for_each(event, &interval->events)
		vec_push(&slice->events, *event);
	share_sums(slicer, slice);
	take_rows(slicer, is_last ? U32_MAX : slicer->next, slice);
	window_count_recorded(slice);
	slicer->next++;
}
