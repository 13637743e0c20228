// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "doctor/internals_trial.h"
#include "resolve/sample_sections.h"

#define SLICE_NS (2 * NS_PER_MS)
#define MAX_SLICES 50
/* Few, because each slow interrupt of a PMU makes the kernel lower its limit on the rate. */
#define SAMPLES_BEFORE_CHANGE 4
#define SAMPLES_AFTER_CHANGE 16
#define FAULT_PERIOD 16
#define TIMER_PERIOD_NS 500000
#define CYCLES_PERIOD 1000000

/* Below FIELDPROF_MAX_RATE, so that only the kernel would throttle it. */
#define FAST_RATE 10000
/* At that rate it holds a tick's allowance under the kernel's default limit, even with HZ=100. */
#define IDLE_US 120000
#define THROTTLED_NS (50 * NS_PER_MS)
/* A stall of the machine or a coarse clock can spoil a short run, so a failure must recur. */
#define MAX_SCALE 16

/* One capture of one event. */
struct run {
	const struct internals_request *request;
	u32 scale; /* of its length */
	struct event event;
	event_vec events;
	struct scope scope;
	struct source *source;

	u64 samples;
	u64 idle_samples;
	u64 sampled; /* the sum of their periods */
	bool has_stray_period;
	struct fieldprof_total total; /* over all CPUs */
};

static void take_samples(void *context, int cpu, const void *records, size_t len)
{
	const struct fieldprof_sample *sample;
	struct run *run = context;
	struct sections sections;

	while ((sample = source_next_sample(&records, &len)) && sections_find(&sections, sample)) {
		run->samples++;
		run->idle_samples += sample->context == FIELDPROF_CONTEXT_IDLE;
		run->sampled += (u64)sample->period *
				(1 + (sections.repeats ? sections.repeats->count : 0));
		run->has_stray_period |= sample->period != run->event.period &&
					 sample->period != 2 * run->event.period;
	}
}

/* Counts on the request's CPU, unless the scope has been given this thread. */
static bool start(struct run *run, u32 period)
{
	struct source_config config = {
		.events = &run->events,
		.scope = &run->scope,
		.epoll_fd = -1,
		.take_samples = take_samples,
		.context = run,
	};
	struct error err;

	run->event.period = period;
	run->events = (event_vec){ &run->event, 1, 1 };
	cpuset_add(&run->event.cpus, run->request->cpu);
	cpuset_add(&run->scope.cpus, run->request->cpu);
	run->source = run->request->source->open(&config, &err);
	return run->source;
}

static bool flush(struct run *run)
{
	total_vec totals = {};
	struct error err;
	u64 time_ns;
	int ret = run->source->ops->flush(run->source, &totals, &time_ns, &err);

	run->total = (struct fieldprof_total){};
	vec_for_each(total, &totals) {
		run->total.count += total->count;
		run->total.enabled_ns += total->enabled_ns;
		run->total.running_ns += total->running_ns;
		run->total.lost += total->lost;
		run->total.throttled += total->throttled;
	}
	vec_free(&totals);
	return !ret;
}

/* Returns whether the samples and the total are complete. */
static bool finish(struct run *run)
{
	struct error err;
	bool is_complete = !run->source->ops->stop(run->source, &err) && flush(run);

	run->source->ops->close(run->source);
	return is_complete && !run->total.lost;
}

static void cause_fault(void)
{
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	*(volatile u8 *)page = 1;
	munmap(page, 1);
}

static void keep_busy(const struct run *run, u64 ns)
{
	u64 end_ns = clock_ns(CLOCK_MONOTONIC) + ns * run->scale;

	while (clock_ns(CLOCK_MONOTONIC) < end_ns)
		if (event_trigger(&run->event) == FIELDPROF_TRIGGER_CALL)
			cause_fault();
}

static void wait_for_samples(struct run *run, u32 more)
{
	u64 wanted = run->samples + (u64)more * run->scale;

	for (int slices = 0; slices < MAX_SLICES && flush(run) && run->samples < wanted; slices++)
		keep_busy(run, SLICE_NS);
}

/* Within a quarter: jitter and the unfinished last period take less, and a wrong period more. */
static bool is_near(u64 value, u64 expected)
{
	return value >= expected - expected / 4 && value <= expected + expected / 4;
}

static enum internals_result result_of(bool has_passed)
{
	return has_passed ? INTERNALS_PASSED : INTERNALS_FAILED;
}

