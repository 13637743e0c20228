// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "profile/coarsen.h"

/* Up to here, rows with a period take less room than rows with counts. */
#define MAX_PERIODS 4

struct thread {
	u64 samples;
	u32 task;
};

struct new_keys {
	u32_vec tasks; /* by ID; ID_NONE for no change */
	bool own_counts[WINDOW_MAX_EVENTS];
};

static void rekey(struct id_table *rows, const struct new_keys *keys)
{
	struct id_table old = *rows;

	rows_init(rows);
	for (u32 i = 0; i < old.len; i++) {
		struct row row = *rows_at(&old, i);

		if (row.key.task < keys->tasks.len && keys->tasks.at[row.key.task])
			row.key.task = keys->tasks.at[row.key.task];
		if (keys->own_counts[row.key.event]) {
			row.own_count = row_count(&row).low;
			row.key.period = 0;
		}
		rows_add(rows, &row);
	}
	id_table_free(&old);
}

/* An exact row beside an estimate of the same gains nothing by being apart. */
static void join_twins(struct id_table *rows, struct id_table *leaves, const struct dict *dict)
{
	struct id_table old = *rows;

	rows_init(rows);
	for (u32 i = 0; i < old.len; i++) {
		struct row row = *rows_at(&old, i), twin = row;

		twin.key.estimated = true;
		if (row.key.estimated || id_table_find(&old, &twin.key) == ID_TABLE_ABSENT) {
			rows_add(rows, &row);
			continue;
		}
		rows_add(rows, &twin);
		if (leaves)
			leaves_add(leaves, dict, &row);
	}
	id_table_free(&old);
}

static bool is_main_thread(struct task task)
{
	return task.comm == task.process && task.tid == task.pid;
}

void window_pool_threads(struct window *window, struct dict *dict, u32 keep)
{
	static const struct sort_member by_samples = SORT_MEMBER(struct thread, samples);
	const struct id_table *tables[] = { &window->rows, &window->leaves };
	VEC(struct thread) threads = {};
	struct new_keys keys = {};
	u32 busy = 0;

	if (!window_is_modest(window))
		return;
	array_for_each(rows, tables) {
		for (u32 i = 0; i < (*rows)->len; i++) {
			const struct row *row = rows_at(*rows, i);
			struct thread *thread = vec_reach(&threads, row->key.task);

			if (is_main_thread(dict_task(dict, row->key.task)))
				continue;
			thread->task = row->key.task;
			/* Whether a name stays must not hang on the luck of its stacks. */
			if (*rows == &window->leaves || !row->key.estimated)
				thread->samples += row->samples;
		}
	}
	sort_by_members(threads.at, threads.len, sizeof(*threads.at), &by_samples, 1);
	for (size_t i = threads.len; i--;) {
		struct task task = dict_task(dict, threads.at[i].task);

		if (!threads.at[i].task || busy++ < keep)
			continue;
		task.comm = dict_add_string(dict, OTHER_NAME);
		task.tid = 0;
		*vec_reach(&keys.tasks, threads.at[i].task) =
			id_table_add(&dict->tables[DICT_TASK], &task);
	}
	if (keys.tasks.len) {
		rekey(&window->rows, &keys);
		rekey(&window->leaves, &keys);
	}
	vec_free(&keys.tasks);
	vec_free(&threads);
}

static bool find_many_periods(const struct id_table *rows, bool many[WINDOW_MAX_EVENTS])
{
	struct {
		struct u128 count;
		u32 periods;
		bool has_own_counts;
	} events[WINDOW_MAX_EVENTS] = {};
	struct id_table seen;
	bool any = false;

	id_table_init(&seen, 2 * sizeof(u64), 2 * sizeof(u64));
	for (u32 i = 0; i < rows->len; i++) {
		const struct row *row = rows_at(rows, i);
		u64 pair[] = { row->key.event, row->key.period };
		u32 known = seen.len;

		events[row->key.event].periods += id_table_add(&seen, pair) == known;
		events[row->key.event].has_own_counts |= !row->key.period;
		u128_add(&events[row->key.event].count, row_count(row));
	}
	id_table_free(&seen);
	for (size_t event = 0; event < WINDOW_MAX_EVENTS; event++) {
		many[event] =
			events[event].periods > (events[event].has_own_counts ? 1 : MAX_PERIODS) &&
			u128_to_double(events[event].count) < ROWS_MODEST_SUM / WINDOW_MAX_EVENTS;
		any |= many[event];
	}
	return any;
}

void window_pool_periods(struct window *window, const struct dict *dict)
{
	struct new_keys keys = {};

	if (!window_is_modest(window))
		return;
	if (find_many_periods(&window->rows, keys.own_counts)) {
		rekey(&window->rows, &keys);
		rekey(&window->leaves, &keys);
	}
	join_twins(&window->rows, &window->leaves, dict);
	join_twins(&window->leaves, NULL, dict);
}
