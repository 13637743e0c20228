// SPDX-License-Identifier: GPL-2.0
#include "profile/copy.h"
#include "profile/fold.h"

/* What a rare row gives up, in turn. */
enum loss {
	LOSE_NOTHING,
	LOSE_CALLERS,
	LOSE_STACK,
	LOSE_TASK,
};

struct fold {
	struct dict *dict;
	u32 other_stack;
	u32 other_task;
	bool mixed_periods[WINDOW_MAX_EVENTS];
};

/*
 * An event with several periods gets counts of its own, or a hot stack would be many rare rows.
 * One whose count passes 2^64 cannot.
 */
static void find_mixed_periods(struct fold *fold, const struct window *window)
{
	struct {
		struct u128 count;
		u64 period;
		bool seen;
		bool mixed;
	} events[WINDOW_MAX_EVENTS] = {};

	for (u32 i = 0; i < window->rows.len; i++) {
		const struct row *row = window_row(window, i);
		u16 event = row->key.event;

		events[event].mixed |= events[event].seen &&
				       events[event].period != row->key.period;
		events[event].seen = true;
		events[event].period = row->key.period;
		u128_add(&events[event].count, row_count(row));
	}
	for (size_t event = 0; event < WINDOW_MAX_EVENTS; event++)
		fold->mixed_periods[event] = events[event].mixed && !events[event].count.high;
}

static struct row coarsen(const struct fold *fold, struct row row, enum loss loss)
{
	struct stack stack = dict_stack(fold->dict, row.key.stack);

	if (fold->mixed_periods[row.key.event]) {
		row.own_count = row_count(&row).low;
		row.key.period = 0;
	}
	if (loss == LOSE_CALLERS && stack.caller)
		row.key.stack = dict_add_stack(fold->dict, fold->other_stack, stack.frame);
	if (loss >= LOSE_STACK)
		row.key.stack = fold->other_stack;
	if (loss >= LOSE_TASK)
		row.key.task = fold->other_task;
	return row;
}

static bool coarsen_all(const struct fold *fold, const struct table *from, enum loss loss,
			struct table *to)
{
	bool fits = true;

	for (u32 i = 0; i < from->len; i++) {
		struct row row = coarsen(fold, *(struct row *)table_at(from, i), loss);

		fits &= rows_add(to, &row);
	}
	return fits;
}

static int compare_heavier(const void *left, const void *right)
{
	const u64 *a = left, *b = right;

	return COMPARE(*b, *a);
}

/* The @count heaviest rows are those above *@least, and as many at it as this returns. */
static u32 find_threshold(const struct table *rows, u32 count, u64 *least)
{
	u64 *samples = mem_zalloc(rows->len + 1, sizeof(*samples));
	u32 above = 0;

	for (u32 i = 0; i < rows->len; i++)
		samples[i] = ((struct row *)table_at(rows, i))->samples;
	qsort(samples, rows->len, sizeof(*samples), compare_heavier);
	*least = samples[MIN(count, rows->len)];
	while (samples[above] > *least)
		above++;
	free(samples);
	return count - above;
}

/* Moves the @count heaviest of @rest to @kept, and makes the others give up @loss. */
static void keep_heaviest(const struct fold *fold, struct table *rest, u32 count, enum loss loss,
			  struct table *kept)
{
	struct table coarser;
	u64 least;
	u32 ties = find_threshold(rest, count, &least);

	table_init(&coarser, rest->key_size, rest->entry_size);
	for (u32 i = 0; i < rest->len; i++) {
		struct row row = *(struct row *)table_at(rest, i);

		if (row.samples > least || (row.samples == least && ties)) {
			ties -= row.samples == least;
			rows_add(kept, &row);
		} else {
			row = coarsen(fold, row, loss);
			rows_add(&coarser, &row);
		}
	}
	table_free(rest);
	*rest = coarser;
}

static void fold_rows(const struct fold *fold, struct table *rows, u32 room)
{
	struct table rest;

	table_init(&rest, rows->key_size, rows->entry_size);
	coarsen_all(fold, rows, LOSE_NOTHING, &rest);
	table_free(rows);
	if (rest.len > room) {
		keep_heaviest(fold, &rest, room - room / 2, LOSE_CALLERS, rows);
		keep_heaviest(fold, &rest, (room - rows->len) * 3ULL / 4, LOSE_STACK, rows);
		keep_heaviest(fold, &rest, room - rows->len, LOSE_TASK, rows);
	}
	coarsen_all(fold, &rest, LOSE_NOTHING, rows);
	table_free(&rest);
}

void window_fold(struct window *window, struct dict *dict, u32 max_rows)
{
	struct fold fold = { .dict = dict };
	struct table least;

	if (window->rows.len <= max_rows)
		return;
	fold.other_stack = dict_other_stack(dict);
	fold.other_task = dict_add_task(dict, "[other]", "[other]", 0, 0);
	find_mixed_periods(&fold, window);

	/* If the coarsest sums do not wrap, no finer one does. */
	table_init(&least, window->rows.key_size, window->rows.entry_size);
	if (coarsen_all(&fold, &window->rows, LOSE_TASK, &least))
		fold_rows(&fold, &window->rows, max_rows - MIN(max_rows, least.len));
	table_free(&least);
}

void window_shrink(struct window *window, struct dict *dict, size_t max_bytes)
{
	u32 max_rows = window->rows.len;

	if (dict_memory_bytes(dict) + window_memory_bytes(window) <= max_bytes)
		return;
	window_renew_dict(window, dict);
	while (max_rows && dict_memory_bytes(dict) + window_memory_bytes(window) > max_bytes) {
		max_rows = MIN(max_rows, window->rows.len) / 2;
		window_fold(window, dict, max_rows);
		window_renew_dict(window, dict);
	}
}
