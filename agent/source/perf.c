// SPDX-License-Identifier: GPL-2.0
/* The source for kernels without the module. Each event has a ring on each CPU, for exact losses. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "source/perf_set.h"
#include "source/source.h"

#define RING_BYTES (256 << 10)
#define MIN_RING_BYTES (64 << 10)
#define BATCH_SAMPLES 256
/* PERF_FORMAT_LOST, which Linux has from 6.0 and older toolchains do not name. */
#define FORMAT_LOST (1 << 4)
#define INITIAL_PID_NS_INODE 0xeffffffcU

struct perf_sample {
	struct perf_event_header header;
	u64 ip;
	u32 pid;
	u32 tid;
	u64 time_ns;
	u64 period; /* if it was asked for */
};

struct perf_lost {
	struct perf_event_header header;
	u64 id;
	u64 lost;
};

struct perf_reading {
	u64 count;
	u64 enabled_ns;
	u64 running_ns;
	u64 lost;
};

struct meter {
	struct perf_set set;
	struct fieldprof_total
		*past; /* by lane: sums from records, and of descriptors now closed */
};

struct perf {
	struct source source;
	struct source_config config;
	VEC(struct meter) meters;
	bool pid_0_is_idle; /* and not a task outside our PID namespace */
};

static struct perf *to_perf(struct source *source)
{
	return container_of(source, struct perf, source);
}

