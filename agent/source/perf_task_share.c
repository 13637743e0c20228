// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <unistd.h>

#include "source/perf_task_share.h"

static int open_inherited(struct perf_set *set, const struct scope *scope,
			  const struct cpuset *cpus, struct error *err)
{
	set->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	set->attr.inherit = 1;
	set->attr.disabled = set->attr.enable_on_exec = scope->on_exec;
	perf_set_copy_tids(set, &scope->tids);
	return perf_set_open(set, cpus, err);
}

int perf_share_open(struct perf_share *share, const struct perf_event_attr *attr,
		    const struct event *event, const struct source_config *config,
		    struct error *err)
{
	share->twin.attr = *attr;
	share->clock.attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_DUMMY };
	if (event_trigger(event) != FIELDPROF_TRIGGER_PMU &&
	    open_inherited(&share->twin, config->scope, event->confined ? &event->cpus : NULL, err))
		return err->code;
	return open_inherited(&share->clock, config->scope, config->all_cpus, err);
}

void perf_share_stop(struct perf_share *share)
{
	perf_set_ioctl(&share->twin, PERF_EVENT_IOC_DISABLE, NULL);
	perf_set_ioctl(&share->clock, PERF_EVENT_IOC_DISABLE, NULL);
}

void perf_share_free(struct perf_share *share)
{
	perf_set_free(&share->twin);
	perf_set_free(&share->clock);
	vec_free(&share->cpus);
	vec_free(&share->clock_totals);
	vec_free(&share->twin_totals);
	*share = (struct perf_share){};
}

/* Returns what each lane has gained since *@before, to free. */
static total_vec read_growth(const struct perf_set *set, total_vec *before)
{
	total_vec now = {}, growth = {};

	vec_for_each(lane, &set->lanes) {
		struct fieldprof_total total = { .cpu = lane->cpu };
		struct {
			u64 count, enabled_ns, running_ns;
		} reading;

		vec_for_each(fd, &lane->fds) {
			if (*fd < 0 || read(*fd, &reading, sizeof(reading)) <= 0)
				continue;
			total.count += reading.count;
			total.running_ns += reading.running_ns;
		}
		vec_push(&now, total);
	}
	totals_advance(before, &now, &growth);
	vec_free(&now);
	return growth;
}

static struct fieldprof_total sum_of(const total_vec *totals)
{
	struct fieldprof_total sum = {};

	vec_for_each(total, totals) {
		sum.count += total->count;
		sum.running_ns += total->running_ns;
		sum.lost += total->lost;
	}
	return sum;
}

/* The threads are taken to have been sampled for as much of their time as each CPU was. */
static u64 sampled_time_ns(const total_vec *clock, const total_vec *cpus)
{
	u64 time_ns = 0;

	vec_for_each(own, clock)
		vec_for_each(cpu, cpus)
			if (cpu->cpu == own->cpu && cpu->running_ns >= cpu->enabled_ns)
				time_ns += own->running_ns;
			else if (cpu->cpu == own->cpu)
				time_ns += (u64)((double)own->running_ns * (double)cpu->running_ns /
						 (double)cpu->enabled_ns);
	return time_ns;
}

/* By their part of the samples that were not lost or, if that is more, of the time. */
static u64 guess_losses(const struct fieldprof_total *cpus, u64 sampled, u64 running_ns, u64 period)
{
	double received = (double)cpus->count - (double)cpus->lost * (double)period;
	double of_samples = (double)sampled / MAX(received, 1);
	double of_time = (double)running_ns / (double)MAX(cpus->running_ns, 1);

	return (u64)ceil((double)cpus->lost * MIN(MAX(of_samples, of_time), 1));
}

struct fieldprof_total perf_share_read(struct perf_share *share, const total_vec *cpus, u64 sampled,
				       u64 period)
{
	total_vec twin = read_growth(&share->twin, &share->twin_totals);
	total_vec clock = read_growth(&share->clock, &share->clock_totals);
	struct fieldprof_total *own = &share->own, whole;
	total_vec growth = {};
	u64 kept = sampled - share->sampled, running_ns, count, lost;

	totals_advance(&share->cpus, cpus, &growth);
	running_ns = sampled_time_ns(&clock, &growth);
	whole = sum_of(&growth);
	count = sum_of(&twin).count;
	if (count > kept)
		lost = MIN(whole.lost, (count - kept + period - 1) / period);
	else
		lost = guess_losses(&whole, kept, running_ns, period);
	if (!twin.len)
		count = kept + lost * period;
	share->sampled = sampled;
	own->count += count;
	own->lost += lost;
	own->enabled_ns += sum_of(&clock).running_ns;
	own->running_ns += running_ns;

	vec_free(&growth);
	vec_free(&clock);
	vec_free(&twin);
	return *own;
}
