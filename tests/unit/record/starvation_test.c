// SPDX-License-Identifier: GPL-2.0
#include "record/starvation.h"
#include "support/fake_clock.h"
#include "support/files.h"
#include "support/test.h"

#define SUSPENDS "sys/power/suspend_stats/success"

/* A stretch that may sleep for @sleep_ms, and takes @ms, of which it runs for @cpu_ms. */
static u64 starved_ms(u64 patience_ns, u64 sleep_ms, u64 ms, u64 cpu_ms)
{
	struct starvation starvation;
	u64 starved_ns;

	starvation_init(&starvation, ".", fake_now_ns);
	starvation_note(&starvation, fake_now_ns, fake_now_ns + sleep_ms * NS_PER_MS, patience_ns);
	fake_now_ns += ms * NS_PER_MS;
	fake_cpu_ns += cpu_ms * NS_PER_MS;
	starvation_note(&starvation, fake_now_ns, 0, patience_ns);
	assert_true(starvation_take(&starvation, &starved_ns));
	starvation_free(&starvation);
	return starved_ns / NS_PER_MS;
}

TEST(a_wake_up_counts_from_when_it_was_due_if_it_is_a_second_late)
{
	assert_int_equal(starved_ms(STARVED_AFTER_NS, 1000, 300, 0), 0);
	assert_int_equal(starved_ms(STARVED_AFTER_NS, 1000, 1999, 0), 0);
	assert_int_equal(starved_ms(STARVED_AFTER_NS, 1000, 2000, 0), 1000);
	assert_int_equal(starved_ms(STARVED_AFTER_NS, 400, 60000, 0), 59600);
}

TEST(long_work_and_a_slow_flash_are_no_starvation)
{
	assert_int_equal(starved_ms(STARVED_AFTER_NS, 0, 3000, 2500), 0);
	assert_int_equal(starved_ms(STARVED_AFTER_NS, 0, 9000, 2500), 6500);
	assert_int_equal(starved_ms(STARVED_STORING_AFTER_NS, 0, 4900, 0), 0);
	assert_int_equal(starved_ms(STARVED_STORING_AFTER_NS, 0, 8000, 0), 8000);
}

TEST(nor_is_a_suspend_in_which_the_clock_runs_on)
{
	struct starvation starvation;
	u64 starved_ns;

	put_text(SUSPENDS, "7\n");
	starvation_init(&starvation, ".", 0);
	update_text(SUSPENDS, "8\n");
	starvation_note(&starvation, 60 * NS_PER_S, 0, STARVED_AFTER_NS);
	assert_false(starvation_take(&starvation, &starved_ns));
	assert_int_equal(starved_ns, 0);

	starvation_note(&starvation, 63 * NS_PER_S, 0, STARVED_AFTER_NS);
	assert_true(starvation_take(&starvation, &starved_ns));
	assert_int_equal(starved_ns, 3 * NS_PER_S);
	starvation_free(&starvation);
}
