// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/mm.h>
#include <linux/pid.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "backend.h"
#include "group.h"
#include "meter.h"
#include "extack.h"

struct counter {
	struct perf_event *event;
	/* Sums of the events that this slot held before. */
	u64 count;
	u64 enabled_ns;
	u64 running_ns;
};

static void counter_add_to(const struct counter *counter, struct fieldprof_total *total)
{
	u64 enabled = 0, running = 0;

	if (counter->event)
		total->count += perf_event_read_value(counter->event, &enabled, &running);
	total->count += counter->count;
	total->enabled_ns += counter->enabled_ns + enabled;
	/* arch/e500.c takes back frozen time by a clock of its own, which may overshoot. */
	total->running_ns += counter->running_ns + max_t(s64, running, 0);
}

static void counter_release(struct counter *counter)
{
	struct fieldprof_total total = {};

	if (!counter->event)
		return;
	perf_event_disable(counter->event);
	counter_add_to(counter, &total);
	perf_event_release_kernel(counter->event);
	*counter = (struct counter){
		.count = total.count,
		.enabled_ns = total.enabled_ns,
		.running_ns = total.running_ns,
	};
}

/* Of the checks that the system call makes and a kernel counter skips, those on the PMU. */
static bool pmu_is_fit(const struct meter *meter, struct perf_event *event)
{
	/* Newer kernels give the clocks another type in the event's own copy. */
	if (is_software_event(event) && meter->attr.type != PERF_TYPE_SOFTWARE)
		return false;
	return !is_sampling_event(event) || !(event->pmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
}

static int counter_create(struct meter *meter, struct counter *counter, int cpu,
			  struct task_struct *task)
{
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&meter->attr, cpu, task,
						 sampler_handler(&meter->sampler), &meter->sampler);
	if (IS_ERR(event))
		return PTR_ERR(event);
	if (!pmu_is_fit(meter, event)) {
		perf_event_release_kernel(event);
		return -EOPNOTSUPP;
	}
	counter->event = event;
	return 0;
}

static int count_cpu(struct meter *meter, int cpu)
{
	int err;

	if (!cpu_online(cpu))
		return 0;
	err = counter_create(meter, &meter->counters[cpu], cpu, NULL);
	/* ENODEV: the CPU is on its way up or down. meter_renew_cpu() follows when it is up. */
	return err == -ENODEV && !cpu_active(cpu) ? 0 : err;
}

static int count_cpus(struct meter *meter)
{
	int cpu, err;

	for_each_cpu(cpu, &meter->cpus) {
		err = count_cpu(meter, cpu);
		if (err)
			return err;
	}
	return 0;
}

static int count_thread(struct meter *meter, struct counter *counter, u32 tid)
{
	struct pid *pid = find_get_pid(tid);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);
	int err;

	put_pid(pid);
	if (!task)
		return -ESRCH;
	err = counter_create(meter, counter, -1, task);
	put_task_struct(task);
	return err;
}

static int count_threads(struct meter *meter, const u32 *tids)
{
	bool any_alive = false;
	unsigned int i;
	int err;

	for (i = 0; i < meter->nr_counters; i++) {
		err = count_thread(meter, &meter->counters[i], tids[i]);
		if (err && err != -ESRCH)
			return err;
		any_alive |= !err;
	}
	return any_alive ? 0 : -ESRCH;
}

static void fill_attr(struct perf_event_attr *attr, const struct event_request *event, u32 flags)
{
	attr->size = sizeof(*attr);
	attr->type = event->type;
	attr->config = event->config[0];
	attr->config1 = event->config[1];
	attr->config2 = event->config[2];
	attr->sample_period = event->period;
	attr->exclude_user = !!(event->flags & FIELDPROF_EVENT_EXCLUDE_USER);
	attr->exclude_kernel = !!(event->flags & FIELDPROF_EVENT_EXCLUDE_KERNEL);
	attr->exclude_hv = attr->exclude_user || attr->exclude_kernel;
	if (event->flags & FIELDPROF_EVENT_GROUPED) {
		attr->pinned = 1;
		attr->disabled = 1;
	}
	if (!event->per_cpu) {
		attr->inherit = !!(flags & FIELDPROF_CAPTURE_INHERIT);
		attr->enable_on_exec = !!(flags & FIELDPROF_CAPTURE_ON_EXEC);
		attr->disabled = attr->enable_on_exec;
	}
}

static int explain(int err, struct netlink_ext_ack *ack)
{
	switch (err) {
	case 0:
		return 0;
	case -ESRCH:
		return refuse(ack, err, "none of the threads is alive");
	case -ENOENT:
		return refuse(ack, err, "no PMU driver in this kernel knows the event");
	case -EBUSY:
		return refuse(ack, err, "another user has reserved the PMU");
	case -ENOSPC:
		return refuse(ack, err, "the PMU has too few free counters for the whole group");
	case -ENOMEM:
		return refuse(ack, err, "out of memory");
	default:
		return refuse(ack, err, "the PMU cannot count or sample the event in this way");
	}
}

