// SPDX-License-Identifier: GPL-2.0
#include "profile/wait_finder.h"
#include "query/wait_bounds.h"
#include "support/test.h"

#define THREADS 30

TEST(the_bound_is_never_below_the_true_squares)
{
	for (int round = 0; round < 50; round++) {
		struct wait_finder *finder = wait_finder_new(1 + random_below(8), 0, false);
		struct window window = { .waits = waits_new() };
		struct row rows[THREADS] = {};
		double squares[THREADS] = {};
		struct wait_bounds bounds;
		struct trace trace = {};

		for (u64 at = 0; trace.spans.len < 300; at = vec_last(&trace.spans)->end_ns) {
			u32 task = random_below(THREADS),
			    ns = 1 + random_below(1 << random_below(20));

			vec_push(&trace.spans,
				 (struct span){ at, at + ns, task, .context = CONTEXT_LOCK });
			rows[task].key = (struct row_key){ .task = task, .context = CONTEXT_LOCK };
			rows[task].own_count += ns;
			squares[task] += (double)ns * ns;
		}
		wait_finder_add(finder, &trace, 0, window.waits);
		wait_bounds_init(&bounds);
		wait_bounds_set(&bounds, &window);
		for (u32 task = 0; task < THREADS; task++) {
			double bound = wait_bounds_squares(&bounds, &rows[task]);

			assert_true(bound >= squares[task]);
			assert_true(bound <= (double)rows[task].own_count * rows[task].own_count);
		}
		wait_bounds_free(&bounds);
		wait_finder_free(finder);
		waits_free(window.waits);
		vec_free(&trace.spans);
	}
}