static void fill_attr(struct perf_event_attr *attr, const struct event *event)
{
	*attr = (struct perf_event_attr){
		.type = event->type,
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = event->exclude_user,
		.exclude_kernel = event->exclude_kernel,
		.exclude_hv = event->exclude_user || event->exclude_kernel,
	};
	if (!event->period)
		return;

	attr->sample_period = event->period;
	attr->sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	/* Asked for its period, a software event would take a sample every time. */
	if (event_trigger(event) == FIELDPROF_TRIGGER_PMU)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->read_format |= FORMAT_LOST;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

static int open_meter(struct perf *perf, struct meter *meter, const struct event *event,
		      struct error *err)
{
	const struct scope *scope = perf->config.scope;
	struct perf_set *set = &meter->set;
	const struct cpuset *lanes;
	struct cpuset cpus;
	int ret;

	fill_attr(&set->attr, event);
	set->epoll_fd = perf->config.epoll_fd;
	if (event->period)
		set->ring_bytes = perf->config.events->len > 1 ? MIN_RING_BYTES : RING_BYTES;

	lanes = &cpus;
	if (!source_event_cpus(scope, event, &cpus)) {
		perf_set_copy_tids(set, &scope->tids);
		set->attr.inherit = scope->inherit;
		set->attr.disabled = set->attr.enable_on_exec = scope->on_exec;
		/* Only a ring needs an inherited event to be tied to a CPU. */
		if (!event->period)
			lanes = NULL;
	}

	ret = perf_set_open(set, lanes, err);
	if (ret == -EINVAL && set->attr.read_format & FORMAT_LOST) {
		set->attr.read_format &= ~FORMAT_LOST;
		ret = perf_set_open(set, lanes, err);
	}
	meter->past = mem_zalloc(set->lanes.len, sizeof(*meter->past));
	return ret ? source_explain(event, err) : 0;
}

static void perf_close(struct source *source)
{
	struct perf *perf = to_perf(source);

	vec_for_each(meter, &perf->meters) {
		perf_set_free(&meter->set);
		free(meter->past);
	}
	vec_free(&perf->meters);
	free(perf);
}

static struct source *perf_source_open(const struct source_config *config, struct error *err)
{
	struct perf *perf = mem_new(struct perf);
	struct stat ns;
	int ret = source_check_events(config->events, err);

	perf->source.ops = &perf_source;
	perf->config = *config;
	perf->pid_0_is_idle = stat("/proc/self/ns/pid", &ns) || ns.st_ino == INITIAL_PID_NS_INODE;
	for (size_t i = 0; !ret && i < config->events->len; i++) {
		vec_push(&perf->meters, (struct meter){});
		ret = open_meter(perf, vec_last(&perf->meters), &config->events->at[i], err);
	}
	if (!ret)
		return &perf->source;
	perf_close(&perf->source);
	return NULL;
}

static struct fieldprof_sample convert(const struct perf *perf, const struct meter *meter,
				       const struct perf_sample *in)
{
	const struct perf_event_attr *attr = &meter->set.attr;
	struct fieldprof_sample out = {
		.size = sizeof(out),
		.event = meter - perf->meters.at,
		.context = FIELDPROF_CONTEXT_KERNEL,
		.period = attr->sample_type & PERF_SAMPLE_PERIOD ? in->period : attr->sample_period,
		/* A task that has all but ended has the ID -1. */
		.pid = in->pid == U32_MAX ? 0 : in->pid,
		.tid = in->tid == U32_MAX ? 0 : in->tid,
		.time_ns = in->time_ns,
		.ip = in->ip,
	};

	if ((in->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER)
		out.context = FIELDPROF_CONTEXT_USER;
	else if (!in->pid && perf->pid_0_is_idle)
		out.context = FIELDPROF_CONTEXT_IDLE;
	return out;
}

static struct fieldprof_total *past_of(const struct meter *meter, const struct perf_lane *lane)
{
	return &meter->past[lane - meter->set.lanes.at];
}

static void drain_lane(struct perf *perf, struct meter *meter, struct perf_lane *lane)
{
	struct fieldprof_sample batch[BATCH_SAMPLES];
	const struct perf_event_header *record;
	size_t count = 0;

	perf_ring_refresh(&lane->ring);
	while ((record = perf_ring_peek(&lane->ring))) {
		if (record->type == PERF_RECORD_SAMPLE)
			batch[count++] = convert(perf, meter, (const void *)record);
		else if (record->type == PERF_RECORD_THROTTLE)
			past_of(meter, lane)->throttled++;
		/* This record comes only with the next sample, so a reading is the better count. */
		else if (record->type == PERF_RECORD_LOST &&
			 !(meter->set.attr.read_format & FORMAT_LOST))
			past_of(meter, lane)->lost += ((const struct perf_lost *)record)->lost;
		perf_ring_consume(&lane->ring, record);

		if (count == BATCH_SAMPLES || (count && !perf_ring_peek(&lane->ring))) {
			perf->config.take_samples(perf->config.context, lane->cpu, batch,
						  count * sizeof(*batch));
			count = 0;
		}
	}
	perf_ring_release(&lane->ring);
}

static int perf_drain(struct source *source, struct error *err)
{
	struct perf *perf = to_perf(source);

	vec_for_each(meter, &perf->meters)
		vec_for_each(lane, &meter->set.lanes)
			drain_lane(perf, meter, lane);
	return 0;
}

static struct fieldprof_total read_lane(const struct meter *meter, const struct perf_lane *lane)
{
	struct fieldprof_total total = *past_of(meter, lane);

	vec_for_each(fd, &lane->fds) {
		struct perf_reading reading = {};

		if (*fd < 0 || read(*fd, &reading, sizeof(reading)) < 0)
			continue;
		total.count += reading.count;
		total.enabled_ns += reading.enabled_ns;
		total.running_ns += reading.running_ns;
		total.lost += reading.lost;
	}
	return total;
}

static void read_meter(const struct meter *meter, u32 event, total_vec *totals)
{
	struct fieldprof_total threads = { .event = event, .cpu = FIELDPROF_ANY_CPU };

	vec_for_each(lane, &meter->set.lanes) {
		struct fieldprof_total total = read_lane(meter, lane);

		total.event = event;
		total.cpu = lane->cpu;
		if (meter->set.tids.len) {
			/* Each lane is enabled while a thread runs anywhere, and runs for its part. */
			threads.count += total.count;
			threads.running_ns += total.running_ns;
			threads.enabled_ns = MAX(threads.enabled_ns, total.enabled_ns);
			total.count = total.enabled_ns = total.running_ns = 0;
			if (!total.lost && !total.throttled)
				continue;
		}
		vec_push(totals, total);
	}
	threads.enabled_ns = MAX(threads.enabled_ns, threads.running_ns);
	if (meter->set.tids.len)
		vec_push(totals, threads);
}

static int perf_flush(struct source *source, total_vec *totals, u64 *time_ns, struct error *err)
{
	struct perf *perf = to_perf(source);

	*time_ns = clock_ns(CLOCK_MONOTONIC);
	perf_drain(source, err);
	totals->len = 0;
	vec_for_each(meter, &perf->meters)
		read_meter(meter, meter - perf->meters.at, totals);
	/* Reading has waited for any handler that took its time before ours. */
	return perf_drain(source, err);
}

static bool perf_set_period(struct source *source, u32 event, u32 period)
{
	struct perf_set *set = &to_perf(source)->meters.at[event].set;
	struct error err;
	u64 value = period;

	if (!(set->attr.sample_type & PERF_SAMPLE_PERIOD)) {
		/* The ioctl misses inherited counters, and these samples would not show it. */
		if (set->attr.inherit)
			return false;
		perf_drain(source, &err);
	}
	set->attr.sample_period = period;
	return perf_set_ioctl(set, PERF_EVENT_IOC_PERIOD, &value);
}

static void perf_renew_cpu(struct source *source, int cpu)
{
	struct perf *perf = to_perf(source);
	struct error err;

	vec_for_each(meter, &perf->meters) {
		vec_for_each(lane, &meter->set.lanes) {
			if (lane->cpu != cpu || meter->set.tids.len)
				continue;
			drain_lane(perf, meter, lane);
			*past_of(meter, lane) = read_lane(meter, lane);
			perf_set_reopen(&meter->set, lane, &err);
		}
	}
}

static int perf_stop(struct source *source, struct error *err)
{
	vec_for_each(meter, &to_perf(source)->meters)
		perf_set_ioctl(&meter->set, PERF_EVENT_IOC_DISABLE, NULL);
	return 0;
}

const struct source_ops perf_source = {
	.name = "perf",
	.open = perf_source_open,
	.close = perf_close,
	.drain = perf_drain,
	.flush = perf_flush,
	.set_period = perf_set_period,
	.renew_cpu = perf_renew_cpu,
	.stop = perf_stop,
};
