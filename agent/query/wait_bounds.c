// SPDX-License-Identifier: GPL-2.0
#include "profile/waits.h"
#include "query/wait_bounds.h"

struct longest {
	u32 task; /* these two are the key */
	u32 context;
	u64 ns;
	bool began_earlier;
};

void wait_bounds_init(struct wait_bounds *bounds)
{
	*bounds = (struct wait_bounds){};
	id_table_init(&bounds->threads, 2 * sizeof(u32), sizeof(struct longest));
}

void wait_bounds_free(struct wait_bounds *bounds)
{
	id_table_free(&bounds->threads);
}

static void add_span(struct wait_bounds *bounds, const struct window *window,
		     const struct span *span)
{
	struct longest *longest =
		id_table_entry(&bounds->threads, (u32[]){ span->task, span->context });

	if (span->end_ns - span->start_ns <= longest->ns)
		return;
	longest->ns = span->end_ns - span->start_ns;
	longest->began_earlier = span->start_ns < window->start_ns;
}

void wait_bounds_set(struct wait_bounds *bounds, const struct window *window)
{
	id_table_clear(&bounds->threads);
	memset(bounds->others_ns, 0, sizeof(bounds->others_ns));
	if (window->waits)
		vec_for_each(wait, &window->waits->longest)
			add_span(bounds, window, &wait->span);
	else if (window->trace && !window->trace->dropped)
		vec_for_each(span, &window->trace->spans)
			add_span(bounds, window, span);
	/* A thread is on the list if it waited longer than any one that is. */
	for (u32 i = 0; i < bounds->threads.len; i++) {
		const struct longest *longest = id_table_at(&bounds->threads, i);
		u64 *ns = &bounds->others_ns[longest->context];

		*ns = MIN(*ns ?: U64_MAX, longest->ns);
	}
}

double wait_bounds_squares(const struct wait_bounds *bounds, const struct row *row)
{
	u32 number = id_table_find(&bounds->threads, (u32[]){ row->key.task, row->key.context });
	struct longest longest = { .ns = bounds->others_ns[row->key.context] ?: U64_MAX };

	if (number != ID_TABLE_ABSENT)
		longest = *(struct longest *)id_table_at(&bounds->threads, number);
	/* The pieces that windows make of one wait are no independent evidence. */
	if (longest.began_earlier)
		return 2 * (double)row->own_count * (double)longest.ns;
	return (double)row->own_count * (double)MIN(longest.ns, row->own_count);
}
