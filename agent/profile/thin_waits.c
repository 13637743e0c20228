// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"
#include "profile/merge.h"
#include "profile/thin_waits.h"

/* In leaves. A long wait and what ran meanwhile may each bring a stack with them. */
#define WAIT_ROOM 8
#define MEANWHILE_ROOM 3
#define THREAD_ROOM 6
#define BIN_ROOM 1

#define LEAST_MEANWHILE 4
#define LEAST_THREADS 4

struct ranked_thread {
	u32 task; /* the key */
	u32 bins;
	u64 delays;
	u64 running_ns;
};

static u64 longest_room(const struct waits *waits)
{
	u64 room = 0;

	vec_for_each(wait, &waits->longest)
		room += WAIT_ROOM + wait->meanwhile.len * MEANWHILE_ROOM;
	return room;
}

static u64 threads_room(const struct waits *waits)
{
	return (u64)waits->threads.len * THREAD_ROOM + (u64)waits->delays.len * BIN_ROOM;
}

u64 waits_room(const struct waits *waits)
{
	return waits ? longest_room(waits) + threads_room(waits) : 0;
}

static int compare_parts(const void *left, const void *right)
{
	const struct meanwhile *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: COMPARE(a->task, b->task) ?: COMPARE(a->stack, b->stack);
}

static void thin_longest(struct waits *waits, u64 room)
{
	for (u32 keep = MERGE_WAITS_ROOM; keep && longest_room(waits) > room; keep /= 2) {
		waits_keep_longest(waits, keep);
		vec_for_each(wait, &waits->longest) {
			vec_sort(&wait->meanwhile, compare_parts);
			wait->meanwhile.len =
				MIN(wait->meanwhile.len, MAX(2 * keep, LEAST_MEANWHILE));
		}
	}
}

/* By task: whether it keeps its name. To free(). */
static bool *choose_threads(const struct waits *waits, const struct dict *dict, u32 other, u64 room)
{
	static const struct sort_member order[] = { SORT_MEMBER(struct ranked_thread, delays),
						    SORT_MEMBER(struct ranked_thread, running_ns) };
	bool *named = mem_zalloc(dict->tables[DICT_TASK].len, sizeof(*named));
	struct ranked_thread *threads;
	struct id_table ranks;
	u64 used = 0;

	id_table_init(&ranks, sizeof(u32), sizeof(struct ranked_thread));
	for (u32 i = 0; i < waits->threads.len; i++) {
		const struct thread_times *times = id_table_at(&waits->threads, i);
		struct ranked_thread *thread = id_table_entry(&ranks, &times->task);

		thread->running_ns = times->running_ns;
	}
	for (u32 i = 0; i < waits->delays.len; i++) {
		const struct delay_count *delays = id_table_at(&waits->delays, i);
		struct ranked_thread *thread = id_table_entry(&ranks, &delays->task);

		thread->delays += delays->count;
		thread->bins++;
	}
	threads = id_table_at(&ranks, 0);
	sort_by_members(threads, ranks.len, sizeof(*threads), order, ARRAY_SIZE(order));
	for (u32 i = ranks.len, count = 0; i--;) {
		used += THREAD_ROOM + threads[i].bins * BIN_ROOM;
		if (threads[i].task != other)
			named[threads[i].task] = count++ < LEAST_THREADS || used <= room;
	}
	id_table_free(&ranks);
	return named;
}

/* The entries of @table begin with a task. They can no longer be looked up. */
static void rename_tasks(struct id_table *table, const bool *named, u32 other)
{
	for (u32 i = 0; i < table->len; i++) {
		u32 *task = id_table_at(table, i);

		if (!named[*task])
			*task = other;
	}
}

static void pool_threads(struct waits *waits, struct dict *dict, u64 room)
{
	u32 other = dict_add_task(dict, OTHER_NAME, OTHER_NAME, 0, 0);
	bool *named = choose_threads(waits, dict, other, room);
	struct waits *pooled = waits_new(), whole = *waits;
	struct dict_copier same;

	rename_tasks(&whole.threads, named, other);
	rename_tasks(&whole.delays, named, other);
	dict_copier_init(&same, dict, dict);
	waits_add(pooled, &whole, &same, U32_MAX);
	*waits = *pooled;
	*pooled = whole;
	waits_free(pooled);
	free(named);
}

/* The longest waits and the threads each have half, and what the other leaves of its own. */
void waits_thin(struct waits *waits, struct dict *dict, u64 room)
{
	if (waits_room(waits) <= room)
		return;
	thin_longest(waits, room - MIN(threads_room(waits), room / 2));
	room -= MIN(longest_room(waits), room / 2);
	if (threads_room(waits) > room)
		pool_threads(waits, dict, room);
}
