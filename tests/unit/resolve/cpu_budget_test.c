// SPDX-License-Identifier: GPL-2.0
/* A process with a base load and no end of work, by the millisecond. */
#include "base/units.h"
#include "resolve/cpu_budget.h"
#include "support/test.h"

#define SECONDS 120
#define TEN_SECONDS_MS 10000
#define MAX_STEP_NS (2 * NS_PER_MS)

struct history {
	u32 all_ns[SECONDS * 1000];
	u32 work_ns[SECONDS * 1000];
};

/* The base load is up to @base_ns in each millisecond. Work may begin at each wake-up. */
static struct history *simulate(u32 base_ns, u32 max_sleep_ms, bool also_loads)
{
	struct history *history = until_test_ends(mem_new(struct history));
	const u64 start_ns = random_u64() >> 20;
	u64 cpu_ns = random_u64() >> 30;
	struct cpu_budget budget;
	u32 wake_ms = 0;

	cpu_budget_init(&budget, start_ns, cpu_ns);
	for (u32 ms = 0; ms < SECONDS * 1000; ms++) {
		u64 now_ns = start_ns + ms * NS_PER_MS;
		enum cpu_use use = CPU_MAKING;

		cpu_ns += history->all_ns[ms] = base_ns - random_below(base_ns / 10 + 1);
		if (ms < wake_ms)
			continue;
		cpu_budget_note(&budget, now_ns, cpu_ns, CPU_SAMPLING);
		if (also_loads && !cpu_budget_allows(&budget, use))
			use = CPU_LOADING;
		if (!cpu_budget_allows(&budget, use)) {
			wake_ms = ms + 1 + random_below(max_sleep_ms);
			continue;
		}
		cpu_ns += history->work_ns[ms] = 1 + random_below(MAX_STEP_NS);
		history->all_ns[ms] += history->work_ns[ms];
		cpu_budget_note(&budget, now_ns, cpu_ns, use);
	}
	return history;
}

static u64 most_in_ten_seconds(const u32 *by_ms)
{
	u64 sum = 0, most = 0;

	for (u32 ms = 0; ms < SECONDS * 1000; ms++) {
		sum += by_ms[ms];
		if (ms >= TEN_SECONDS_MS)
			sum -= by_ms[ms - TEN_SECONDS_MS];
		most = MAX(most, sum);
	}
	return most;
}

static u64 sum_of(const u32 *by_ms)
{
	u64 sum = 0;

	for (u32 ms = 0; ms < SECONDS * 1000; ms++)
		sum += by_ms[ms];
	return sum;
}

TEST(beside_a_load_of_up_to_half_a_percent_no_ten_seconds_pass_one_percent)
{
	for (int round = 0; round < 44; round++) {
		const struct history *history =
			simulate(round / 4 * NS_PER_MS / 2000, round & 1 ? 1000 : 10, round & 2);

		assert_in_range(most_in_ten_seconds(history->all_ns), 0, 10 * NS_PER_S / 100);
		/* A tenth of a percent, at the least. */
		assert_true(sum_of(history->work_ns) > SECONDS * NS_PER_S / 1000);
	}
}

TEST(beside_a_heavy_load_work_goes_on_at_a_tenth_of_a_percent_at_most)
{
	struct history *history = simulate(NS_PER_MS / 10, 1000, false);

	/* The first second's load is still to come when work begins. */
	memset(history->work_ns, 0, 1000 * sizeof(*history->work_ns));
	assert_in_range(most_in_ten_seconds(history->work_ns), 1, 10 * NS_PER_S / 1000);
	assert_true(sum_of(history->work_ns) > SECONDS * NS_PER_S / 2000);
}

