// SPDX-License-Identifier: GPL-2.0
/*
 * Switches come from a software counter on each CPU, so they need no tracepoint. With a period of 1
 * perf's core never throttles it. Its handler runs in the task that leaves, under the run queue's
 * lock, where it must wake nothing: see may_wake in struct address_lookup.
 */
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "counter.h"
#include "perf_private.h"
#include "stack_walk.h"
#include "switches.h"
#include "task_filter.h"
#include "thread_state.h"
#include "wake_probe.h"

struct switch_record {
	struct fieldprof_sample sample;
	struct fieldprof_switch section;
};

struct switches_cpu {
	struct switches *switches;
	struct ring *ring;
	bool is_followed;
	/* While it has a counter, only its CPU changes these, with interrupts off. */
	u64 since_ns; /* of its last switch */
	u32 lost; /* modulo 2^32, so that it cannot tear */
	/* The capture's lock guards these. */
	struct perf_event *counter;
	u64 all_lost;
};

struct switches {
	struct switches_cpu __percpu *cpus;
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	struct task_filter *filter; /* NULL if all tasks are followed */
	struct walker *walker; /* NULL without stacks */
	struct wake_probe wakes;
	u8 event_index;
	bool stopped;
};

/*
 * Claims the ring and begins a record about @task, for end_record(); or returns NULL.
 *
 * Context for both: on @cpu, with interrupts off.
 */
static __always_inline struct switch_record *begin_record(struct switches_cpu *cpu, u64 now,
							  enum fieldprof_switch_kind kind,
							  const struct task_struct *task, u32 more)
{
	struct switch_record *record;

	/* Only a wake-up that a sample's handler causes can find it taken, and that is our own. */
	if (!ring_claim(cpu->ring))
		return NULL;
	if (unlikely(!ring_reserve(cpu->ring, sizeof(*record) + TASK_SECTION_MAX_BYTES + more))) {
		WRITE_ONCE(cpu->lost, cpu->lost + 1);
		ring_release(cpu->ring);
		return NULL;
	}
	record = ring_record(cpu->ring);
	record->sample = (struct fieldprof_sample){
		.event = cpu->switches->event_index,
		.context = FIELDPROF_CONTEXT_KERNEL,
		.time_ns = now,
	};
	thread_describe(task, kind, &record->section);
	return record;
}

static __always_inline void end_record(struct ring *ring, u32 size)
{
	struct fieldprof_sample *sample = ring_record(ring);

	sample->size = size;
	ring_commit(ring, size);
	ring_release(ring);
}

/* Makes the current task the record's. Returns the record's size. */
static u32 add_current(struct switches_cpu *cpu, struct switch_record *record)
{
	const struct switches *switches = cpu->switches;
	struct named_task *named = &cpu->ring->named;

	if (is_idle_task(current)) {
		record->sample.context = FIELDPROF_CONTEXT_IDLE;
		return sizeof(*record);
	}
	if (!cpu->is_followed || (switches->filter && !task_filter_passes(switches->filter)))
		record->section.flags = FIELDPROF_SWITCH_OUTSIDE;
	if (task_is_named(named))
		return sizeof(*record);
	return sizeof(*record) + task_section_add(named, switches->pid_ns, record + 1);
}

static __always_inline void record_switch(struct switches_cpu *cpu, struct pt_regs *regs)
{
	u64 now = ktime_get_mono_fast_ns(), since_ns = cpu->since_ns;
	struct walker *walker = cpu->switches->walker;
	struct switch_record *record;
	u32 size;

	cpu->since_ns = now;
	record = begin_record(cpu, now, FIELDPROF_SWITCH_OUT, current,
			      walker ? STACK_WALK_BYTES : 0);
	if (!record)
		return;
	record->section.since_ns = since_ns;
	record->section.state = thread_state_of(current);
	size = add_current(cpu, record);
	if (walker && !is_idle_task(current) && !record->section.flags &&
	    record->section.state != FIELDPROF_THREAD_DEAD)
		size = stack_walk_switch(walker, cpu->ring, size, regs);
	end_record(cpu->ring, size);
}

/* Context: the scheduler, before the task that leaves loses its marks in task_filter.c. */
static void switch_out(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
	struct switches_cpu *cpu = event->overflow_handler_context;

	record_switch(cpu, regs);
	if (cpu->switches->filter)
		task_filter_switch_out(cpu->switches->filter);
}

/*
 * Records that @task runs, waits for this CPU or is being woken, and has for @ago_ns.
 *
 * Context: interrupts off.
 */
static noinline void record_thread(struct switches_cpu *cpu, enum fieldprof_switch_kind kind,
				   const struct task_struct *task, u64 ago_ns)
{
	u64 now = ktime_get_mono_fast_ns();
	struct switch_record *record = begin_record(cpu, now, kind, task, 0);
	u32 size = sizeof(*record);

	if (!record)
		return;
	record->section.since_ns = kind == FIELDPROF_SWITCH_RUNNING ? cpu->since_ns : now - ago_ns;
	if (kind == FIELDPROF_SWITCH_WAKE && !in_task())
		record->sample.context = hardirq_count() ? FIELDPROF_CONTEXT_HARDIRQ :
							   FIELDPROF_CONTEXT_SOFTIRQ;
	else if (kind != FIELDPROF_SWITCH_QUEUED)
		size = add_current(cpu, record);
	end_record(cpu->ring, size);
}

static void record_wake(void *probe, struct task_struct *woken)
{
	const struct switches *switches = container_of(probe, struct switches, wakes);
	unsigned long flags;

	/* It had only prepared to sleep. */
	if (woken == current)
		return;
	local_irq_save(flags);
	record_thread(this_cpu_ptr(switches->cpus), FIELDPROF_SWITCH_WAKE, woken, 0);
	local_irq_restore(flags);
}

