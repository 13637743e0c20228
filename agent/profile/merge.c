// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "profile/merge.h"
#include "profile/task.h"
#include "profile/waits.h"

/* All but the rows is added up in @head, so that a refusal leaves the sum alone. */
struct merge {
	struct window head;
	const struct window *from;
	struct dict_copier *copier;
	bool keeps_keys; /* a row's key means the same in the sum */
	u32 last_task; /* rows come in runs of one task: @from's ID, and the sum's or 0 */
	u32 last_copy;
	u16 events[WINDOW_MAX_EVENTS]; /* by @from's index */
};

void window_clear(struct window *window)
{
	window->id.stream = window->start_ns = window->end_ns = 0;
	window->origin = window->keys = 0;
	window->id.ranges.len = window->events.len = window->totals.len = window->counters.len = 0;
	id_table_clear(&window->rows);
	id_table_clear(&window->leaves);
	window_drop_detail(window);
}

static bool add(u64 *sum, u64 value)
{
	return !__builtin_add_overflow(*sum, value, sum);
}

static bool is_note(const struct dict *dict, struct property property)
{
	return !strcmp(dict_string(dict, property.key), "note");
}

static u32 skip_notes(const struct dict *dict, u32 list)
{
	while (list >= ID_FIRST_FREE && is_note(dict, dict_property(dict, list)))
		list = dict_property(dict, list).next;
	return list;
}

static bool same_but_for_notes(const struct dict *dict, u32 a, u32 b)
{
	for (;;) {
		struct property left, right;

		a = skip_notes(dict, a);
		b = skip_notes(dict, b);
		if (a == b || a < ID_FIRST_FREE || b < ID_FIRST_FREE)
			return a == b;
		left = dict_property(dict, a);
		right = dict_property(dict, b);
		if (left.key != right.key || left.value != right.value)
			return false;
		a = left.next;
		b = right.next;
	}
}

static u32 add_note(struct dict *dict, u32 list, struct property note)
{
	unsigned int nr_notes = 0;

	for (u32 id = list; id >= ID_FIRST_FREE; id = dict_property(dict, id).next) {
		struct property property = dict_property(dict, id);

		if (property.key == note.key &&
		    (property.value == note.value || ++nr_notes == MERGE_MAX_NOTES))
			return list;
	}
	note.next = list;
	return id_table_add(&dict->tables[DICT_PROPERTY], &note);
}

static bool merge_origins(struct merge *merge, u32 origin)
{
	struct dict *dict = merge->copier->to;

	if (origin == merge->head.origin)
		return true;
	if (!same_but_for_notes(dict, merge->head.origin, origin))
		return false;
	for (u32 id = origin; id >= ID_FIRST_FREE; id = dict_property(dict, id).next)
		if (is_note(dict, dict_property(dict, id)))
			merge->head.origin =
				add_note(dict, merge->head.origin, dict_property(dict, id));
	return true;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	return COMPARE(a->first, b->first);
}

static bool merge_ranges(struct window_id *id, const struct window_id *from)
{
	size_t kept = 0;

	vec_for_each(range, &from->ranges)
		vec_push(&id->ranges, *range);
	vec_sort(&id->ranges, compare_ranges);
	vec_for_each(range, &id->ranges) {
		if (kept && range->first <= id->ranges.at[kept - 1].last)
			return false;
		if (kept && range->first == id->ranges.at[kept - 1].last + 1)
			id->ranges.at[kept - 1].last = range->last;
		else
			id->ranges.at[kept++] = *range;
	}
	id->ranges.len = kept;
	return kept <= WINDOW_MAX_RANGES;
}

static bool merge_identity(struct merge *merge, u32 keys)
{
	const struct window *from = merge->from;
	u32 origin = dict_copy(merge->copier, DICT_PROPERTY, from->origin);
	struct window *head = &merge->head;

	if (!head->id.ranges.len) {
		head->id.stream = from->id.stream;
		head->origin = origin;
		head->keys = keys;
		head->start_ns = from->start_ns;
		head->end_ns = from->end_ns;
	}
	head->start_ns = MIN(head->start_ns, from->start_ns);
	head->end_ns = MAX(head->end_ns, from->end_ns);
	return head->id.stream == from->id.stream && head->keys == keys &&
	       merge_origins(merge, origin) && merge_ranges(&head->id, &from->id);
}

static bool merge_events(struct merge *merge)
{
	struct window *head = &merge->head;

	merge->keeps_keys = merge->copier->to == merge->copier->from &&
			    head->keys == merge->from->keys;
	for (size_t i = 0; i < merge->from->events.len; i++) {
		struct window_event event =
			window_event_copy(&merge->from->events.at[i], merge->copier);
		size_t index = 0;

		while (index < head->events.len &&
		       memcmp(&head->events.at[index], &event, sizeof(event)) != 0)
			index++;
		if (index == WINDOW_MAX_EVENTS)
			return false;
		if (index == head->events.len)
			vec_push(&head->events, event);
		merge->events[i] = index;
		merge->keeps_keys &= index == i;
	}
	return true;
}

