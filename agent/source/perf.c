// SPDX-License-Identifier: GPL-2.0
/*
 * The source for kernels without the module. Each event has a ring on each CPU, for exact losses.
 */
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "source/permission_advice.h"
#include "source/perf_samples.h"
#include "source/perf_task_share.h"
#include "source/perf_stacks.h"
#include "source/perf_switches.h"
#include "source/perf_waiter.h"

#define RING_BYTES (256 << 10)
#define STACKS_RING_FACTOR 8
#define MIN_RING_BYTES (64 << 10)

/* What read() gives with FORMAT_LOST. The times have the same place in both. */
union perf_reading {
	struct {
		u64 count, enabled_ns, running_ns, lost;
	} alone;
	struct {
		u64 size, enabled_ns, running_ns, count, lost;
		u64 others[2 * (FIELDPROF_MAX_GROUP - 1)];
	} leader;
};

struct lane_sums {
	struct fieldprof_total closed; /* of the descriptors that the lane had before */
	struct perf_samples samples;
	u64 lost; /* as of the last flush */
	u64 skipped; /* of the count, what lost samples and unsampled periods stand for */
};

struct meter {
	const struct event *event;
	const struct meter *taker; /* whose samples carry its counts: itself, or its leader */
	struct perf_set set;
	struct lane_sums *sums; /* by lane */
	bool is_filtered; /* it follows threads, by sampling whole CPUs */
	struct perf_share share; /* then */
};

struct perf {
	struct source source;
	struct source_config config;
	struct perf_naming *naming; /* NULL if samples are only counted */
	struct perf_switches *switches; /* or NULL */
	struct perf_waiter_symbols symbols; /* until the next flush */
	VEC(struct meter) meters;
};

static struct perf *to_perf(struct source *source)
{
	return container_of(source, struct perf, source);
}

static struct lane_sums *sums_of(const struct meter *meter, const struct perf_lane *lane)
{
	return &meter->sums[lane - meter->set.lanes.at];
}

static struct meter *leader_of(const struct perf *perf, const struct meter *meter)
{
	const event_vec *events = perf->config.events;

	return &perf->meters.at[event_leader(events, meter->event) - events->at];
}

static void fill_attr(struct perf_event_attr *attr, const struct event *event, bool timed)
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
		.use_clockid = timed,
		.clockid = timed ? CLOCK_MONOTONIC : 0,
	};
}

/* An inherited counter begins a new period, which a short-lived task never ends. */
static bool wants_filter(const struct perf *perf, const struct meter *meter)
{
	const struct scope *scope = perf->config.scope;

	return scope->tids.len && scope->inherit && meter->event->period &&
	       !meter->event->one_sample && perf->naming;
}

/* With @together it joins its group, or leads it and is left disabled. */
static int open_meter(struct perf *perf, struct meter *meter, bool together, struct error *err)
{
	const struct scope *scope = perf->config.scope;
	const struct meter *leader = leader_of(perf, meter);
	const struct event *event = meter->event;
	struct perf_set *set = &meter->set;
	bool sampled = leader->event->period;
	struct cpuset cpus, *lanes = &cpus;
	int ret;

	/* A group has one clock. */
	fill_attr(&set->attr, event, sampled);
	meter->is_filtered = wants_filter(perf, meter) && perf_naming_can_filter(perf->naming);
	if (meter->is_filtered &&
	    perf_share_open(&meter->share, &set->attr, event, &perf->config, err))
		return source_explain(event, err);
	if (event->period)
		perf_samples_ask(&set->attr, event);
	set->epoll_fd = perf->config.epoll_fd;
	set->leader = together && leader != meter ? &leader->set : NULL;
	if (event->period)
		set->ring_bytes = perf->config.events->len > 1 && !event->one_sample ?
					  MIN_RING_BYTES :
					  RING_BYTES;

	if (event->period && perf->config.stacks) {
		if (!perf_stacks_ask(&set->attr))
			return error_set(err, -EOPNOTSUPP,
					 "call stacks are not supported on this architecture");
		set->ring_bytes *= STACKS_RING_FACTOR;
	} else if (perf->config.lasting_hz) {
		/* A minute of samples. No ring could hold that with their copies of stacks. */
		set->ring_bytes *= 2;
	}

	if (meter->is_filtered) {
		cpus = event->cpus;
		perf->source.counts_by_samples |= !meter->share.twin.lanes.len;
		/* A timer would be throttled on a CPU that has stopped its tick. */
		set->attr.exclude_idle = event_trigger(event) == FIELDPROF_TRIGGER_TIMER;
	} else if (!source_event_cpus(scope, event, &cpus)) {
		perf_set_copy_tids(set, &scope->tids);
		/* Before Linux 6.12, an inherited counter's samples cannot carry a reading. */
		set->attr.inherit = scope->inherit && !event->one_sample;
		set->attr.disabled = scope->on_exec && !set->leader;
		/* Otherwise only a ring needs an inherited event to be tied to a CPU. */
		if (!sampled && !leader->event->confined)
			lanes = NULL;
	}
	set->attr.disabled |= together && leader == meter;
	/* ARM's driver leaves a disabled leader out of its check for room, unless it has this. */
	set->attr.enable_on_exec = set->attr.disabled;

	ret = perf_set_open(set, lanes, err);
	if (ret == -EINVAL && set->attr.read_format & FORMAT_LOST) {
		set->attr.read_format &= ~FORMAT_LOST;
		ret = perf_set_open(set, lanes, err);
	}
	if (ret)
		return source_explain(event, err);

	meter->sums = mem_zalloc(set->lanes.len, sizeof(*meter->sums));
	vec_for_each(lane, &set->lanes) {
		struct perf_samples *samples = &sums_of(meter, lane)->samples;

		perf_samples_init(samples, &perf->config, perf->naming, meter - perf->meters.at,
				  &set->attr);
		samples->is_filtered = meter->is_filtered;
	}
	return 0;
}