/* Context: a call from any CPU. One that has been offline lacks a counter until it is renewed. */
static void record_running(void *context)
{
	struct switches_cpu *cpu = context;

	if (!is_idle_task(current) && perf_private_is_local(cpu->counter))
		record_thread(cpu, FIELDPROF_SWITCH_RUNNING, current, 0);
}

struct queued_call {
	struct switches_cpu *cpu;
	const struct task_struct *task;
};

/* Context: a call to the task's CPU, which has the right clock, and cannot start it meanwhile. */
static void record_queued(void *context)
{
	const struct queued_call *call = context;
	u64 queued_ns = thread_queued_ns(call->task);
	s64 ago_ns = local_clock() - queued_ns;

	if (queued_ns && call->task != current && thread_is_runnable(call->task) &&
	    task_cpu(call->task) == smp_processor_id())
		record_thread(call->cpu, FIELDPROF_SWITCH_QUEUED, call->task, max(ago_ns, 0LL));
}

static void find_queued(struct switches *switches)
{
	struct task_struct *process, *task;

	rcu_read_lock();
	for_each_process_thread(process, task)
	{
		struct queued_call call = { .task = task };
		int cpu;

		if (likely(!thread_queued_ns(task)))
			continue;
		cpu = task_cpu(task);
		call.cpu = per_cpu_ptr(switches->cpus, cpu);
		if (call.cpu->counter)
			smp_call_function_single(cpu, record_queued, &call, true);
	}
	rcu_read_unlock();
}

void switches_snapshot(struct switches *switches)
{
	int i;

	for_each_possible_cpu(i) {
		struct switches_cpu *cpu = per_cpu_ptr(switches->cpus, i);

		if (cpu->counter)
			smp_call_function_single(i, record_running, cpu, true);
	}
	if (IS_ENABLED(CONFIG_SCHED_INFO) && !switches->stopped)
		find_queued(switches);
}

int switches_put_totals(struct switches *switches, struct sk_buff *skb)
{
	struct fieldprof_total total = { .event = switches->event_index };

	for_each_possible_cpu(total.cpu) {
		struct switches_cpu *cpu = per_cpu_ptr(switches->cpus, total.cpu);

		cpu->all_lost += READ_ONCE(cpu->lost) - (u32)cpu->all_lost;
		total.lost = cpu->all_lost;
		if (nla_put(skb, FIELDPROF_A_TOTAL, sizeof(total), &total))
			return -EMSGSIZE;
	}
	return nla_put_u32(skb, FIELDPROF_A_TELLS,
			   (IS_ENABLED(CONFIG_SCHED_INFO) ? FIELDPROF_TELLS_DELAYS : 0) |
				   (IS_ENABLED(CONFIG_TRACEPOINTS) ? FIELDPROF_TELLS_WAKERS : 0));
}

int switches_renew_cpu(struct switches *switches, int cpu_id)
{
	struct switches_cpu *cpu = per_cpu_ptr(switches->cpus, cpu_id);
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
		.disabled = 1,
	};
	struct perf_event *counter;

	counter_release_event(&cpu->counter);
	counter = perf_event_create_kernel_counter(&attr, cpu_id, NULL, switch_out, cpu);
	if (IS_ERR(counter))
		return counter_lacks_cpu(PTR_ERR(counter), cpu_id) ? 0 : PTR_ERR(counter);
	/* Only now, since making the first such counter patches the kernel, which takes a while. */
	cpu->since_ns = ktime_get_mono_fast_ns();
	cpu->counter = counter;
	perf_event_enable(counter);
	if (switches->filter)
		task_filter_watch_cpu(switches->filter, cpu_id, false);
	return 0;
}

int switches_start(struct switches *switches)
{
	int cpu, err;

	/* First, so that no sleep is recorded whose end is not. */
	err = wake_probe_add(&switches->wakes);
	for_each_possible_cpu(cpu)
		err = err ?: switches_renew_cpu(switches, cpu);
	return err;
}

void switches_stop(struct switches *switches)
{
	int cpu;

	if (switches->stopped)
		return;
	switches_snapshot(switches);
	switches->stopped = true;
	for_each_possible_cpu(cpu) {
		if (switches->filter)
			task_filter_watch_cpu(switches->filter, cpu, true);
		counter_release_event(&per_cpu_ptr(switches->cpus, cpu)->counter);
	}
	wake_probe_remove(&switches->wakes);
}

struct switches *switches_alloc(const struct capture_request *request,
				const struct counter_set_context *context)
{
	struct switches *switches = kmalloc(sizeof(*switches), GFP_KERNEL);
	int i;

	if (!switches)
		return NULL;
	*switches = (struct switches){
		.cpus = alloc_percpu(struct switches_cpu),
		.pid_ns = context->pid_ns,
		.filter = context->filter,
		.walker = request->flags & FIELDPROF_CAPTURE_SWITCH_STACKS ? context->walker : NULL,
		.wakes.call = record_wake,
		.event_index = request->nr_events,
	};
	if (!switches->cpus) {
		kfree(switches);
		return NULL;
	}
	for_each_possible_cpu(i) {
		struct switches_cpu *cpu = per_cpu_ptr(switches->cpus, i);

		cpu->switches = switches;
		cpu->ring = per_cpu_ptr(context->rings, i);
		cpu->is_followed = cpumask_test_cpu(i, &request->followed_cpus);
	}
	return switches;
}

void switches_free(struct switches *switches)
{
	if (!switches)
		return;
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		tracepoint_synchronize_unregister();
	free_percpu(switches->cpus);
	kfree(switches);
}
