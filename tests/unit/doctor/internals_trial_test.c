// SPDX-License-Identifier: GPL-2.0
/* The tests of the module, on made-up kernels that each break one of its assumptions. */
#include "doctor/internals_trial.h"
#include "support/test.h"

#define DEFAULT_MAX_RATE 100000
#define LOW_MAX_RATE 500
#define PERIODS_PER_FLUSH 10
#define UNSAMPLED_NS 2000000
#define BIT_OF(test) (1 << INTERNALS_##test)
#define ALL_PERIODS (BIT_OF(FAULT_PERIODS) | BIT_OF(TIMER_PERIODS) | BIT_OF(PMU_PERIODS))
#define ALL_TESTS ((1 << NR_INTERNALS_TESTS) - 1)

struct kernel {
	bool has_low_limit;
	bool has_coarse_timers;
	bool ignores_new_period;
	int spoilt_captures; /* the first so many ignore it */
	bool garbles_periods;
	bool overflows_early;
	bool has_stale_counts;
	bool throttles_when_idle;
	bool hides_throttling;
	bool never_resumes;
	bool breaks_contexts;
	bool delays_interrupts; /* each sample stands for two */
	bool loses_samples;
	bool refuses;
};

static struct {
	struct source source;
	struct source_config config;
	struct kernel kernel;
	struct fieldprof_total total;
	u32 period, interval;
	bool follows_thread;
	int captures, thread_captures, open;
} fake;

static const struct source_ops fake_source;

static struct source *fake_open(const struct source_config *config, struct error *err)
{
	if (fake.kernel.refuses)
		return NULL;
	fake.source.ops = &fake_source;
	fake.config = *config;
	fake.total = (struct fieldprof_total){ .lost = fake.kernel.loses_samples };
	fake.period = fake.interval = config->events->at->period;
	fake.follows_thread = config->scope->tids.len;
	fake.thread_captures += fake.follows_thread && !config->scope->inherit;
	fake.captures++;
	fake.open++;
	return &fake.source;
}

static void fake_close(struct source *source)
{
	fake.open--;
}

static int fake_stop(struct source *source, struct error *err)
{
	return 0;
}

static bool fake_set_period(struct source *source, u32 event, u32 period)
{
	fake.period = period;
	if (!fake.kernel.ignores_new_period && fake.captures > fake.kernel.spoilt_captures)
		fake.interval = period;
	return true;
}

static void count_thread(void)
{
	bool is_stuck = fake.config.scope->inherit ?
				fake.kernel.has_stale_counts :
				fake.kernel.breaks_contexts && fake.thread_captures > 1;

	fake.total.running_ns += UNSAMPLED_NS;
	fake.total.count += is_stuck ? 0 : UNSAMPLED_NS;
}

static void sample_cpu(void)
{
	const struct kernel *kernel = &fake.kernel;
	const struct event *event = fake.config.events->at;
	bool is_over_limit = kernel->has_low_limit &&
			     event_trigger(event) == FIELDPROF_TRIGGER_TIMER;
	struct {
		struct fieldprof_sample sample;
		struct fieldprof_repeats repeats;
	} record = {
		{ .size = sizeof(record),
		  .context = FIELDPROF_CONTEXT_IDLE,
		  .period = fake.period + kernel->garbles_periods },
		{ { FIELDPROF_SECTION_REPEATS, sizeof(record.repeats) },
		  kernel->delays_interrupts },
	};

	for (int i = 0; i < (is_over_limit ? 1 : PERIODS_PER_FLUSH); i += 1 + record.repeats.count)
		fake.config.take_samples(fake.config.context, 0, &record, sizeof(record));
	fake.total.count +=
		(u64)PERIODS_PER_FLUSH * fake.interval / (kernel->overflows_early ? 8 : 1);
	fake.total.running_ns = fake.total.count;
	if (is_over_limit)
		fake.total.throttled = kernel->hides_throttling ? 0 : kernel->never_resumes ? 1 : 5;
	else
		fake.total.throttled = kernel->throttles_when_idle && !event->paced;
}

