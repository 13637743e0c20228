// SPDX-License-Identifier: GPL-2.0
#include "source/source.h"
#include "support/test.h"

TEST(growth_is_matched_by_event_and_cpu_and_is_never_negative)
{
	struct fieldprof_total first[] = { { 0, 0, 10, 20, 15, 1, 2 }, { 0, 1, 500, 0, 0, 0, 0 } };
	struct fieldprof_total second[] = {
		{ 1, 0, 7, 0, 0, 0, 0 },
		{ 0, 1, 400, 0, 0, 0, 0 },
		{ 0, 0, (1ULL << 32) + 15, 50, 35, 4, 6 },
	};
	const struct fieldprof_total expected[] = {
		{ 1, 0, 7, 0, 0, 0, 0 },
		{ 0, 1, 0, 0, 0, 0, 0 },
		{ 0, 0, (1ULL << 32) + 5, 30, 20, 3, 4 },
	};
	total_vec before = {}, growth = {};

	totals_advance(&before, &(total_vec){ first, 2, 2 }, &growth);
	assert_memory_equal(growth.at, first, sizeof(first));
	totals_advance(&before, &(total_vec){ second, 3, 3 }, &growth);
	assert_int_equal(growth.len, 3);
	assert_memory_equal(growth.at, expected, sizeof(expected));
	vec_free(&before);
	vec_free(&growth);
}

static int check(u32 type, u64 config, u64 period, size_t count)
{
	struct event events[FIELDPROF_MAX_EVENTS + 1];
	struct error err;

	array_for_each(event, events)
		*event = (struct event){ .name = (char *)"event",
					 .type = type,
					 .config = { config },
					 .period = period };
	return source_check_events(&(event_vec){ events, count, count }, &err);
}

TEST(periods_and_the_number_of_events_have_limits)
{
	assert_int_equal(check(PERF_TYPE_RAW, 1, 100, 32), 0);
	assert_int_equal(check(PERF_TYPE_RAW, 1, 100, 33), -E2BIG);
	assert_int_equal(check(PERF_TYPE_RAW, 1, 0, 1), 0);
	assert_int_equal(check(PERF_TYPE_RAW, 1, 99, 1), -ERANGE);
	assert_int_equal(check(PERF_TYPE_RAW, 1, (1ULL << 32) + 100, 1), -ERANGE);
	assert_int_equal(check(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 19999, 1), -ERANGE);
	assert_int_equal(check(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1, 1), 0);
}
