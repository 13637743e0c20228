// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "profile/ancestry.h"
#include "profile/coarsen.h"

/* Up to here, rows with a period take less room than rows with counts. */
#define MAX_PERIODS 4

/* Of a task, an ancestry or a command line. */
struct tally {
	u64 samples;
	u32 id; /* ID_NONE if it is not in use */
};

/* By ID. */
typedef VEC(struct tally) tally_vec;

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

static void tally(tally_vec *tallies, u32 id, u64 samples)
{
	struct tally *found = vec_reach(tallies, id);

	found->id = id;
	found->samples += samples;
}

/* Takes the ID from the @keep busiest, so that only the rare ones are left with theirs. */
static void spare_busiest(tally_vec *tallies, u32 keep)
{
	static const struct sort_member by_samples = SORT_MEMBER(struct tally, samples);
	tally_vec used = {};

	vec_for_each(one, tallies)
		if (one->id)
			vec_push(&used, *one);
	sort_by_members(used.at, used.len, sizeof(*used.at), &by_samples, 1);
	for (size_t i = used.len - MIN(used.len, keep); i < used.len; i++)
		tallies->at[used.at[i].id].id = ID_NONE;
	vec_free(&used);
}

static bool is_rare(const tally_vec *tallies, u32 id)
{
	return id < tallies->len && tallies->at[id].id;
}

static void tally_tasks(tally_vec *tasks, const struct id_table *rows, bool with_estimates)
{
	for (u32 i = 0; i < rows->len; i++) {
		const struct row *row = rows_at(rows, i);

		tally(tasks, row->key.task,
		      with_estimates || !row->key.estimated ? row->samples : 0);
	}
}

void window_pool_threads(struct window *window, struct dict *dict, u32 keep)
{
	tally_vec tasks = {}, threads = {}, ancestries = {}, commands = {};
	struct new_keys keys = {};
	u32 other;

	if (!window_is_modest(window))
		return;
	/* Whether a name stays must not hang on the luck of its stacks. */
	tally_tasks(&tasks, &window->rows, false);
	tally_tasks(&tasks, &window->leaves, true);
	vec_for_each(used, &tasks) {
		struct task task = dict_task(dict, used->id);

		tally(&threads, is_main_thread(task) ? ID_NONE : used->id, used->samples);
		tally(&ancestries, task.ancestry, used->samples);
		tally(&commands, task.command, used->samples);
	}
	spare_busiest(&threads, keep);
	spare_busiest(&ancestries, POOL_ANCESTRIES);
	spare_busiest(&commands, MAX(keep, POOL_LEAST_COMMANDS));

	other = dict_add_string(dict, OTHER_NAME);
	vec_for_each(used, &tasks) {
		struct task task = dict_task(dict, used->id);
		u32 id;

		if (is_rare(&threads, used->id)) {
			task.comm = other;
			task.tid = 0;
		}
		if (is_rare(&ancestries, task.ancestry))
			task.ancestry = ancestry_add(dict, other, dict_string(dict, task.process));
		if (is_rare(&commands, task.command))
			task.command = other;
		id = used->id ? id_table_add(&dict->tables[DICT_TASK], &task) : ID_NONE;
		if (id != used->id)
			*vec_reach(&keys.tasks, used->id) = id;
	}
	if (keys.tasks.len) {
		rekey(&window->rows, &keys);
		rekey(&window->leaves, &keys);
	}
	vec_free(&keys.tasks);
	vec_free(&commands);
	vec_free(&ancestries);
	vec_free(&threads);
	vec_free(&tasks);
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

		events[row->key.event].periods += id_table_add_new(&seen, pair);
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
