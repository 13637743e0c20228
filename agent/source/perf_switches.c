// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "source/perf_samples.h"
#include "source/perf_switch_reader.h"
#include "source/perf_switches.h"
#include "source/perf_waiter.h"
#include "source/permission_advice.h"

#define SWITCH_RING_BYTES (1 << 20) /* 16,000 switches */
#define STACK_RING_BYTES (16 << 20) /* 1,000 stacks */
#define MEMORY_SHARE 32 /* the rings of each kind take at most this part of the RAM */

struct switch_lane {
	struct perf_switch_reader reader;
	struct perf_origin sampled;
	u64 lost_before; /* by the descriptors that it had before */
};

struct perf_switches {
	struct perf_set switches;
	struct perf_set stacks; /* may have fewer lanes, or none */
	struct perf_tracepoints tracepoints;
	VEC(struct switch_lane) lanes;
	struct perf_waiter_symbols symbols; /* until the next flush */
	u64 stopped_ns;
};

static int open_set(struct perf_set *set, const struct source_config *config, size_t ring_bytes,
		    const struct cpuset *cpus, bool whole_cpus, struct error *err)
{
	const struct scope *scope = config->scope;
	u64 memory_bytes = (u64)sysconf(_SC_PHYS_PAGES) * getpagesize();

	set->ring_bytes = ring_bytes;
	while (set->ring_bytes > memory_bytes / MEMORY_SHARE / MAX(cpuset_count(cpus), 1) &&
	       set->ring_bytes > (size_t)getpagesize())
		set->ring_bytes /= 2;
	set->epoll_fd = config->epoll_fd;
	set->attr.type = PERF_TYPE_SOFTWARE;
	set->attr.sample_type |= PERF_SWITCH_SAMPLE_TYPE;
	set->attr.use_clockid = 1;
	set->attr.clockid = CLOCK_MONOTONIC;
	set->attr.disabled = 1;
	if (!whole_cpus && !set->tids.len) {
		perf_set_copy_tids(set, &scope->tids);
		set->attr.inherit = scope->inherit;
		set->attr.enable_on_exec = scope->on_exec;
	}
	return perf_set_open(set, cpus, err);
}

/* On all CPUs, as a thread that has left one of the scope's may wake on any other. */
static int open_switches(struct perf_set *set, const struct source_config *config, bool whole_cpus,
			 struct error *err)
{
	int ret;

	set->attr = (struct perf_event_attr){
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = FORMAT_LOST,
		.context_switch = 1,
		.sample_id_all = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		/* A thread's own events begin at its exec and end at its exit, with no switch. */
		.comm = !whole_cpus,
		.task = !whole_cpus,
	};
	ret = open_set(set, config, SWITCH_RING_BYTES, config->all_cpus, whole_cpus, err);
	if (ret == -EINVAL) {
		set->attr.read_format = 0;
		ret = open_set(set, config, SWITCH_RING_BYTES, config->all_cpus, whole_cpus, err);
	}
	if (!ret)
		return 0;
	if (!source_advise(err))
		error_advise(err, "perf tells of them from Linux 4.3 on. Use a newer kernel, or "
				  "leave out --off-cpu and -T.");
	return error_prefix(err, "cannot follow context switches");
}

/* Only for the threads that are followed, as a copy of the stack is most of a switch's cost. */
static int open_stacks(struct perf_set *set, const struct source_config *config, struct error *err)
{
	bool whole_cpus = !config->scope->tids.len;
	int ret;

	set->attr = (struct perf_event_attr){
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP,
	};
	if (!perf_stacks_ask(&set->attr))
		return 0;
	ret = open_set(set, config, STACK_RING_BYTES,
		       whole_cpus ? &config->scope->cpus : config->all_cpus, whole_cpus, err);
	if (ret == -EACCES || ret == -EPERM) {
		warn(config->notes,
		     "waits have their times but no stacks, as a switch happens in the kernel. Run as "
		     "root or with CAP_PERFMON, or set kernel.perf_event_paranoid to 1");
		return 0;
	}
	if (!ret)
		return 0;
	source_advise(err);
	return error_prefix(err, "cannot take stacks at context switches");
}

static bool kernel_is_before(const char *version)
{
	char *release = file_kernel_text("/proc/sys/kernel/osrelease");
	bool is_before = release && strverscmp(release, version) < 0;

	free(release);
	return is_before;
}

