// SPDX-License-Identifier: GPL-2.0
#include "base/hash.h"
#include "profile/waits.h"

int window_find_event(const struct window *window, const struct dict *dict, const char *meaning)
{
	vec_for_each(event, &window->events)
		if (!strcmp(dict_string(dict, event->meaning), meaning))
			return event - window->events.at;
	return -1;
}

bool window_event_is_wait(const struct window *window, const struct dict *dict, u32 event)
{
	return event < window->events.len &&
	       !strcmp(dict_string(dict, window->events.at[event].pmu), WAITS_PMU_NAME);
}

u64 window_samples(const struct window *window, const struct dict *dict)
{
	u64 samples = 0;

	vec_for_each(total, &window->totals)
		if (!window_event_is_wait(window, dict, total->event))
			samples += total->recorded;
	return samples;
}

void window_init(struct window *window)
{
	*window = (struct window){};
	rows_init(&window->rows);
	rows_init(&window->leaves);
}

void window_free(struct window *window)
{
	vec_free(&window->id.ranges);
	vec_free(&window->events);
	vec_free(&window->totals);
	vec_free(&window->counters);
	id_table_free(&window->rows);
	id_table_free(&window->leaves);
	window_drop_detail(window);
}

void window_drop_detail(struct window *window)
{
	waits_free(window->waits);
	trace_free(window->trace);
	window->waits = NULL;
	window->trace = NULL;
}

void window_start_stream(struct window *window)
{
	window->id.stream = hash_unique();
	vec_push(&window->id.ranges, (struct range){});
}

void window_advance(struct window *window)
{
	u64 next = vec_last(&window->id.ranges)->last + 1;

	window->id.ranges.len = 0;
	vec_push(&window->id.ranges, (struct range){ next, next });
	window->start_ns = window->end_ns;
	window->totals.len = 0;
	window->counters.len = 0;
	id_table_clear(&window->rows);
	id_table_clear(&window->leaves);
	window_drop_detail(window);
}

struct window_total *window_total(struct window *window, u32 event, u32 cpu)
{
	vec_for_each(total, &window->totals)
		if (total->event == event && total->cpu == cpu)
			return total;
	vec_push(&window->totals, (struct window_total){ .event = event, .cpu = cpu });
	return vec_last(&window->totals);
}

void window_count_recorded(struct window *window)
{
	vec_for_each(total, &window->totals)
		total->recorded = 0;
	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		u32 cpu = window->keys & WINDOW_HAS_CPU ? row->key.cpu : WINDOW_ANY_CPU;

		window_total(window, row->key.event, cpu)->recorded += row->samples;
	}
}

void rows_init(struct id_table *rows)
{
	id_table_init(rows, sizeof(struct row_key), sizeof(struct row));
}

struct row *rows_entry(struct id_table *rows, const struct row_key *key)
{
	u32 number = id_table_add_inline(rows, key, sizeof(*key), sizeof(struct row));

	return id_table_at(rows, number);
}

bool rows_add(struct id_table *rows, const struct row *row)
{
	struct row *sum = rows_entry(rows, &row->key);

	if (sum->samples > U64_MAX - row->samples || sum->own_count > U64_MAX - row->own_count)
		return false;
	sum->samples += row->samples;
	sum->own_count += row->own_count;
	if (row->key.estimated)
		sum->variance += row->variance;
	return true;
}

bool leaves_add(struct id_table *leaves, const struct dict *dict, const struct row *row)
{
	struct row leaf = *row;

	leaf.key.frame = dict_stack(dict, row->key.stack).frame;
	return rows_add(leaves, &leaf);
}

bool rows_are_modest(const struct id_table *rows)
{
	struct u128 sum = {};

	for (u32 i = 0; i < rows->len; i++) {
		u128_add(&sum, u128_from(rows_at(rows, i)->samples));
		u128_add(&sum, u128_from(rows_at(rows, i)->own_count));
	}
	return u128_to_double(sum) < ROWS_MODEST_SUM;
}

bool window_is_modest(const struct window *window)
{
	return rows_are_modest(&window->rows) && rows_are_modest(&window->leaves);
}

bool leaf_cursor_next(struct leaf_cursor *cursor)
{
	const struct window *window = cursor->window;

	while (cursor->next < window->rows.len) {
		cursor->row = window_row(window, cursor->next++);
		if (!cursor->row->key.estimated) {
			cursor->frame = dict_stack(cursor->dict, cursor->row->key.stack).frame;
			return true;
		}
	}
	if (cursor->next - window->rows.len == window->leaves.len)
		return false;
	cursor->row = rows_at(&window->leaves, cursor->next++ - window->rows.len);
	cursor->frame = cursor->row->key.frame;
	return true;
}