static bool merge_totals(struct merge *merge)
{
	vec_for_each(from, &merge->from->totals) {
		u32 cpu = merge->head.keys & WINDOW_HAS_CPU ? from->cpu : WINDOW_ANY_CPU;
		struct window_total *to =
			window_total(&merge->head, merge->events[from->event], cpu);

		if (!add(&to->recorded, from->recorded) || !add(&to->lost, from->lost) ||
		    !add(&to->throttled, from->throttled) || !add(&to->count, from->count) ||
		    !add(&to->enabled_ns, from->enabled_ns) ||
		    !add(&to->running_ns, from->running_ns))
			return false;
	}
	return true;
}

static struct window_counter *find_counter(struct window *window, u32 name)
{
	vec_for_each(counter, &window->counters)
		if (counter->name == name)
			return counter;
	vec_push(&window->counters, (struct window_counter){ .name = name });
	return vec_last(&window->counters);
}

static bool merge_counters(struct merge *merge)
{
	vec_for_each(from, &merge->from->counters) {
		u32 name = dict_copy(merge->copier, DICT_STRING, from->name);

		if (!add(&find_counter(&merge->head, name)->growth, from->growth))
			return false;
	}
	return merge->head.counters.len <= WINDOW_MAX_COUNTERS;
}

/* @places is the table of key.stack, which for a leaf is a frame. */
static struct row_key copy_key(struct merge *merge, const struct row_key *from,
			       enum dict_table places)
{
	u32 keys = merge->head.keys;

	if (merge->keeps_keys)
		return *from;
	if (!merge->last_copy || merge->last_task != from->task) {
		merge->last_task = from->task;
		merge->last_copy = task_copy(merge->copier, from->task, keys);
	}
	return (struct row_key){
		.period = from->period,
		.task = merge->last_copy,
		.stack = dict_copy(merge->copier, places, from->stack),
		.cpu = keys & WINDOW_HAS_CPU ? from->cpu : 0,
		.event = merge->events[from->event],
		.context = keys & WINDOW_HAS_CONTEXT ? from->context : 0,
		.estimated = from->estimated,
	};
}

/* Errs on the safe side: any of the new rows might fall together. */
static bool rows_fit(struct merge *merge, const struct id_table *sum, const struct id_table *from,
		     enum dict_table places)
{
	u64 samples = 0, count = 0, most_samples = 0, most_count = 0;

	for (u32 i = 0; i < from->len; i++) {
		const struct row *row = rows_at(from, i);
		struct row_key key = copy_key(merge, &row->key, places);
		u32 number = id_table_find(sum, &key);

		if (!add(&samples, row->samples) || !add(&count, row->own_count))
			return false;
		if (number == ID_TABLE_ABSENT)
			continue;
		most_samples = MAX(most_samples, rows_at(sum, number)->samples);
		most_count = MAX(most_count, rows_at(sum, number)->own_count);
	}
	return add(&samples, most_samples) && add(&count, most_count);
}

/* Takes @sum over, and returns it with @from added. */
static struct id_table merge_rows(struct merge *merge, struct id_table *sum,
				  const struct id_table *from, enum dict_table places)
{
	struct id_table rows = *sum;

	*sum = (struct id_table){};
	for (u32 i = 0; i < from->len; i++) {
		struct row row = *rows_at(from, i);

		row.key = copy_key(merge, &row.key, places);
		rows_add(&rows, &row);
	}
	return rows;
}

/* Takes @sum's over, and returns them with the others added. */
static struct waits *merge_waits(const struct merge *merge, struct window *sum)
{
	struct waits *waits = sum->waits;

	sum->waits = NULL;
	if (!merge->from->waits)
		return waits;
	waits = waits ?: waits_new();
	waits_add(waits, merge->from->waits, merge->copier, merge->head.keys);
	waits_keep_longest(waits, MERGE_WAITS_ROOM);
	return waits;
}

bool window_merge(struct window *sum, const struct window *from, struct dict_copier *copier,
		  u32 keys)
{
	struct merge merge = { .from = from, .copier = copier };
	struct dict_copier same;

	dict_copier_init(&same, copier->to, copier->to);
	window_copy_head(&merge.head, sum, &same);
	if (!merge_identity(&merge, keys & from->keys) || !merge_events(&merge) ||
	    !merge_totals(&merge) || !merge_counters(&merge) ||
	    !rows_fit(&merge, &sum->rows, &from->rows, DICT_STACK) ||
	    !rows_fit(&merge, &sum->leaves, &from->leaves, DICT_FRAME)) {
		window_free(&merge.head);
		return false;
	}

	merge.head.rows = merge_rows(&merge, &sum->rows, &from->rows, DICT_STACK);
	merge.head.leaves = merge_rows(&merge, &sum->leaves, &from->leaves, DICT_FRAME);
	merge.head.waits = merge_waits(&merge, sum);
	window_free(sum);
	*sum = merge.head;
	return true;
}
