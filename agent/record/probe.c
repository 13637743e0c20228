// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "record/probe.h"

#define SPIN_NS (5 * NS_PER_MS)
#define MAX_SPINS 20
#define PROBE_PERIOD 500000

struct probe {
	event_vec events;
	struct scope scope;
	struct source *source;
	total_vec totals;
	bool sampled;
};

static void note_samples(void *context, int cpu, const void *records, size_t len)
{
	((struct probe *)context)->sampled = true;
}

static int probe_open(struct probe *probe, const struct source_ops *ops, const event_vec *events,
		      u64 period, struct error *err)
{
	struct source_config config = { &probe->events, &probe->scope, -1,
					note_samples,	probe,	       false };

	*probe = (struct probe){};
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

static void probe_close(struct probe *probe)
{
	if (probe->source)
		probe->source->ops->close(probe->source);
	vec_free(&probe->events);
	vec_free(&probe->scope.tids);
	vec_free(&probe->totals);
}

/* Spins mostly in user code, so that events for that alone count too. */
static int spin_and_read(struct probe *probe, struct error *err)
{
	u64 end_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) + SPIN_NS, time_ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns)
		for (volatile int i = 0; i < 20000; i++)
			;
	return probe->source->ops->flush(probe->source, &probe->totals, &time_ns, err);
}

int probe_sampling(const struct source_ops *ops, const event_vec *events, struct error *err)
{
	struct probe probe;
	int ret = probe_open(&probe, ops, events, PROBE_PERIOD, err);
	bool counted = false;

	for (int spins = 0; !ret && !probe.sampled && spins < MAX_SPINS; spins++)
		ret = spin_and_read(&probe, err);
	vec_for_each(total, &probe.totals)
		counted |= total->count > 0;
	if (!ret && !probe.sampled)
		ret = error_set(err, -EIO, "%s %s", events->at->name,
				counted ? "counts but never interrupts" : "stays at zero");
	probe_close(&probe);
	return ret;
}

bool probe_is_crowded(const struct source_ops *ops, const struct event *event)
{
	struct event copy = *event;
	struct probe probe;
	struct error err;
	bool crowded = false;

	if (!probe_open(&probe, ops, &(event_vec){ &copy, 1, 1 }, 0, &err) &&
	    !spin_and_read(&probe, &err))
		vec_for_each(total, &probe.totals)
			crowded |= total->running_ns < total->enabled_ns / 10 * 9;
	probe_close(&probe);
	return crowded;
}

int probe_rates(const struct source_ops *ops, const event_vec *events, double *per_second,
		struct error *err)
{
	struct probe probe;
	int ret = probe_open(&probe, ops, events, 0, err) ?: spin_and_read(&probe, err);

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
