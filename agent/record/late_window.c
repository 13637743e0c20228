// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "record/late_window.h"

void late_window_init(struct late_window *late, struct window *window, u64 slice_ns, u32 slices,
		      u32 count, u64 nr_samples)
{
	static const struct sort_member by_slice = SORT_MEMBER(struct row, key.slice);

	*late = (struct late_window){ *window, slice_ns, slices, .count = count };
	vec_for_each(total, &window->totals)
		nr_samples += total->lost;
	late->usual_samples = nr_samples / count + 1;
	id_table_seal(&late->whole.rows);
	sort_by_members(late->whole.rows.entries, late->whole.rows.len, sizeof(struct row),
			&by_slice, 1);
	rows_init(&window->rows);
	window->totals = (__typeof__(window->totals)){};
	window->counters = (__typeof__(window->counters)){};
}

void late_window_free(struct late_window *late)
{
	id_table_free(&late->whole.rows);
	vec_free(&late->whole.totals);
	vec_free(&late->whole.counters);
}

static NOINLINE u64 take_share(u64 *rest, u32 pieces)
{
	u64 share = *rest / pieces;

	*rest -= share;
	return share;
}

static void take_sums(struct late_window *late, struct window *window)
{
	u32 left = late->count - late->next;
	u64 lost = 0;

	vec_for_each(rest, &late->whole.totals)
		lost += rest->lost;
	vec_for_each(rest, &late->whole.totals) {
		struct window_total *total = window_total(window, rest->event, rest->cpu);

		if (lost > (left - 1) * late->usual_samples)
			total->lost = take_share(&rest->lost, left);
		total->throttled = take_share(&rest->throttled, left);
		total->count = take_share(&rest->count, left);
		total->enabled_ns = take_share(&rest->enabled_ns, left);
		total->running_ns = take_share(&rest->running_ns, left);
	}
	vec_for_each(rest, &late->whole.counters)
		vec_push(&window->counters,
			 (struct window_counter){ rest->name, take_share(&rest->growth, left) });
}

void late_window_cut(struct late_window *late, struct window *window)
{
	bool is_last = late->next + 1 == late->count;

	for (; late->next_row < late->whole.rows.len; late->next_row++) {
		struct row row = *window_row(&late->whole, late->next_row);

		row.key.slice -= late->next * late->slices;
		if (row.key.slice >= late->slices && !is_last)
			break;
		rows_add(&window->rows, &row);
	}
	take_sums(late, window);
	window_count_recorded(window);
	window->end_ns = is_last ? late->whole.end_ns :
				   window->start_ns + late->slices * late->slice_ns;
	late->next++;
}
