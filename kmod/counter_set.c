// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "counter.h"
#include "counter_set.h"
#include "driver_choice.h"
#include "extack.h"
#include "group.h"
#include "idle_rest.h"
#include "perf_private.h"
#include "task_filter.h"

#define RATIO_BITS 16

struct counter {
	struct perf_event *event;
	/* Sums of the events that this slot held before; with a filter, all sums as last read. */
	u64 count;
	u64 enabled_ns;
	u64 running_ns;
	/* With a filter: the event's own times, then. */
	u64 cpu_enabled_ns;
	u64 cpu_running_ns;
};

/* The filter's tasks are taken to have had a counter for as much of their time as the CPU had. */
static void counter_read_filtered(const struct counter_set *set, struct counter *counter)
{
	struct task_share share = task_filter_read(set->sampler.filter, counter - set->counters,
						   set->sampler.event_index);
	u64 own_ns = share.time_ns - counter->enabled_ns, enabled, running;
	s64 ran_ns, span_ns;

	counter->count = share.count;
	counter->enabled_ns = share.time_ns;
	if (!counter->event)
		return;
	perf_event_read_value(counter->event, &enabled, &running);
	span_ns = enabled - counter->cpu_enabled_ns;
	ran_ns = max_t(s64, running - counter->cpu_running_ns, 0);
	if (ran_ns < span_ns)
		own_ns = mul_u64_u32_shr(own_ns, div64_u64((u64)ran_ns << RATIO_BITS, span_ns),
					 RATIO_BITS);
	counter->running_ns += own_ns;
	counter->cpu_enabled_ns = enabled;
	counter->cpu_running_ns = running;
}

static void counter_add_to(const struct counter_set *set, struct counter *counter,
			   struct fieldprof_total *total)
{
	u64 enabled = 0, running = 0;

	if (set->sampler.filter)
		counter_read_filtered(set, counter);
	else if (counter->event)
		total->count += perf_event_read_value(counter->event, &enabled, &running);
	total->count += counter->count;
	total->enabled_ns += counter->enabled_ns + enabled;
	/* arch/e500.c takes back frozen time by a clock of its own, which may overshoot. */
	total->running_ns += counter->running_ns + max_t(s64, running, 0);
}

static void tell_filter(const struct counter_set *set, int cpu, struct perf_event *event)
{
	if (set->sampler.filter)
		task_filter_set_counter(set->sampler.filter, cpu, set->sampler.event_index, event);
}

static void counter_release(const struct counter_set *set, struct counter *counter)
{
	struct fieldprof_total total = {};

	if (!counter->event)
		return;
	perf_event_disable(counter->event);
	if (set->rests_when_idle)
		idle_rest_cancel(counter - set->counters);
	counter_add_to(set, counter, &total);
	tell_filter(set, counter - set->counters, NULL);
	perf_event_release_kernel(counter->event);
	*counter = (struct counter){
		.count = total.count,
		.enabled_ns = total.enabled_ns,
		.running_ns = total.running_ns,
	};
}

/* Of the checks that the system call makes and a kernel counter skips, those on the PMU. */
static bool pmu_is_fit(const struct counter_set *set, struct perf_event *event)
{
	/* Newer kernels give the clocks another type in the event's own copy. */
	if (is_software_event(event) && set->attr.type != PERF_TYPE_SOFTWARE)
		return false;
	return !is_sampling_event(event) || perf_private_can_sample(event);
}

static int counter_create(struct counter_set *set, struct counter *counter, int cpu,
			  struct task_struct *task)
{
	perf_overflow_handler_t handler = set->rests_when_idle ? idle_rest_overflow :
								 sampler_handler(&set->sampler);
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&set->attr, cpu, task, handler, &set->sampler);
	if (IS_ERR(event))
		return PTR_ERR(event);
	if (!pmu_is_fit(set, event)) {
		perf_event_release_kernel(event);
		return -EOPNOTSUPP;
	}
	counter->event = event;
	tell_filter(set, cpu, event);
	return 0;
}

static int count_cpu(struct counter_set *set, int cpu)
{
	int err;

	if (!cpu_online(cpu))
		return 0;
	err = counter_create(set, &set->counters[cpu], cpu, NULL);
	/* A thread may run where the event's PMU is not, and is not counted there. */
	if (err == -ENOENT && set->sampler.filter)
		return 0;
	/* counter_set_renew_cpu() follows when it is up. */
	return counter_lacks_cpu(err, cpu) ? 0 : err;
}

static int count_cpus(struct counter_set *set)
{
	bool any_counts = false;
	int cpu, err;

	for_each_cpu(cpu, &set->cpus) {
		err = count_cpu(set, cpu);
		if (err)
			return err;
		any_counts |= !!set->counters[cpu].event;
	}
	return any_counts || !set->sampler.filter ? 0 : -ENOENT;
}

static int count_thread(struct counter_set *set, struct counter *counter, u32 tid)
{
	struct task_struct *task = counter_get_thread(tid);
	int err;

	if (!task)
		return -ESRCH;
	err = counter_create(set, counter, -1, task);
	put_task_struct(task);
	return err;
}

static int count_threads(struct counter_set *set, const u32 *tids)
{
	bool any_alive = false;
	unsigned int i;
	int err;

	for (i = 0; i < set->nr_counters; i++) {
		err = count_thread(set, &set->counters[i], tids[i]);
		if (err && err != -ESRCH)
			return err;
		any_alive |= !err;
		cond_resched();
	}
	return any_alive ? 0 : -ESRCH;
}

static void fill_attr(struct perf_event_attr *attr, const struct event_request *event)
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
}

int counter_set_explain(int err, struct netlink_ext_ack *ack)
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