static void close_meter(struct meter *meter)
{
	vec_for_each(lane, &meter->set.lanes)
		perf_samples_free(&sums_of(meter, lane)->samples);
	perf_set_free(&meter->set);
	perf_share_free(&meter->share);
	free(meter->sums);
	meter->sums = NULL;
}

static int open_members(struct perf *perf, const struct meter *leader, bool together,
			struct error *err)
{
	vec_for_each(meter, &perf->meters)
		if (leader_of(perf, meter) == leader && open_meter(perf, meter, together, err))
			return err->code;
	return 0;
}

static int refuse_group(const struct perf *perf, const struct meter *leader, struct error *err)
{
	char *names = NULL;

	vec_for_each(meter, &perf->meters)
		if (leader_of(perf, meter) == leader)
			text_append(&names, "%s%s", names ? "," : "", meter->event->name);
	error_describe(err, -ENOSPC,
		       "the group {%s} needs more counters than its PMU has, or spans two PMUs",
		       names);
	free(names);
	return error_advise(err, "Make the group smaller, or leave out the braces.");
}

static int open_group(struct perf *perf, struct meter *leader, struct error *err)
{
	u32 members = source_group(perf->config.events, leader->event);
	bool several = __builtin_popcount(members) > 1;
	int ret = open_members(perf, leader, several, err);

	if (!ret && several && !(leader->set.tids.len && perf->config.scope->on_exec))
		perf_set_ioctl(&leader->set, PERF_EVENT_IOC_ENABLE, NULL);
	if (!several || (ret != -EINVAL && ret != -ENOSPC && ret != -E2BIG))
		return ret;

	/* The kernel says the same of a bad event and a bad group. Only trying tells which. */
	vec_for_each(meter, &perf->meters)
		if (leader_of(perf, meter) == leader)
			close_meter(meter);
	if (open_members(perf, leader, false, err))
		return err->code;
	if (leader->event->weak_group && !leader->event->one_sample)
		return 0;
	return refuse_group(perf, leader, err);
}

static void perf_close(struct source *source)
{
	struct perf *perf = to_perf(source);

	vec_for_each(meter, &perf->meters)
		close_meter(meter);
	vec_free(&perf->meters);
	perf_switches_close(perf->switches);
	perf_waiter_symbols_free(&perf->symbols);
	perf_naming_close(perf->naming);
	free(perf);
}

static struct source *perf_source_open(const struct source_config *config, struct error *err)
{
	struct perf *perf = mem_new(struct perf);
	int ret = source_check_events(config->events, err);

	perf->source.ops = &perf_source;
	perf->config = *config;
	if (!ret && config->all_cpus) {
		perf->naming = perf_naming_open(config, err);
		ret = perf->naming ? 0 : err->code;
	}
	vec_for_each(event, config->events)
		vec_push(&perf->meters, (struct meter){ .event = event });
	vec_for_each(meter, &perf->meters) {
		meter->taker = meter->event->one_sample ? leader_of(perf, meter) : meter;
		if (!ret && leader_of(perf, meter) == meter)
			ret = open_group(perf, meter, err);
	}
	if (!ret && config->switches && perf->naming) {
		perf->switches =
			perf_switches_open(&perf->config, perf->naming, &perf->source, err);
		ret = perf->switches ? 0 : err->code;
	}
	if (!ret)
		return &perf->source;
	perf_close(&perf->source);
	return NULL;
}

