// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <unistd.h>

#include "base/units.h"
#include "source/source.h"
#include "support/test.h"

/* More than any core has counters. */
#define TOO_MANY 24
#define SPIN_NS (20 * NS_PER_MS)

static struct error err;

static struct event event_of(u32 type, u64 config)
{
	struct event event = { .name = (char *)"event", .pmu = "pmu", .type = type };

	event.config[0] = config;
	event.exclude_kernel = type == PERF_TYPE_SOFTWARE;
	cpuset_add(&event.cpus, 0);
	return event;
}

/* Counts @events on this thread while it spins on @cpu. Gives the first one's total. */
static int count(struct event *events, size_t len, int cpu, struct fieldprof_total *first)
{
	u32 tid = getpid();
	struct scope scope = { .tids = { &tid, 1, 1 } };
	struct source_config config = { .events = &(event_vec){ events, len, len },
					.scope = &scope,
					.epoll_fd = -1 };
	struct source *source;
	total_vec totals = {};
	cpu_set_t allowed;
	u64 time_ns;

	CPU_ZERO(&allowed);
	CPU_SET(cpu, &allowed);
	if (sched_setaffinity(0, sizeof(allowed), &allowed))
		return -ENODEV;
	source = perf_source.open(&config, &err);
	if (!source)
		return err.code;
	time_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS;
	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < time_ns)
		;
	assert_int_equal(perf_source.flush(source, &totals, &time_ns, &err), 0);
	assert_int_equal(totals.len, len);
	*first = totals.at[0];
	perf_source.close(source);
	vec_free(&totals);
	return 0;
}

TEST(a_confined_event_counts_a_thread_only_on_its_own_cpus)
{
	struct event clock = event_of(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
	struct fieldprof_total total = {};

	if (count(&clock, 1, 0, &total) || count(&clock, 1, 1, &total))
		skip();
	assert_true(total.count >= SPIN_NS / 2);

	clock.confined = true;
	assert_int_equal(count(&clock, 1, 1, &total), 0);
	assert_int_equal(total.count, 0);
	assert_int_equal(total.running_ns, 0);
	assert_int_equal(count(&clock, 1, 0, &total), 0);
	assert_true(total.count >= SPIN_NS / 2);
}

TEST(a_group_that_is_too_large_is_refused_unless_it_is_weak)
{
	struct event events[TOO_MANY];
	struct fieldprof_total total = {};

	array_for_each(event, events) {
		*event = event_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
		event->group = 1;
	}
	if (count(events, 1, 0, &total))
		skip();
	assert_int_equal(count(events, TOO_MANY, 0, &total), -ENOSPC);
	assert_contains(err.cause, "needs more counters");

	array_for_each(event, events)
		event->weak_group = true;
	assert_int_equal(count(events, TOO_MANY, 0, &total), 0);
	assert_true(total.count > 0);
	assert_true(total.running_ns < total.enabled_ns);
}