/* If the kernel ignored the change, samples would claim twice what had been counted. */
static enum internals_result try_periods(struct run *run, u32 period)
{
	run->event.paced = true;
	if (!start(run, period))
		return INTERNALS_UNTRIED;
	wait_for_samples(run, SAMPLES_BEFORE_CHANGE);
	run->source->ops->set_period(run->source, 0, 2 * period);
	wait_for_samples(run, SAMPLES_AFTER_CHANGE);
	if (!finish(run) || run->total.throttled ||
	    MAX(run->total.count, run->sampled) < (u64)period * SAMPLES_AFTER_CHANGE)
		return INTERNALS_UNTRIED;
	return result_of(!run->has_stray_period && is_near(run->sampled, run->total.count));
}

/* Returns whether the event had a counter for some of the time. */
static bool count_this_thread(struct run *run, u32 period)
{
	u32 tid = syscall(SYS_gettid);
	bool has_started;

	run->scope.tids = (u32_vec){ &tid, 1, 1 };
	has_started = start(run, period);
	run->scope.tids = (u32_vec){};
	if (!has_started)
		return false;
	keep_busy(run, SLICE_NS);
	return finish(run) && run->total.running_ns;
}

/* The module picks such a thread out of whole CPUs' counters. No sample brings those up to date. */
static enum internals_result try_thread_count(struct run *run)
{
	run->scope.inherit = true;
	if (!count_this_thread(run, FIELDPROF_MAX_PERIOD))
		return INTERNALS_UNTRIED;
	return result_of(is_near(run->total.count, run->total.running_ns));
}

/*
 * After the first capture, the module's own driver has handed this thread's context to the
 * kernel's.
 */
static enum internals_result try_thread_context(struct run *run)
{
	for (int captures = 0; captures < 2; captures++)
		if (!count_this_thread(run, 0))
			return INTERNALS_UNTRIED;
	return result_of(run->total.count);
}

/* The rate is far below the kernel's limit, but no tick comes to renew the allowance. */
static enum internals_result try_idle(struct run *run)
{
	if (!start(run, NS_PER_S / MIN(run->request->max_rate / 4, FAST_RATE)))
		return INTERNALS_UNTRIED;
	usleep(IDLE_US);
	/* A busy CPU may have no tick either, and is then rightly throttled. */
	if (!finish(run) || run->idle_samples <= run->samples / 2)
		return INTERNALS_UNTRIED;
	return result_of(!run->total.throttled);
}

/* The rate is far above the limit. To be throttled a second time, sampling must have resumed. */
static enum internals_result try_throttling(struct run *run)
{
	if (!start(run, NS_PER_S / FAST_RATE))
		return INTERNALS_UNTRIED;
	keep_busy(run, THROTTLED_NS);
	/* Interrupts that are very slow never reach the limit. */
	if (!finish(run) || is_near(run->sampled, run->total.running_ns))
		return INTERNALS_UNTRIED;
	return result_of(run->total.throttled >= 2);
}

static enum internals_result try_once(const struct internals_request *request,
				      enum internals_test test, u32 scale)
{
	struct run run = {
		.request = request,
		.scale = scale,
		.event = { .name = (char[]){ "" }, .pmu = "", .type = PERF_TYPE_SOFTWARE },
	};
	bool can_throttle = request->max_rate <= FAST_RATE / 4;

	if (test == INTERNALS_FAULT_PERIODS) {
		run.event.config[0] = PERF_COUNT_SW_PAGE_FAULTS;
		return try_periods(&run, FAULT_PERIOD);
	}
	if (test >= INTERNALS_PMU_PERIODS) {
		if (!request->cycles)
			return INTERNALS_UNTRIED;
		run.event = *request->cycles;
		return test == INTERNALS_PMU_PERIODS ? try_periods(&run, CYCLES_PERIOD) :
						       try_thread_context(&run);
	}
	if (!request->has_fine_timers)
		return INTERNALS_UNTRIED;
	run.event.config[0] = PERF_COUNT_SW_CPU_CLOCK;
	if (test == INTERNALS_TIMER_PERIODS)
		return try_periods(&run, TIMER_PERIOD_NS);
	if (test == INTERNALS_THREAD_COUNT)
		return try_thread_count(&run);
	if (test == INTERNALS_IDLE)
		return can_throttle ? INTERNALS_UNTRIED : try_idle(&run);
	return can_throttle && request->max_rate ? try_throttling(&run) : INTERNALS_UNTRIED;
}

void internals_try(const struct internals_request *request,
		   enum internals_result results[NR_INTERNALS_TESTS])
{
	for (int test = 0; test < NR_INTERNALS_TESTS; test++) {
		results[test] = INTERNALS_FAILED;
		for (u32 scale = 1; scale <= MAX_SCALE && results[test] == INTERNALS_FAILED;
		     scale *= 4)
			results[test] = try_once(request, test, scale);
	}
}