static int fake_flush(struct source *source, total_vec *totals, u64 *time_ns, struct error *err)
{
	if (fake.follows_thread)
		count_thread();
	else
		sample_cpu();
	totals->len = 0;
	vec_push(totals, fake.total);
	return 0;
}

static const struct source_ops fake_source = {
	.name = "fake",
	.open = fake_open,
	.close = fake_close,
	.flush = fake_flush,
	.set_period = fake_set_period,
	.stop = fake_stop,
};

/* A bit for each test that has the @wanted result. */
static int tests_with(enum internals_result wanted, struct kernel kernel)
{
	const struct internals_request request = {
		.source = &fake_source,
		.cycles = &(struct event){ .type = PERF_TYPE_HARDWARE },
		.has_fine_timers = !kernel.has_coarse_timers,
		.max_rate = kernel.has_low_limit ? LOW_MAX_RATE : DEFAULT_MAX_RATE,
	};
	enum internals_result results[NR_INTERNALS_TESTS];
	int tests = 0;

	fake = (typeof(fake)){ .kernel = kernel };
	internals_try(&request, results);
	assert_int_equal(fake.open, 0);
	for (int test = 0; test < NR_INTERNALS_TESTS; test++)
		tests |= (results[test] == wanted) << test;
	return tests;
}

#define passed(...) tests_with(INTERNALS_PASSED, (struct kernel){ __VA_ARGS__ })
#define failed(...) tests_with(INTERNALS_FAILED, (struct kernel){ __VA_ARGS__ })
#define untried(...) tests_with(INTERNALS_UNTRIED, (struct kernel){ __VA_ARGS__ })

TEST(a_sound_kernel_passes_all_that_its_limit_lets_be_tried)
{
	assert_int_equal(passed(), ALL_TESTS & ~BIT_OF(THROTTLING));
	assert_int_equal(passed(.has_low_limit = true),
			 ALL_TESTS & ~(BIT_OF(IDLE) | BIT_OF(TIMER_PERIODS)));
}

TEST(periods_must_be_those_that_were_set_and_add_up_to_the_count)
{
	assert_int_equal(failed(.ignores_new_period = true), ALL_PERIODS);
	assert_int_equal(failed(.overflows_early = true), ALL_PERIODS);
	assert_int_equal(failed(.garbles_periods = true), ALL_PERIODS);
}

TEST(throttling_must_be_reported_must_end_and_must_spare_an_idle_cpu)
{
	assert_true(failed(.has_low_limit = true, .hides_throttling = true) & BIT_OF(THROTTLING));
	assert_int_equal(failed(.has_low_limit = true, .never_resumes = true), BIT_OF(THROTTLING));
	assert_int_equal(failed(.throttles_when_idle = true), BIT_OF(IDLE));
}

TEST(a_threads_counts_must_grow)
{
	assert_int_equal(failed(.has_stale_counts = true), BIT_OF(THREAD_COUNT));
	assert_int_equal(failed(.breaks_contexts = true), BIT_OF(THREAD_CONTEXT));
}

TEST(late_interrupts_and_a_failure_that_does_not_recur_are_no_fault)
{
	assert_int_equal(passed(.delays_interrupts = true) & ALL_PERIODS, ALL_PERIODS);
	assert_int_equal(passed(.spoilt_captures = 2) & ALL_PERIODS, ALL_PERIODS);
}

TEST(what_cannot_be_measured_neither_passes_nor_fails)
{
	assert_int_equal(untried(.refuses = true), ALL_TESTS);
	assert_int_equal(untried(.loses_samples = true, .ignores_new_period = true), ALL_TESTS);
	assert_int_equal(untried(.has_coarse_timers = true),
			 BIT_OF(TIMER_PERIODS) | BIT_OF(THREAD_COUNT) | BIT_OF(IDLE) |
				 BIT_OF(THROTTLING));
}
