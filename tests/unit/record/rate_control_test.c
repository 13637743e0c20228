// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "record/rate_control.h"
#include "support/test.h"

/* One event on two CPUs, at 1000 samples a second. */
struct bench {
	struct source source;
	u32 period_set;
	bool refuses;
	struct rate_control control;
	struct event event;
	struct fieldprof_total totals[2];
	u64 now_ns;
};

static bool set_period(struct source *source, u32 event, u32 period)
{
	struct bench *bench = container_of(source, struct bench, source);

	if (!bench->refuses)
		bench->period_set = period;
	return !bench->refuses;
}

static struct bench bench_for(const char *meaning, u32 period)
{
	static const struct source_ops ops = { .set_period = set_period };

	return (struct bench){
		.source.ops = &ops,
		.period_set = period,
		.control.hz = 1000,
		.event = { .meaning = (char *)meaning, .period = period, .paced = true },
		.totals[1].cpu = 1,
	};
}

/* Lets a second pass, in which the second CPU counts @count in @running_ms. Returns the period. */
static u64 run(struct bench *bench, u64 count, u64 running_ms)
{
	event_vec events = { &bench->event, 1, 1 };
	total_vec totals = { bench->totals, 2, 2 };
	u64 before = bench->event.period;
	bool changed;

	bench->now_ns += NS_PER_S;
	for (int cpu = 0; cpu < 2; cpu++) {
		bench->totals[cpu].count += cpu ? count : count / 3;
		bench->totals[cpu].running_ns += running_ms * NS_PER_MS;
	}
	changed = rate_control_adjust(&bench->control, &bench->source, &events, &totals,
				      bench->now_ns);
	assert_int_equal(changed, bench->event.period != before);
	assert_int_equal(bench->period_set, bench->event.period);
	return bench->event.period;
}

TEST(the_period_follows_the_busiest_cpu_while_it_had_a_counter)
{
	struct bench bench = bench_for("instructions", 1000);

	assert_int_equal(run(&bench, 5000000000, 1000), 5000000);
	assert_int_equal(run(&bench, 5200000000, 1000), 5000000);
	assert_int_equal(run(&bench, 1000000000, 500), 2000000);
	assert_int_equal(run(&bench, 0, 0), 2000000);
	assert_int_equal(run(&bench, 1ULL << 50, 1000), FIELDPROF_MAX_PERIOD);
	rate_control_free(&bench.control);
}

TEST(in_a_pause_the_period_falls_by_steps_to_the_least_allowed)
{
	struct bench bench = bench_for("instructions", 32000);

	assert_int_equal(run(&bench, 0, 1000), 4000);
	assert_int_equal(run(&bench, 0, 1000), 500);
	assert_int_equal(run(&bench, 0, 1000), 100);
	rate_control_free(&bench.control);
}

TEST(cycles_are_not_followed_down_into_idle)
{
	struct bench bench = bench_for("cycles", 1600000);

	assert_int_equal(run(&bench, 0, 1000), 200000);
	assert_int_equal(run(&bench, 0, 1000), 100000);
	assert_int_equal(run(&bench, 0, 1000), 100000);
	rate_control_free(&bench.control);
}

TEST(a_fixed_period_a_timer_and_a_refusal_change_nothing)
{
	for (int reason = 0; reason < 3; reason++) {
		struct bench bench = bench_for("any", 50000);

		bench.event.paced = reason != 0;
		bench.event.type = reason == 1 ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE;
		bench.refuses = reason == 2;
		assert_int_equal(run(&bench, 1000000000, 1000), 50000);
		rate_control_free(&bench.control);
	}
}

TEST(a_coarse_control_keeps_to_powers_of_two_and_within_a_half_of_the_rate)
{
	struct bench bench = bench_for("instructions", 1000);

	bench.control.coarse = true;
	assert_int_equal(run(&bench, 1400000, 1000), 1000);
	assert_int_equal(run(&bench, 100000000, 1000), 1 << 17);
	assert_int_equal(run(&bench, 190000000, 1000), 1 << 17);
	assert_int_equal(run(&bench, 80000000, 1000), 1 << 16);
	rate_control_free(&bench.control);
}

TEST(a_count_that_comes_from_samples_is_judged_once_enough_were_due)
{
	struct bench bench = bench_for("instructions", 1000);

	bench.source.counts_by_samples = true;
	assert_int_equal(run(&bench, 0, 20), 1000);
	assert_int_equal(run(&bench, 80000, 20), 2000);
	rate_control_free(&bench.control);
}