TEST(of_a_long_time_without_a_reading_only_the_last_seconds_count)
{
	const u64 hour_ns = 3600 * NS_PER_S, work_ns = 20 * NS_PER_MS;

	for (u32 permille = 1; permille <= 10; permille += 9) {
		u64 cpu_ns = hour_ns / 1000 * permille;
		struct cpu_budget budget;

		cpu_budget_init(&budget, 0, 0);
		cpu_budget_note(&budget, hour_ns, cpu_ns, CPU_SAMPLING);
		cpu_budget_note(&budget, hour_ns + work_ns, cpu_ns + work_ns, CPU_MAKING);
		assert_int_equal(cpu_budget_allows(&budget, CPU_MAKING), permille == 1);
	}
}

TEST(making_and_sampling_leave_some_time_for_loading)
{
	struct cpu_budget budget;

	cpu_budget_init(&budget, 0, 0);
	cpu_budget_note(&budget, NS_PER_S, 50 * NS_PER_MS, CPU_MAKING);
	cpu_budget_note(&budget, 2 * NS_PER_S, 500 * NS_PER_MS, CPU_SAMPLING);
	assert_false(cpu_budget_allows(&budget, CPU_MAKING));
	assert_true(cpu_budget_allows(&budget, CPU_LOADING));
	cpu_budget_note(&budget, 2 * NS_PER_S, 505 * NS_PER_MS, CPU_LOADING);
	assert_false(cpu_budget_allows(&budget, CPU_LOADING));
}

TEST(a_grant_allows_a_quarter_of_a_second_once_a_minute_and_not_for_preloading)
{
	u64 now_ns = 1000 * NS_PER_S, cpu_ns = 100 * NS_PER_MS;
	struct cpu_budget budget;

	cpu_budget_init(&budget, 0, 0);
	for (int second = 0; second <= 60; second++, now_ns += NS_PER_S) {
		unsigned int steps = 0;

		cpu_budget_note(&budget, now_ns, cpu_ns += 50 * NS_PER_MS, CPU_MAKING);
		cpu_budget_note(&budget, now_ns, cpu_ns += 5 * NS_PER_MS, CPU_PRELOADING);
		cpu_budget_grant(&budget);
		assert_false(cpu_budget_allows(&budget, CPU_PRELOADING));
		for (; cpu_budget_allows(&budget, CPU_MAKING); steps++) {
			assert_int_equal(cpu_budget_grant_is_half_spent(&budget), steps > 125);
			cpu_budget_note(&budget, now_ns, cpu_ns += NS_PER_MS, CPU_MAKING);
		}
		assert_int_equal(steps, second % 60 ? 0 : 250);
	}
}

TEST(one_step_that_is_held_up_leaves_most_of_a_grant)
{
	struct cpu_budget budget;

	cpu_budget_init(&budget, 0, 0);
	cpu_budget_grant(&budget);
	cpu_budget_note(&budget, NS_PER_S, 400 * NS_PER_MS, CPU_MAKING);
	assert_true(cpu_budget_allows(&budget, CPU_MAKING));
	assert_false(cpu_budget_grant_is_half_spent(&budget));
}

static unsigned int preloading_ms(struct cpu_budget *budget, u64 now_ns)
{
	unsigned int steps = 0;

	cpu_budget_note(budget, now_ns, budget->cpu_ns, CPU_SAMPLING);
	for (; cpu_budget_allows(budget, CPU_PRELOADING); steps++)
		cpu_budget_note(budget, now_ns, budget->cpu_ns + NS_PER_MS, CPU_PRELOADING);
	return steps;
}

TEST(preloading_gets_more_only_at_the_start_and_leaves_time_for_tables_in_use)
{
	struct cpu_budget budget;

	cpu_budget_init(&budget, 0, 0);
	assert_int_equal(preloading_ms(&budget, NS_PER_S), 150 + 35);
	assert_true(cpu_budget_allows(&budget, CPU_MAKING));
	assert_int_equal(preloading_ms(&budget, 9 * NS_PER_S), 0);
	assert_int_equal(preloading_ms(&budget, 12 * NS_PER_S), 35);

	cpu_budget_init(&budget, 0, 0);
	assert_int_equal(preloading_ms(&budget, 5 * NS_PER_S), 35);
}
