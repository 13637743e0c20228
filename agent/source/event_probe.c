// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "source/event_probe.h"

#define SPIN_NS (5 * NS_PER_MS)
#define MAX_SPINS 20

static void count_samples(void *context, int cpu, const void *records, size_t len)
{
	const struct fieldprof_sample *sample;
	struct probe *probe = context;

	if (probe->cpu >= 0 && cpu != probe->cpu)
		return;
	while ((sample = source_next_sample(&records, &len)))
		if (sample->event < probe->events.len)
			probe->samples[sample->event]++;
}

int probe_open(struct probe *probe, const struct source_ops *ops, const event_vec *events,
	       const struct cpuset *cpus, u64 period, struct error *err)
{
	struct source_config config = {
		.events = &probe->events,
		.scope = &probe->scope,
		.epoll_fd = -1,
		.take_samples = count_samples,
		.context = probe,
	};

	*probe = (struct probe){ .cpu = -1 };
	if (cpus)
		probe->scope.cpus = *cpus;
	else
		vec_push(&probe->scope.tids, syscall(SYS_gettid));
	vec_for_each(event, events) {
		struct event alone = *event;

		alone.period = period;
		alone.group = 0;
		alone.one_sample = alone.confined = false;
		vec_push(&probe->events, alone);
	}
	probe->source = ops->open(&config, err);
	return probe->source ? 0 : err->code;
}

void probe_close(struct probe *probe)
{
	if (probe->source)
		probe->source->ops->close(probe->source);
	vec_free(&probe->events);
	vec_free(&probe->scope.tids);
	vec_free(&probe->totals);
}

/* Spins mostly in user code, so that events for that alone count too. */
int probe_spin(struct probe *probe, u64 ns, struct error *err)
{
	/* A kernel without POSIX_TIMERS keeps no clock for a thread. */
	clockid_t clock = clock_getres(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){}) ?
				  CLOCK_MONOTONIC :
				  CLOCK_THREAD_CPUTIME_ID;
	u64 end_ns = clock_ns(clock) + ns, time_ns;

	while (clock_ns(clock) < end_ns)
		for (volatile int i = 0; i < 20000; i++)
			;
	return probe->source->ops->flush(probe->source, &probe->totals, &time_ns, err);
}

static bool has_sampled(const struct probe *probe)
{
	array_for_each(samples, probe->samples)
		if (*samples)
			return true;
	return false;
}

int probe_sampling(const struct source_ops *ops, const event_vec *events, struct error *err)
{
	struct probe probe;
	int ret = probe_open(&probe, ops, events, NULL, PROBE_PERIOD, err);

	for (int spins = 0; !ret && !has_sampled(&probe) && spins < MAX_SPINS; spins++)
		ret = probe_spin(&probe, SPIN_NS, err);
	if (!ret && !has_sampled(&probe)) {
		error_describe(err, -EIO, "%s takes no samples", events->at->name);
		ret = error_advise(err, "Run 'fieldprof doctor'.");
	}
	probe_close(&probe);
	return ret;
}

int probe_rates(const struct source_ops *ops, const event_vec *events, double *per_second,
		struct error *err)
{
	struct probe probe;
	int ret = probe_open(&probe, ops, events, NULL, 0, err) ?: probe_spin(&probe, SPIN_NS, err);

	/* A cluster that the thread did not run on borrows the rate of the one that it did. */
	for (size_t i = 0; i < events->len; i++) {
		per_second[i] = 0;
		vec_for_each(total, &probe.totals)
			if (total->running_ns &&
			    !strcmp(events->at[total->event].name, events->at[i].name))
				per_second[i] = MAX(per_second[i], total_per_second(total));
	}
	probe_close(&probe);
	return ret;
}

/* Whether @event has to wait for a counter while this thread runs. */
static bool is_crowded(const struct source_ops *ops, struct event *event)
{
	struct probe probe;
	struct error err;
	bool crowded = false;

	if (!probe_open(&probe, ops, &(event_vec){ event, 1, 1 }, NULL, 0, &err) &&
	    !probe_spin(&probe, SPIN_NS, &err))
		vec_for_each(total, &probe.totals)
			crowded |= total->running_ns < total->enabled_ns / 10 * 9;
	probe_close(&probe);
	return crowded;
}

/* ARMv7's driver gives cycles the cycle counter or nothing, even while others are free. */
void probe_spare_cycle_counter(const struct source_ops *ops, const struct machine *machine,
			       event_vec *events)
{
	vec_for_each(event, events) {
		const struct core *core = catalog_core(machine->catalog, event->core);
		const char *spare =
			json_string_value(catalog_fact(machine->catalog, core, "SpareCycleCode"));
		u64 code;

		if (!spare || !event_is_cycles(event) || !parse_number(spare, &code) ||
		    !is_crowded(ops, event))
			continue;
		vec_for_each(cluster, &machine->clusters)
			if (cluster->pmu == event->pmu)
				event->type = cluster->type;
		event->config[0] = code;
	}
}
