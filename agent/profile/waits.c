// SPDX-License-Identifier: GPL-2.0
#include "profile/task.h"
#include "profile/waits.h"

struct waits *waits_new(void)
{
	struct waits *waits = mem_new(struct waits);

	id_table_init(&waits->threads, sizeof(u32), sizeof(struct thread_times));
	id_table_init(&waits->delays, 2 * sizeof(u32), sizeof(struct delay_count));
	return waits;
}

void waits_free(struct waits *waits)
{
	if (!waits)
		return;
	vec_for_each(wait, &waits->longest)
		vec_free(&wait->meanwhile);
	vec_free(&waits->longest);
	id_table_free(&waits->threads);
	id_table_free(&waits->delays);
	free(waits);
}

size_t waits_memory_bytes(const struct waits *waits)
{
	size_t bytes =
		id_table_memory_bytes(&waits->threads) + id_table_memory_bytes(&waits->delays);

	vec_for_each(wait, &waits->longest)
		bytes += sizeof(*wait) + wait->meanwhile.cap * sizeof(struct meanwhile);
	return bytes;
}

static void add_long_wait(struct waits *sum, const struct long_wait *from,
			  struct dict_copier *copier, u32 keys)
{
	struct long_wait copy = { .span = from->span };

	copy.span.task = task_copy(copier, from->span.task, keys);
	copy.span.waker = task_copy(copier, from->span.waker, keys);
	copy.span.stack = dict_copy(copier, DICT_STACK, from->span.stack);
	vec_for_each(part, &from->meanwhile) {
		u32 task = task_copy(copier, part->task, keys);

		vec_push(&copy.meanwhile,
			 (struct meanwhile){ task, dict_copy(copier, DICT_STACK, part->stack),
					     part->ns, part->blocked });
	}
	vec_push(&sum->longest, copy);
}

static void add_ns(u64 *sum, u64 ns)
{
	*sum += MIN(ns, U64_MAX - *sum);
}

void waits_add(struct waits *sum, const struct waits *from, struct dict_copier *copier, u32 keys)
{
	vec_for_each(wait, &from->longest)
		add_long_wait(sum, wait, copier, keys);
	for (u32 i = 0; i < from->threads.len; i++) {
		const struct thread_times *times = id_table_at(&from->threads, i);
		u32 task = task_copy(copier, times->task, keys);
		struct thread_times *to = id_table_entry(&sum->threads, &task);

		add_ns(&to->running_ns, times->running_ns);
		add_ns(&to->runnable_ns, times->runnable_ns);
		add_ns(&to->blocked_ns, times->blocked_ns);
		to->longest_delay_ns = MAX(to->longest_delay_ns, times->longest_delay_ns);
	}
	for (u32 i = 0; i < from->delays.len; i++) {
		struct delay_count delays = *(struct delay_count *)id_table_at(&from->delays, i);
		struct delay_count *to;

		delays.task = task_copy(copier, delays.task, keys);
		to = id_table_entry(&sum->delays, &delays);
		add_ns(&to->count, delays.count);
	}
}

static u64 length_ns(const struct long_wait *wait)
{
	return wait->span.end_ns - wait->span.start_ns;
}

static int compare_lengths(const void *left, const void *right)
{
	const struct long_wait *a = left, *b = right;

	return COMPARE(length_ns(b), length_ns(a))					   ?:
		       COMPARE(a->span.flags & SPAN_GOES_ON, b->span.flags & SPAN_GOES_ON) ?:
		       COMPARE(a->span.start_ns, b->span.start_ns)			   ?:
		       COMPARE(a->span.task, b->span.task);
}

/* Returns whether the key is new. */
static bool add_once(struct id_table *seen, u32 task, u64 value)
{
	return id_table_add_new(seen, (u32[]){ task, value, value >> 32 });
}

void waits_keep_longest(struct waits *waits, u32 room)
{
	u32 nr_waits[CONTEXTS] = {}, nr_threads[CONTEXTS] = {}, nr_places = 0;
	struct id_table starts, threads;
	size_t kept = 0;

	id_table_init(&starts, 3 * sizeof(u32), 3 * sizeof(u32));
	id_table_init(&threads, 3 * sizeof(u32), 3 * sizeof(u32));
	vec_sort(&waits->longest, compare_lengths);
	vec_for_each(wait, &waits->longest) {
		const struct span *span = &wait->span;
		bool keep = add_once(&starts, span->task, 2 * span->start_ns + !span->context);

		if (keep) {
			keep = nr_waits[span->context]++ < room;
			keep |= add_once(&threads, span->task, span->context) &&
				nr_threads[span->context]++ < room;
			keep |= span->context == CONTEXT_SLEEP &&
				length_ns(wait) > WAITS_NOTABLE_SLEEP_NS &&
				add_once(&threads, span->task, (u64)CONTEXTS + span->stack) &&
				nr_places++ < room;
		}
		if (keep)
			waits->longest.at[kept++] = *wait;
		else
			vec_free(&wait->meanwhile);
	}
	waits->longest.len = kept;
	id_table_free(&starts);
	id_table_free(&threads);
}