int counter_set_start(struct counter_set *sets, const struct capture_request *request,
		      unsigned int index, const struct counter_set_context *context,
		      struct netlink_ext_ack *ack)
{
	const struct event_request *event = &request->events[index];
	bool per_cpu = event->per_cpu || request->filtered;
	unsigned int nr_counters = per_cpu ? nr_cpu_ids : request->nr_tids;
	struct counter_set *set = &sets[index];
	int err;

	fill_attr(&set->attr, event);
	if (!per_cpu)
		request_follow_threads(&set->attr, request->flags);
	set->leader = &sets[event->leader];
	set->per_cpu = per_cpu;
	set->rests_when_idle = request->rests_when_idle;
	cpumask_copy(&set->cpus, &event->cpus);
	set->sampler = (struct sampler){
		.pid_ns = context->pid_ns,
		.filter = event->per_cpu ? NULL : context->filter,
		.files = context->files,
		.walker = context->walker,
		.period = event->period,
		.rate = event->rate,
		.trigger = fieldprof_trigger(event->type, event->config[0]),
		.event_index = index,
		.times = request->flags & FIELDPROF_CAPTURE_TIMES,
		.is_unattended = request->flags & FIELDPROF_CAPTURE_LASTING,
		.jitter = event->flags & FIELDPROF_EVENT_JITTER,
	};

	if (event->group) {
		set->sampler.group = group_alloc(event->group);
		if (!set->sampler.group)
			return counter_set_explain(-ENOMEM, ack);
	}
	set->counters = kvcalloc(nr_counters, sizeof(*set->counters), GFP_KERNEL);
	if (!set->counters || sampler_init(&set->sampler, context->rings))
		return counter_set_explain(-ENOMEM, ack);
	set->nr_counters = nr_counters;

	if (fieldprof_is_core_event(event->type)) {
		err = driver_choice_get(&set->attr, ack);
		if (err)
			return err;
		set->holds_driver = true;
	}
	return counter_set_explain(
		set->per_cpu ? count_cpus(set) : count_threads(set, request->tids), ack);
}

static int start_group_on(struct group *group, const struct counter_set *sets, int cpu)
{
	struct perf_event *counters[FIELDPROF_MAX_GROUP];
	unsigned long members = group->events;
	unsigned int i, size = 0;

	for_each_set_bit(i, &members, FIELDPROF_MAX_EVENTS) {
		counters[size] = sets[i].counters[cpu].event;
		if (!counters[size++])
			return 0;
	}
	return group_start(group, cpu, counters);
}

int counter_set_start_group(struct counter_set *sets, unsigned int index,
			    const struct cpumask *cpus, struct netlink_ext_ack *ack)
{
	struct group *group = sets[index].sampler.group;
	int cpu, err;

	if (!group)
		return 0;
	for_each_cpu(cpu, cpus) {
		err = start_group_on(group, sets, cpu);
		if (err)
			return counter_set_explain(err, ack);
	}
	return 0;
}

void counter_set_stop(struct counter_set *set)
{
	unsigned int i;

	if (set->sampler.group)
		group_stop(set->sampler.group, &set->cpus);
	for (i = 0; i < set->nr_counters; i++) {
		/* Each of thousands may have to wait for another CPU. */
		counter_release(set, &set->counters[i]);
		cond_resched();
	}
	if (set->holds_driver)
		driver_choice_put();
	set->holds_driver = false;
}

void counter_set_free(struct counter_set *set)
{
	sampler_destroy(&set->sampler);
	kfree(set->sampler.group);
	kvfree(set->counters);
}

void counter_set_renew_cpu(struct counter_set *set, int cpu)
{
	int err;

	if (!set->per_cpu || !cpumask_test_cpu(cpu, &set->cpus))
		return;
	if (set->sampler.group)
		group_stop(set->sampler.group, cpumask_of(cpu));
	counter_release(set, &set->counters[cpu]);
	err = count_cpu(set, cpu);
	if (err)
		pr_warn_ratelimited("cannot count on CPU %d again: error %d\n", cpu, err);
}

int counter_set_change_period(struct counter_set *set, u32 period, struct netlink_ext_ack *ack)
{
	int err;

	if (!set->attr.sample_period)
		return refuse(ack, -EINVAL, "the event only counts");
	err = request_check_period(set->sampler.trigger, period, ack);
	if (err)
		return err;

	WRITE_ONCE(set->sampler.period, period);
	/* A counter that hotplug makes from now on starts with this period. */
	set->attr.sample_period = period;
	return 0;
}

int counter_set_put_totals(struct counter_set *set, struct sk_buff *skb)
{
	const u32 index = set->sampler.event_index;
	struct fieldprof_total total = { .event = index, .cpu = FIELDPROF_ANY_CPU };
	bool follows_threads = !set->per_cpu || set->sampler.filter;
	unsigned int i;
	int cpu;

	if (follows_threads) {
		for (i = 0; i < set->nr_counters; i++) {
			counter_add_to(set, &set->counters[i], &total);
			cond_resched();
		}
		if (nla_put(skb, FIELDPROF_A_TOTAL, sizeof(total), &total))
			return -EMSGSIZE;
	}

	for_each_cpu(cpu, &set->cpus) {
		total = (struct fieldprof_total){ .event = index, .cpu = cpu };
		if (!follows_threads)
			counter_add_to(set, &set->counters[cpu], &total);
		sampler_read(&set->leader->sampler, cpu, &total);
		if (follows_threads && !total.lost && !total.throttled)
			continue;
		if (nla_put(skb, FIELDPROF_A_TOTAL, sizeof(total), &total))
			return -EMSGSIZE;
	}
	return 0;
}