/* Returns whether wake-ups will be known. */
static bool open_tracepoints(struct perf_switches *switches)
{
	bool has_wakes = false;

	if (!perf_tracepoints_find(&switches->tracepoints, ""))
		return false;
	if (kernel_is_before("4.20"))
		switches->tracepoints.formats[TRACEPOINT_SWITCH].id = 0;
	vec_for_each(lane, &switches->switches.lanes)
		has_wakes |= perf_tracepoints_open(&switches->tracepoints, &switches->switches.attr,
						   lane);
	return has_wakes;
}

static struct perf_lane *stack_lane_of(const struct perf_switches *switches, int cpu)
{
	vec_for_each(lane, &switches->stacks.lanes)
		if (lane->cpu == cpu)
			return lane;
	return NULL;
}

static void start(struct perf_switches *switches)
{
	u64 now_ns;

	if (!switches->stacks.attr.enable_on_exec)
		perf_set_ioctl(&switches->stacks, PERF_EVENT_IOC_ENABLE, NULL);
	now_ns = clock_ns(CLOCK_MONOTONIC);
	if (!switches->switches.attr.enable_on_exec)
		perf_set_ioctl(&switches->switches, PERF_EVENT_IOC_ENABLE, NULL);
	vec_for_each(lane, &switches->lanes)
		perf_switch_reader_start(&lane->reader, now_ns);
}

struct perf_switches *perf_switches_open(const struct source_config *config,
					 struct perf_naming *naming, struct source *source,
					 struct error *err)
{
	struct perf_switches *switches = mem_new(struct perf_switches);
	bool whole_cpus = perf_naming_can_filter(naming);

	if (open_switches(&switches->switches, config, whole_cpus, err) ||
	    (config->switches == SWITCHES_WITH_STACKS &&
	     open_stacks(&switches->stacks, config, err))) {
		perf_switches_close(switches);
		return NULL;
	}
	if (kernel_is_before("4.17"))
		warn(config->notes, "before Linux 4.17, perf does not tell a preemption from a "
				    "sleep, so both count as blocked");
	source->tells_outsiders = whole_cpus && perf_pid_0_is_idle();
	/* Tracepoints give a thread's ID in the initial PID namespace. */
	source->tells_wakers = source->tells_outsiders && open_tracepoints(switches);
	source->tells_delays = source->tells_wakers;
	vec_for_each(lane, &switches->switches.lanes) {
		struct perf_lane *stacks = stack_lane_of(switches, lane->cpu);
		struct perf_switch_reader reader = {
			.config = config,
			.naming = naming,
			.cpu = lane->cpu,
			.switches = &lane->ring,
			.stacks = stacks ? &stacks->ring : NULL,
			.tracepoints = &switches->tracepoints,
			.sees_all = whole_cpus,
			.tells_outsiders = source->tells_outsiders,
		};

		vec_push(&switches->lanes, (struct switch_lane){ .reader = reader });
	}
	switches->stopped_ns = U64_MAX;
	start(switches);
	return switches;
}

void perf_switches_close(struct perf_switches *switches)
{
	if (!switches)
		return;
	perf_set_free(&switches->switches);
	perf_set_free(&switches->stacks);
	perf_waiter_symbols_free(&switches->symbols);
	vec_free(&switches->lanes);
	free(switches);
}

static struct switch_lane *lane_of(const struct perf_switches *switches, int cpu)
{
	vec_for_each(lane, &switches->lanes)
		if (lane->reader.cpu == cpu)
			return lane;
	return NULL;
}

void perf_switches_drain(struct perf_switches *switches, u64 until_ns)
{
	vec_for_each(lane, &switches->lanes)
		perf_switch_reader_drain(&lane->reader, MIN(until_ns, switches->stopped_ns));
}

void perf_switches_note_sample(struct perf_switches *switches, int cpu,
			       const struct perf_origin *origin)
{
	struct switch_lane *lane = lane_of(switches, cpu);

	if (lane && lane->sampled.time_ns <= lane->reader.running.time_ns)
		lane->sampled = *origin;
}