int meter_start(struct meter *meters, const struct capture_request *request, unsigned int index,
		const struct meter_context *context, struct netlink_ext_ack *ack)
{
	const struct event_request *event = &request->events[index];
	unsigned int nr_counters = event->per_cpu ? nr_cpu_ids : request->nr_tids;
	struct meter *meter = &meters[index];
	int err;

	fill_attr(&meter->attr, event, request->flags);
	meter->taker = &meters[event->taker];
	meter->per_cpu = event->per_cpu;
	cpumask_copy(&meter->cpus, &event->cpus);
	meter->sampler = (struct sampler){
		.pid_ns = context->pid_ns,
		.files = context->files,
		.walker = context->walker,
		.period = event->period,
		.trigger = fieldprof_trigger(event->type, event->config[0]),
		.event_index = index,
		.times = request->flags & FIELDPROF_CAPTURE_TIMES,
		.jitter = event->flags & FIELDPROF_EVENT_JITTER,
	};

	if (event->group) {
		meter->sampler.group = group_alloc(event->group);
		if (!meter->sampler.group)
			return explain(-ENOMEM, ack);
	}
	meter->counters = kvcalloc(nr_counters, sizeof(*meter->counters), GFP_KERNEL);
	if (!meter->counters || sampler_init(&meter->sampler, context->rings))
		return explain(-ENOMEM, ack);
	meter->nr_counters = nr_counters;

	if (fieldprof_is_core_event(event->type)) {
		err = backend_get(&meter->attr, ack);
		if (err)
			return err;
		meter->has_backend = true;
	}
	return explain(meter->per_cpu ? count_cpus(meter) : count_threads(meter, request->tids),
		       ack);
}

static int start_group_on(struct group *group, const struct meter *meters, int cpu)
{
	struct perf_event *counters[FIELDPROF_MAX_GROUP];
	unsigned long members = group->events;
	unsigned int i, size = 0;

	for_each_set_bit(i, &members, FIELDPROF_MAX_EVENTS) {
		counters[size] = meters[i].counters[cpu].event;
		if (!counters[size++])
			return 0;
	}
	return group_start(group, cpu, counters);
}

int meter_start_group(struct meter *meters, unsigned int index, const struct cpumask *cpus,
		      struct netlink_ext_ack *ack)
{
	struct group *group = meters[index].sampler.group;
	int cpu, err;

	if (!group)
		return 0;
	for_each_cpu(cpu, cpus) {
		err = start_group_on(group, meters, cpu);
		if (err)
			return explain(err, ack);
	}
	return 0;
}

void meter_stop(struct meter *meter)
{
	unsigned int i;

	if (meter->sampler.group)
		group_stop(meter->sampler.group, &meter->cpus);
	for (i = 0; i < meter->nr_counters; i++)
		counter_release(&meter->counters[i]);
	if (meter->has_backend)
		backend_put();
	meter->has_backend = false;
}

void meter_free(struct meter *meter)
{
	sampler_destroy(&meter->sampler);
	kfree(meter->sampler.group);
	kvfree(meter->counters);
}

void meter_renew_cpu(struct meter *meter, int cpu)
{
	int err;

	if (!meter->per_cpu || !cpumask_test_cpu(cpu, &meter->cpus))
		return;
	if (meter->sampler.group)
		group_stop(meter->sampler.group, cpumask_of(cpu));
	counter_release(&meter->counters[cpu]);
	err = count_cpu(meter, cpu);
	if (err)
		pr_warn_ratelimited("cannot count on CPU %d again: error %d\n", cpu, err);
}

int meter_set_period(struct meter *meter, u32 period, struct netlink_ext_ack *ack)
{
	unsigned int i;
	int err;

	if (!meter->attr.sample_period)
		return refuse(ack, -EINVAL, "the event only counts");
	err = request_check_period(meter->sampler.trigger, period, ack);
	if (err)
		return err;

	WRITE_ONCE(meter->sampler.period, period);
	/* A counter that hotplug or fork makes from now on starts with the period in these. */
	meter->attr.sample_period = period;
	for (i = 0; i < meter->nr_counters; i++)
		if (meter->counters[i].event)
			meter->counters[i].event->attr.sample_period = period;
	return 0;
}

int meter_put_totals(struct meter *meter, struct sk_buff *skb)
{
	const u32 index = meter->sampler.event_index;
	struct fieldprof_total total = { .event = index, .cpu = FIELDPROF_ANY_CPU };
	unsigned int i;
	int cpu;

	if (!meter->per_cpu) {
		for (i = 0; i < meter->nr_counters; i++)
			counter_add_to(&meter->counters[i], &total);
		if (nla_put(skb, FIELDPROF_A_TOTAL, sizeof(total), &total))
			return -EMSGSIZE;
	}

	for_each_cpu(cpu, &meter->cpus) {
		total = (struct fieldprof_total){ .event = index, .cpu = cpu };
		if (meter->per_cpu)
			counter_add_to(&meter->counters[cpu], &total);
		sampler_read(&meter->taker->sampler, cpu, &total);
		if (!meter->per_cpu && !total.lost && !total.throttled)
			continue;
		if (nla_put(skb, FIELDPROF_A_TOTAL, sizeof(total), &total))
			return -EMSGSIZE;
	}
	return 0;
}
