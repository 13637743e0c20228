// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <sys/resource.h>

#include "base/units.h"
#include "source/hotplug.h"
#include "measure/stat_run.h"

/* Resuming from suspend brings CPUs back unannounced. */
#define CPU_CHECK_NS NS_PER_S
/* So long a counter must have run before a count of zero shows that it is dead. */
#define MIN_TRIAL_NS NS_PER_MS

struct counter {
	const struct counter_config *config;
	struct scope scope;
	struct source *source;
	struct hotplug *hotplug;
	total_vec before;
	total_vec growth;
	u64 start_ns;
	u64 read_ns;
};

static void ignore_samples(void *context, int cpu, const void *records, size_t len)
{
}

static int open_source(struct counter *counter, struct error *err)
{
	const struct counter_config *config = counter->config;
	int epoll_fd = run_epoll_fd(config->run);
	struct source_config source_config = {
		.events = &config->plan->events,
		.scope = &counter->scope,
		.epoll_fd = epoll_fd,
		.take_samples = ignore_samples,
	};

	if (run_scope(config->run, config->machine, &counter->scope, err) ||
	    plan_counting(config->plan, config->machine, &counter->scope, config->notes, err))
		return err->code;
	if (config->plan->source->renew_cpus)
		counter->hotplug = hotplug_open(&config->machine->cpus, epoll_fd);
	counter->source = run_attach(config->run, config->plan->source, &source_config,
				     &counter->scope, config->notes, err);
	return counter->source ? 0 : err->code;
}

static void discard_pmu(struct counter *counter, const struct fieldprof_total *dead)
{
	const struct event *events = counter->config->plan->events.at;

	warn(counter->config->notes,
	     "%s stays at zero, so the PMU does not count; 'fieldprof doctor' says why",
	     events[dead->event].name);
	vec_for_each(total, &counter->growth)
		if (total->cpu == dead->cpu && !total->count &&
		    events[total->event].pmu == events[dead->event].pmu)
			total->running_ns = 0;
}

/* Their zeroes are no counts. */
static void discard_dead_pmus(struct counter *counter)
{
	vec_for_each(total, &counter->growth)
		if (!total->count && total->running_ns >= MIN_TRIAL_NS &&
		    event_always_happens(&counter->config->plan->events.at[total->event]))
			discard_pmu(counter, total);
}

static int read_growth(struct counter *counter, struct error *err)
{
	total_vec now = {};
	u64 flushed_ns;
	int ret;

	counter->read_ns = clock_ns(CLOCK_MONOTONIC);
	ret = counter->source->ops->flush(counter->source, &now, &flushed_ns, err);
	totals_advance(&counter->before, &now, &counter->growth);
	discard_dead_pmus(counter);
	vec_free(&now);
	return ret;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int hand_over(struct counter *counter, struct error *err)
{
	const struct counter_config *config = counter->config;
	struct counts counts = { .events = &config->plan->events,
				 .totals = &counter->growth,
				 .user_s = NAN,
				 .system_s = NAN,
				 .scope = &counter->scope };
	u64 from_ns = counter->read_ns;
	struct rusage usage;

	if (read_growth(counter, err))
		return err->code;
	counts.end_s = (double)(counter->read_ns - counter->start_ns) / 1e9;
	counts.duration_s = (double)(counter->read_ns - from_ns) / 1e9;
	if (!config->interval_ns && run_is_of_command(config->run) &&
	    !getrusage(RUSAGE_CHILDREN, &usage)) {
		counts.user_s = seconds(usage.ru_utime);
		counts.system_s = seconds(usage.ru_stime);
	}
	return config->take_counts(config->context, &counts, err);
}

static void follow_cpus(struct counter *counter)
{
	struct cpuset fresh;

	if (!counter->hotplug)
		return;
	hotplug_announced(counter->hotplug);
	if (hotplug_find_fresh(counter->hotplug, &fresh))
		counter->source->ops->renew_cpus(counter->source, &fresh, 0);
}

/* Intervals keep in step with the start, however late one is read. */
static u64 next_interval_ns(const struct counter *counter)
{
	u64 interval_ns = counter->config->interval_ns;

	if (!interval_ns)
		return U64_MAX;
	return counter->read_ns + interval_ns -
	       (counter->read_ns - counter->start_ns) % interval_ns;
}

static int count(struct counter *counter, struct error *err)
{
	struct run *run = counter->config->run;
	int ret;

	counter->start_ns = counter->read_ns = clock_ns(CLOCK_MONOTONIC);
	ret = run_start(run, err);
	while (!ret && run_wait(run, MIN(next_interval_ns(counter),
					 clock_ns(CLOCK_MONOTONIC) + CPU_CHECK_NS))) {
		follow_cpus(counter);
		if (clock_ns(CLOCK_MONOTONIC) >= next_interval_ns(counter))
			ret = hand_over(counter, err);
	}
	return ret ?: hand_over(counter, err);
}

int counter_run(const struct counter_config *config, struct error *err)
{
	struct counter counter = { .config = config };
	int ret = open_source(&counter, err) ?: count(&counter, err);

	if (counter.source)
		counter.source->ops->close(counter.source);
	hotplug_close(counter.hotplug);
	vec_free(&counter.before);
	vec_free(&counter.growth);
	vec_free(&counter.scope.tids);
	return ret;
}
