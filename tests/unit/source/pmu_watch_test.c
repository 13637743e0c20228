// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "source/pmu_watch.h"
#include "event/board.h"

#define PERIOD 1000000ULL

/* Cycles on two CPUs. The first is sound, and takes 1000 samples a second. */
static struct {
	struct board board;
	struct event event;
	event_vec events;
	struct watch watch;
	struct fieldprof_total totals[2];
	u64 now_ns;
	struct error fault;
} bench;

/* What the second CPU does in one step. */
struct step {
	u64 count;
	u32 samples;
	u64 lost;
	bool held;
	u64 ms; /* 0 for a second */
};

static void start(const char *meaning)
{
	memset(&bench, 0, sizeof(bench));
	put_cpus(A15, A15);
	board_init(&bench.board);
	bench.event = (struct event){ .name = (char *)meaning, .period = PERIOD };
	bench.event.meaning = bench.event.name;
	bench.events = (event_vec){ &bench.event, 1, 1 };
	bench.totals[1].cpu = 1;
	watch_init(&bench.watch, &bench.board.machine, &bench.events, 0);
}

static void finish(void)
{
	watch_free(&bench.watch);
	board_free(&bench.board);
}

static enum symptom pass(struct step step)
{
	struct fieldprof_total *sound = &bench.totals[0], *other = &bench.totals[1];
	u64 ms = step.ms ?: 1000;

	bench.now_ns += ms * NS_PER_MS;
	sound->count += ms * PERIOD;
	sound->enabled_ns = sound->running_ns = other->enabled_ns = bench.now_ns;
	watch_add_batch(&bench.watch, 0, ms);
	other->count += step.count;
	other->lost += step.lost;
	other->running_ns += step.held ? 0 : ms * NS_PER_MS;
	watch_add_batch(&bench.watch, 1, step.samples);
	return watch_check(&bench.watch, &(total_vec){ bench.totals, 2, 2 }, bench.now_ns,
			   &bench.fault);
}

#define assert_step(symptom, ...) assert_int_equal(pass((struct step){ __VA_ARGS__ }), symptom)

TEST(a_silent_cpu_is_named_at_a_second_look_and_for_as_long_as_it_lasts)
{
	start("cycles");
	assert_step(SYMPTOM_NONE, .count = 300 * PERIOD, .ms = 300);
	assert_int_equal(bench.watch.recheck_ns, U64_MAX);
	assert_step(SYMPTOM_NONE, .count = 300 * PERIOD, .ms = 300);
	assert_int_equal(bench.watch.recheck_ns, 1100 * NS_PER_MS);
	assert_step(SYMPTOM_SILENT, .count = 500 * PERIOD, .ms = 500);
	assert_int_equal(bench.watch.recheck_ns, U64_MAX);
	assert_string_equal(bench.fault.cause, "cycles counts on CPU 1 but never interrupts");
	assert_contains(bench.fault.next_step, "wrong interrupt in the device tree");
	assert_step(SYMPTOM_SILENT, .count = 1000 * PERIOD);
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD, .samples = 1000);
	finish();
}

TEST(lost_samples_show_that_the_interrupt_came)
{
	start("cycles");
	for (int i = 0; i < 3; i++)
		assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD, .lost = 1000);
	finish();
}

TEST(samples_must_fall_short_twice_in_a_row)
{
	start("cycles");
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD, .samples = 250);
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD, .samples = 900);
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD, .samples = 250);
	assert_step(SYMPTOM_SHORT, .count = 1000 * PERIOD, .samples = 250);
	assert_string_equal(bench.fault.cause,
			    "cycles takes far fewer samples on CPU 1 than its count calls for");
	finish();
}

TEST(a_quiet_cpu_is_judged_once_its_count_has_added_up)
{
	start("cycles");
	for (int i = 0; i < SYMPTOM_MIN_DUE; i++)
		assert_step(SYMPTOM_NONE, .count = PERIOD);
	assert_step(SYMPTOM_SILENT, .count = PERIOD);
	finish();
}

TEST(an_idle_cpu_whose_period_keeps_changing_is_not_silent)
{
	start("cycles");
	for (int i = 0; i < 100; i++) {
		bench.event.period = PERIOD - i;
		assert_step(SYMPTOM_NONE, .count = PERIOD / 2);
	}
	finish();
}

TEST(a_long_period_that_is_still_in_flight_is_no_fault)
{
	start("cache-misses");
	assert_step(SYMPTOM_NONE, .count = 10 * PERIOD, .samples = 10, .ms = 20);
	bench.event.period = PERIOD / 512;
	assert_step(SYMPTOM_NONE, .count = PERIOD);
	assert_step(SYMPTOM_NONE, .count = PERIOD / 2);
	finish();
}

TEST(throttling_hotplug_and_a_known_fault_explain_missing_samples)
{
	for (int reason = 0; reason < 4; reason++) {
		start("cycles");
		if (reason == 0)
			bench.totals[1].throttled = 1;
		else if (reason == 1)
			watch_disturb(&bench.watch);
		else if (reason == 2)
			put_text("sys/devices/system/cpu/online", "0\n");
		else
			cpuset_add(&bench.watch.excused, 1);
		assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD);
		assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD);
		put_text("sys/devices/system/cpu/online", "0-1\n");
		finish();
	}
}

TEST(only_an_event_that_always_happens_is_faulted_for_staying_at_zero)
{
	start("instructions");
	assert_step(SYMPTOM_NONE, .count = 0);
	assert_step(SYMPTOM_ZERO, .count = 0);
	assert_string_equal(bench.fault.cause, "instructions stays at zero on CPU 1");
	finish();
	start("cycles");
	bench.totals[1].throttled = 1;
	assert_step(SYMPTOM_NONE, .count = 0);
	assert_step(SYMPTOM_NONE, .count = 0);
	finish();
	start("cycles:u");
	assert_step(SYMPTOM_NONE, .count = 0);
	assert_step(SYMPTOM_NONE, .count = 0);
	finish();
}

TEST(an_event_that_never_gets_a_counter_is_held)
{
	start("cycles");
	assert_step(SYMPTOM_HELD, .held = true);
	assert_string_equal(bench.fault.cause, "cycles gets no counter on CPU 1");
	finish();
}

TEST(threads_may_count_without_samples_but_not_stay_at_zero)
{
	start("cycles");
	bench.totals[1].cpu = FIELDPROF_ANY_CPU;
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD);
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD);
	assert_step(SYMPTOM_NONE, .held = true);
	assert_step(SYMPTOM_ZERO, .count = 0);
	assert_string_equal(bench.fault.cause, "cycles stays at zero");
	finish();
}

TEST(timers_and_events_that_only_count_are_left_alone)
{
	start("cycles");
	bench.event.period = 0;
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD);
	bench.event.period = PERIOD;
	bench.event.type = PERF_TYPE_SOFTWARE;
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD);
	assert_step(SYMPTOM_NONE, .count = 1000 * PERIOD);
	finish();
}