/* From Linux 6.0 a reading has the losses that the ring has had no room to report. */
static u64 read_losses(const struct perf_switches *switches, const struct switch_lane *lane)
{
	const struct perf_lane *events = &switches->switches.lanes.at[lane - switches->lanes.at];
	u64 halves = 0;

	vec_for_each(fd, &events->fds) {
		bool is_wake = lane->reader.sees_all && fd != events->fds.at;
		struct {
			u64 count, lost;
		} reading;

		if (*fd >= 0 && read(*fd, &reading, sizeof(reading)) == sizeof(reading))
			halves += reading.lost << is_wake;
	}
	return MAX(lane->lost_before + (halves + 1) / 2, (lane->reader.lost + 1) / 2);
}

void perf_switches_flush(struct perf_switches *switches, u64 time_ns, total_vec *totals)
{
	perf_waiter_symbols_free(&switches->symbols);
	time_ns = MIN(time_ns, switches->stopped_ns);
	vec_for_each(lane, &switches->lanes) {
		struct perf_switch_reader *reader = &lane->reader;

		/* A reading waits for a switch that is under way. */
		vec_push(totals, (struct fieldprof_total){ reader->config->events->len, reader->cpu,
							   .lost = read_losses(switches, lane) });
		perf_switch_reader_drain(reader, time_ns);
		perf_switch_reader_flush(reader, time_ns, &lane->sampled);
	}
}

/* /proc has one state for a thread that runs and one that waits to. */
static bool may_be_running(struct perf_switch_reader *reader, u32 tid)
{
	return reader->is_occupied ? reader->running.tid == tid : reader->is_fresh;
}

static void find_thread(struct perf_switches *switches, u32 tid)
{
	struct perf_switch_record record;
	const struct fieldprof_stack *stack = NULL;
	struct perf_switch_reader *reader;
	struct perf_waiter waiter;

	if (!perf_waiter_find(&waiter, tid))
		return;
	reader = &(lane_of(switches, waiter.cpu) ?: switches->lanes.at)->reader;
	perf_switch_reader_drain(reader, waiter.origin.time_ns);
	if (waiter.state == FIELDPROF_THREAD_RUNNABLE &&
	    (reader->cpu != waiter.cpu || may_be_running(reader, tid)))
		return;
	perf_naming_follow(reader->naming);
	perf_switch_reader_begin(reader, &record, FIELDPROF_SWITCH_FOUND, &waiter.origin);
	record.change.state = waiter.state;
	if (reader->config->switches == SWITCHES_WITH_STACKS)
		stack = perf_waiter_add_stacks(&waiter, &switches->symbols, &record.sample);
	perf_switch_reader_send(reader, &record, &waiter.origin, stack);
}

void perf_switches_find_threads(struct perf_switches *switches, const u32_vec *tids)
{
	if (!switches->lanes.len)
		return;
	vec_for_each(tid, tids)
		find_thread(switches, *tid);
}

void perf_switches_renew_cpu(struct perf_switches *switches, int cpu)
{
	struct switch_lane *lane = lane_of(switches, cpu);
	struct perf_lane *events, *stacks = stack_lane_of(switches, cpu);
	struct error err;

	if (!lane || !lane->reader.sees_all)
		return;
	perf_switch_reader_drain(&lane->reader, U64_MAX);
	lane->lost_before = read_losses(switches, lane);
	if (stacks && !switches->stacks.tids.len) {
		perf_set_reopen(&switches->stacks, stacks, &err);
		perf_lane_ioctl(stacks, PERF_EVENT_IOC_ENABLE, NULL);
	}
	events = &switches->switches.lanes.at[lane - switches->lanes.at];
	perf_set_reopen(&switches->switches, events, &err);
	perf_tracepoints_open(&switches->tracepoints, &switches->switches.attr, events);
	perf_switch_reader_start(&lane->reader, clock_ns(CLOCK_MONOTONIC));
	perf_lane_ioctl(events, PERF_EVENT_IOC_ENABLE, NULL);
}

void perf_switches_stop(struct perf_switches *switches)
{
	switches->stopped_ns = MIN(switches->stopped_ns, clock_ns(CLOCK_MONOTONIC));
	perf_set_ioctl(&switches->switches, PERF_EVENT_IOC_DISABLE, NULL);
	perf_set_ioctl(&switches->stacks, PERF_EVENT_IOC_DISABLE, NULL);
}
