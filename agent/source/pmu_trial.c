// SPDX-License-Identifier: GPL-2.0
#include "base/units.h"
#include "source/cpus.h"
#include "source/event_probe.h"
#include "source/pmu_trial.h"

#define CROWD_SPIN_NS (20 * NS_PER_MS)

static const struct regimen {
	u64 period;
	u64 enough_samples;
	u64 spin_ns;
	int max_spins; /* on one CPU */
	u64 max_ns; /* on all together */
} regimens[] = {
	[TRIAL_QUICK] = { PROBE_PERIOD, 1, 2 * NS_PER_MS, 50, NS_PER_S },
	[TRIAL_THOROUGH] = { 2 * PROBE_PERIOD, 2 * SYMPTOM_MIN_DUE, 20 * NS_PER_MS, 10, U64_MAX },
	[TRIAL_COUNTING] = { 0, 0, 5 * NS_PER_MS, 20, U64_MAX },
};

/* What the probe has seen of one event on its CPU, less what it had seen @before. */
static struct observation observe(const struct probe *probe, u32 event, struct observation before)
{
	struct observation now = { .taken = probe->samples[event], .must_count = true };

	vec_for_each(total, &probe->totals) {
		if (total->event != event ||
		    (total->cpu != probe->cpu && total->cpu != FIELDPROF_ANY_CPU))
			continue;
		now.count += total->count;
		now.enabled_ns += total->enabled_ns;
		now.running_ns += total->running_ns;
		now.taken += total->lost;
	}
	now.count -= before.count;
	now.enabled_ns -= before.enabled_ns;
	now.running_ns -= before.running_ns;
	now.taken -= before.taken;
	return now;
}

static bool has_passed(const struct regimen *regimen, const struct observation *seen)
{
	return seen->count && seen->taken >= regimen->enough_samples && !symptom_of(seen);
}

/* Context: on @cpu. */
static int try_cpu(struct probe *probe, const struct regimen *regimen, u32 event, int cpu,
		   struct trial *trial, struct error *err)
{
	struct observation start, seen = {};
	enum symptom symptom;

	probe->cpu = cpu;
	if (probe_spin(probe, 0, err))
		return err->code;
	start = observe(probe, event, seen);
	for (int spins = 0; spins < regimen->max_spins && !has_passed(regimen, &seen); spins++) {
		if (probe_spin(probe, regimen->spin_ns, err))
			return err->code;
		seen = observe(probe, event, start);
		seen.due = regimen->period ? seen.count / regimen->period : 0;
		/* One sample cannot tell how many are missing. */
		if (seen.taken && regimen->enough_samples < SYMPTOM_MIN_DUE)
			seen.due = 0;
	}

	symptom = symptom_of(&seen);
	if (symptom == SYMPTOM_SHORT) {
		trial->due += seen.due;
		trial->taken += seen.taken;
	}
	if (symptom || (regimen->period ? seen.taken : seen.count))
		cpuset_add(&trial->cpus[symptom], cpu);
	else
		cpuset_add(&trial->untried, cpu);
	return 0;
}

const struct event *trial_event_on(const event_vec *events, int cpu)
{
	vec_for_each(event, events)
		if (cpuset_has(&event->cpus, cpu))
			return event;
	return NULL;
}

static int try_each(const struct trial_request *request, const struct cpuset *cpus,
		    struct probe *probe, struct trial *trial, struct error *err)
{
	const struct regimen *regimen = &regimens[request->kind];
	struct home home = cpus_leave();
	u64 start_ns = clock_ns(CLOCK_MONOTONIC);
	int ret = 0;

	for_each_cpu(cpu, cpus) {
		const struct event *event = trial_event_on(&probe->events, cpu);

		if (!event)
			cpuset_add(&trial->cpus[SYMPTOM_NO_PMU], cpu);
		else if (ret || clock_ns(CLOCK_MONOTONIC) - start_ns > regimen->max_ns ||
			 !cpuset_has(&home.allowed, cpu) || !cpus_visit(cpu))
			cpuset_add(&trial->untried, cpu);
		else
			ret = try_cpu(probe, regimen, event - probe->events.at, cpu, trial, err);
	}
	cpus_return(request->machine, &home);
	return ret;
}

int trial_run(const struct trial_request *request, struct trial *trial, struct error *err)
{
	struct cpuset cpus = cpus_online(request->machine);
	struct probe probe = {};
	event_vec events = {};
	int ret = 0;

	*trial = (struct trial){};
	cpuset_intersect(&cpus, &request->cpus);
	vec_for_each(event, request->events)
		if (cpuset_overlap(&event->cpus, &cpus))
			vec_push(&events, *event);
	if (events.len)
		ret = probe_open(&probe, request->source, &events,
				 request->whole_cpus ? &cpus : NULL, regimens[request->kind].period,
				 err);
	ret = ret ?: try_each(request, &cpus, &probe, trial, err);
	probe_close(&probe);
	vec_free(&events);
	return ret;
}

enum symptom trial_worst(const struct trial *trial)
{
	enum symptom symptom = NR_SYMPTOMS - 1;

	while (symptom && !cpuset_count(&trial->cpus[symptom]))
		symptom--;
	return symptom;
}

/* A thread's counters come after those of whole CPUs, so they get just what the others leave. */
int trial_free_counters(const struct machine *machine, const struct source_ops *source,
			const event_vec *events, int cpu, struct error *err)
{
	struct home home = cpus_leave();
	double counters = 0.5;
	struct probe probe;
	int ret;

	if (!cpus_visit(cpu))
		return error_errno(err, "cannot run on CPU %d", cpu);
	ret = probe_open(&probe, source, events, NULL, 0, err) ?:
		      probe_spin(&probe, CROWD_SPIN_NS, err);
	vec_for_each(total, &probe.totals)
		if (total->enabled_ns)
			counters += (double)total->running_ns / (double)total->enabled_ns;
	probe_close(&probe);
	cpus_return(machine, &home);
	return ret ?: (int)counters;
}