static void drain_lane(struct perf *perf, struct meter *meter, struct perf_lane *lane)
{
	struct perf_samples *samples = &sums_of(meter, lane)->samples;

	perf_samples_drain(samples, lane);
	if (perf->switches)
		perf_switches_note_sample(perf->switches, lane->cpu, &samples->last);
}

static void drain_meters(struct perf *perf)
{
	if (perf->naming)
		perf_naming_follow(perf->naming);
	vec_for_each(meter, &perf->meters)
		vec_for_each(lane, &meter->set.lanes)
			drain_lane(perf, meter, lane);
}

static int perf_drain(struct source *source, struct error *err)
{
	struct perf *perf = to_perf(source);

	if (perf->switches)
		perf_switches_drain(perf->switches, U64_MAX);
	drain_meters(perf);
	return 0;
}

static struct fieldprof_total read_lane(const struct meter *meter, const struct perf_lane *lane)
{
	bool leads = meter->set.attr.read_format & PERF_FORMAT_GROUP;
	bool tells_losses = meter->set.attr.read_format & FORMAT_LOST;
	struct fieldprof_total total = sums_of(meter, lane)->closed;

	vec_for_each(fd, &lane->fds) {
		union perf_reading reading;

		if (*fd < 0 || read(*fd, &reading, sizeof(reading)) <= 0)
			continue;
		total.count += leads ? reading.leader.count : reading.alone.count;
		total.enabled_ns += reading.alone.enabled_ns;
		total.running_ns += reading.alone.running_ns;
		if (tells_losses)
			total.lost += leads ? reading.leader.lost : reading.alone.lost;
	}
	return total;
}

/* A sample that is lost is lost to every event whose counts it carried. */
static void add_losses(const struct meter *meter, size_t lane, struct fieldprof_total *total)
{
	const struct meter *taker = meter->taker;

	if (taker != meter)
		total->lost = read_lane(taker, &taker->set.lanes.at[lane]).lost;
	total->lost += taker->sums[lane].samples.lost;
	total->throttled = taker->sums[lane].samples.throttled;
}

static void read_lanes(const struct meter *meter, u32 event, total_vec *lanes)
{
	vec_for_each(lane, &meter->set.lanes) {
		struct fieldprof_total total = read_lane(meter, lane);

		add_losses(meter, lane - meter->set.lanes.at, &total);
		total.event = event;
		total.cpu = lane->cpu;
		vec_push(lanes, total);
	}
}

/* Each lane is enabled while a thread runs anywhere, and runs for its part. */
static struct fieldprof_total sum_of_threads(const total_vec *lanes)
{
	struct fieldprof_total threads = {};

	vec_for_each(total, lanes) {
		threads.count += total->count;
		threads.running_ns += total->running_ns;
		threads.enabled_ns = MAX(threads.enabled_ns, total->enabled_ns);
	}
	threads.enabled_ns = MAX(threads.enabled_ns, threads.running_ns);
	return threads;
}

static struct fieldprof_total share_of_threads(struct meter *meter, const total_vec *lanes)
{
	u64 sampled = 0;

	for (size_t i = 0; i < lanes->len; i++)
		sampled += meter->sums[i].samples.count;
	return perf_share_read(&meter->share, lanes, sampled, meter->set.attr.sample_period);
}

/* Context: all samples from before the reading of @lanes have been drained. */
static void report_unsampled(const struct perf *perf, struct meter *meter, const total_vec *lanes)
{
	u64 period = meter->set.attr.sample_period;

	vec_for_each(total, lanes) {
		struct lane_sums *sums = &meter->sums[total - lanes->at];
		u64 explained, missed;

		sums->skipped += (total->lost - sums->lost) * period;
		sums->lost = total->lost;
		explained = sums->samples.count + sums->skipped;
		missed = (MAX(total->count, explained) - explained) / period;
		sums->skipped += missed * period;
		if (missed)
			perf->config.take_unsampled(perf->config.context, total->cpu, total->event,
						    period, missed);
	}
}

static void add_totals(const struct perf *perf, struct meter *meter, const total_vec *lanes,
		       total_vec *totals)
{
	struct fieldprof_total threads;

	if (!meter->is_filtered && !meter->set.tids.len) {
		vec_for_each(total, lanes)
			vec_push(totals, *total);
		return;
	}
	if (!meter->is_filtered && wants_filter(perf, meter) && perf->config.take_unsampled)
		report_unsampled(perf, meter, lanes);
	vec_for_each(total, lanes) {
		u64 lost = meter->is_filtered ? 0 : total->lost;

		if (lost || total->throttled)
			vec_push(totals,
				 (struct fieldprof_total){ total->event, total->cpu, .lost = lost,
							   .throttled = total->throttled });
	}
	threads = meter->is_filtered ? share_of_threads(meter, lanes) : sum_of_threads(lanes);
	threads.event = meter - perf->meters.at;
	threads.cpu = FIELDPROF_ANY_CPU;
	vec_push(totals, threads);
}

static int perf_flush(struct source *source, total_vec *totals, u64 *time_ns, struct error *err)
{
	struct perf *perf = to_perf(source);
	total_vec lanes[FIELDPROF_MAX_EVENTS] = {};

	perf_waiter_symbols_free(&perf->symbols);
	*time_ns = clock_ns(CLOCK_MONOTONIC);
	drain_meters(perf);
	for (size_t i = 0; i < perf->meters.len; i++)
		read_lanes(&perf->meters.at[i], i, &lanes[i]);
	/* Reading has waited for any handler that took its time before ours. */
	drain_meters(perf);
	totals->len = 0;
	for (size_t i = 0; i < perf->meters.len; i++) {
		add_totals(perf, &perf->meters.at[i], &lanes[i], totals);
		vec_free(&lanes[i]);
	}
	if (perf->switches)
		perf_switches_flush(perf->switches, *time_ns, totals);
	if (perf->naming)
		perf_naming_forget(perf->naming, *time_ns);
	return 0;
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

/* The lane that counts all that runs on @cpu, or NULL. */
static struct perf_lane *whole_cpu_lane(const struct meter *meter, int cpu)
{
	vec_for_each(lane, &meter->set.lanes)
		if (lane->cpu == cpu && !meter->set.tids.len)
			return lane;
	return NULL;
}

static void renew_cpu(struct perf *perf, int cpu)
{
	struct error err;

	/* A leader comes before its members, and starts once all of them have joined it. */
	vec_for_each(meter, &perf->meters) {
		struct perf_lane *lane = whole_cpu_lane(meter, cpu);

		if (!lane)
			continue;
		perf_samples_drain(&sums_of(meter, lane)->samples, lane);
		sums_of(meter, lane)->closed = read_lane(meter, lane);
		perf_set_reopen(&meter->set, lane, &err);
		perf_samples_restart(&sums_of(meter, lane)->samples);
	}
	vec_for_each(meter, &perf->meters) {
		const struct perf_lane *lane = whole_cpu_lane(meter, cpu);

		if (lane && meter->set.attr.disabled)
			perf_lane_ioctl(lane, PERF_EVENT_IOC_ENABLE, NULL);
	}
	if (perf->switches)
		perf_switches_renew_cpu(perf->switches, cpu);
}

static void perf_renew_cpus(struct source *source, const struct cpuset *cpus, u64 since_ns)
{
	struct perf *perf = to_perf(source);

	if (perf->naming)
		perf_naming_renew_cpus(perf->naming, cpus, since_ns);
	for_each_cpu(cpu, cpus)
		renew_cpu(perf, cpu);
}

static int perf_open_file(struct source *source, u32 id, char **path)
{
	return perf_naming_open_file(to_perf(source)->naming, id, path);
}

static int perf_find_threads(struct source *source, const u32_vec *tids, struct error *err)
{
	struct perf *perf = to_perf(source);

	if (perf->switches)
		perf_switches_find_threads(perf->switches, tids);
	return 0;
}

static int perf_describe_thread(struct source *source, u32 tid, enum thread_detail detail,
				struct fieldprof_sample **record)
{
	return perf_waiter_describe(to_perf(source)->naming, &to_perf(source)->symbols, tid, detail,
				    record);
}

static int perf_stop(struct source *source, struct error *err)
{
	struct perf *perf = to_perf(source);

	if (perf->switches)
		perf_switches_stop(perf->switches);
	vec_for_each(meter, &perf->meters) {
		perf_set_ioctl(&meter->set, PERF_EVENT_IOC_DISABLE, NULL);
		perf_share_stop(&meter->share);
	}
	return 0;
}

const struct source_ops perf_source = {
	.name = "perf",
	.open = perf_source_open,
	.close = perf_close,
	.drain = perf_drain,
	.flush = perf_flush,
	.set_period = perf_set_period,
	.open_file = perf_open_file,
	.renew_cpus = perf_renew_cpus,
	.find_threads = perf_find_threads,
	.describe_thread = perf_describe_thread,
	.stop = perf_stop,
};
