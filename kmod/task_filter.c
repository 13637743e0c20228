// SPDX-License-Identifier: GPL-2.0
/*
 * A task passes if it has a mark: an inherited event of a PMU that counts nothing. perf's core hands
 * it down at each fork, whatever becomes of parents and PIDs, and tells the PMU whenever a marked
 * task gets or leaves a CPU. That needs no tracepoint, and none of the core's counters.
 *
 * At a context switch, what the CPU's counters have gained goes to the task that leaves. A marked
 * one's gain can wait until the marks go: between its like, the core often leaves them in place.
 *
 * A task loses its mark when it exits or execs a set-ID program, and is then remembered by its ID
 * and start time. A set-ID process's descendants are found through their parents, so an orphan of
 * one is missed.
 */
#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "counter.h"
#include "perf_private.h"
#include "task_filter.h"

#define EXIT_SLOTS 1024
#define MAX_UNMARKED 64
#define MAX_ANCESTORS 16

struct split_counter {
	struct perf_event *event; /* or NULL */
	u64 count; /* when it was last split */
	u64 foreign; /* the part of that which other tasks caused */
	u64 own; /* the filter's tasks' part, with that of the CPU's earlier counters */
};

/* While it is online, only its CPU changes this, with interrupts off. */
struct filter_cpu {
	struct perf_event *switches; /* the capture's lock guards this one */
	unsigned int nr_marks; /* of the task that runs */
	const struct task_struct *left; /* at the last context switch; only to be compared */
	u64 split_ns;
	u64 own_ns;
	struct split_counter counters[];
};

/* A process that has lost its mark, which the kernel takes at the exec of a set-ID program. */
struct unmarked {
	pid_t pid;
	u32 started;
};

struct task_filter {
	struct filter_cpu __percpu *cpus;
	unsigned int nr_events;
	/* A task loses its mark before it frees its memory. Its start time stays here, by its ID. */
	u32 exiting[EXIT_SLOTS];
	raw_spinlock_t unmarked_lock; /* for writers */
	unsigned int nr_unmarked;
	struct unmarked unmarked[MAX_UNMARKED];
	unsigned int nr_marks;
	struct perf_event *marks[];
};

/* A request to the CPU that has the counter, and its answer. */
struct filter_call {
	struct task_filter *filter;
	int cpu;
	unsigned int index;
	bool sets_event;
	struct perf_event *event;
	struct task_share share;
};

static struct pmu mark_pmu;

static bool stands_for(const struct unmarked *unmarked, const struct task_struct *leader)
{
	return leader && READ_ONCE(unmarked->pid) == leader->pid &&
	       READ_ONCE(unmarked->started) == (u32)leader->start_time;
}

/* Having interrupts off keeps the parents of a task that has not been reaped from being freed. */
static bool descends_from_unmarked(const struct task_filter *filter)
{
	unsigned int depth, i, count = READ_ONCE(filter->nr_unmarked);
	struct task_struct *task = current;

	for (depth = 0; count && depth < MAX_ANCESTORS && task->pid && pid_alive(task); depth++) {
		for (i = 0; i < count; i++)
			if (stands_for(&filter->unmarked[i], READ_ONCE(task->group_leader)))
				return true;
		task = rcu_dereference_sched(task->real_parent);
	}
	return false;
}

/* Remembers the current process, in the slot of one that has exited if there is any. */
static void add_unmarked(struct task_filter *filter)
{
	struct unmarked *slot = filter->unmarked, *end;

	rcu_read_lock();
	raw_spin_lock(&filter->unmarked_lock);
	for (end = slot + filter->nr_unmarked; slot < end; slot++)
		if (!stands_for(slot, pid_task(find_pid_ns(slot->pid, &init_pid_ns), PIDTYPE_PID)))
			break;
	if (slot < filter->unmarked + MAX_UNMARKED) {
		WRITE_ONCE(slot->pid, current->pid);
		WRITE_ONCE(slot->started, current->start_time);
		WRITE_ONCE(filter->nr_unmarked, filter->nr_unmarked + (slot == end));
	}
	raw_spin_unlock(&filter->unmarked_lock);
	rcu_read_unlock();
}

bool task_filter_passes(const struct task_filter *filter)
{
	if (this_cpu_ptr(filter->cpus)->nr_marks)
		return true;
	if (current->flags & PF_EXITING &&
	    READ_ONCE(filter->exiting[current->pid % EXIT_SLOTS]) == (u32)current->start_time)
		return true;
	return descends_from_unmarked(filter);
}

u64 task_filter_foreign_count(const struct task_filter *filter, unsigned int index)
{
	return this_cpu_ptr(filter->cpus)->counters[index].foreign;
}

/* Gives the running task all that was counted since the last call. Context: interrupts off. */
static void split_counts(struct task_filter *filter)
{
	struct filter_cpu *cpu = this_cpu_ptr(filter->cpus);
	bool own = task_filter_passes(filter);
	u64 now = ktime_get_mono_fast_ns();
	unsigned int i;

	if (own)
		cpu->own_ns += now - cpu->split_ns;
	cpu->split_ns = now;
	for (i = 0; i < filter->nr_events; i++) {
		struct split_counter *counter = &cpu->counters[i];
		u64 growth;

		if (!counter->event)
			continue;
		growth = perf_private_read_local(counter->event) - counter->count;
		counter->count += growth;
		if (own)
			counter->own += growth;
		else
			counter->foreign += growth;
	}
}

void task_filter_switch_out(struct task_filter *filter)
{
	struct filter_cpu *cpu = this_cpu_ptr(filter->cpus);

	cpu->left = current;
	if (!cpu->nr_marks)
		split_counts(filter);
}

static void switch_out(struct perf_event *event, struct perf_sample_data *data,
		       struct pt_regs *regs)
{
	task_filter_switch_out(event->overflow_handler_context);
}

/* Apart from context switches, a mark comes or goes by a call from another CPU, or at an exec. */
static void count_marks(struct task_filter *filter, int change)
{
	struct filter_cpu *cpu = this_cpu_ptr(filter->cpus);

	if (!(cpu->nr_marks + change) || hardirq_count() || current->in_execve)
		split_counts(filter);
	cpu->nr_marks += change;
}

static int mark_add(struct perf_event *mark, int flags)
{
	count_marks(mark->overflow_handler_context, 1);
	return 0;
}

static void mark_del(struct perf_event *mark, int flags)
{
	struct task_filter *filter = mark->overflow_handler_context;

	if (current->flags & PF_EXITING)
		WRITE_ONCE(filter->exiting[current->pid % EXIT_SLOTS], current->start_time);
	else if (current->in_execve && !hardirq_count() &&
		 this_cpu_ptr(filter->cpus)->left != current)
		add_unmarked(filter);
	count_marks(filter, -1);
}

static void mark_start_or_stop(struct perf_event *mark, int flags)
{
}

static void mark_read(struct perf_event *mark)
{
}

static int mark_init(struct perf_event *mark)
{
	if (mark->attr.type != mark_pmu.type)
		return -ENOENT;
	/* Anybody may name this PMU's type, but only the filter has this handler. */
	return perf_private_handler(mark) == switch_out ? 0 : -EOPNOTSUPP;
}

static struct pmu mark_pmu = {
	.module = THIS_MODULE,
	.task_ctx_nr = perf_sw_context,
	.event_init = mark_init,
	.add = mark_add,
	.del = mark_del,
	.start = mark_start_or_stop,
	.stop = mark_start_or_stop,
	.read = mark_read,
};

int __init task_filter_init(void)
{
	return perf_pmu_register(&mark_pmu, "fieldprof_mark", -1);
}

void task_filter_exit(void)
{
	perf_pmu_unregister(&mark_pmu);
}

struct task_filter *task_filter_alloc(const struct capture_request *request)
{
	struct task_filter *filter;
	struct filter_cpu *cpu;

	filter = kvzalloc(struct_size(filter, marks, request->nr_tids), GFP_KERNEL);
	if (!filter)
		return NULL;
	raw_spin_lock_init(&filter->unmarked_lock);
	filter->nr_events = request->nr_events;
	filter->cpus =
		__alloc_percpu(struct_size(cpu, counters, filter->nr_events), __alignof__(*cpu));
	if (filter->cpus)
		return filter;
	kvfree(filter);
	return NULL;
}

void task_filter_free(struct task_filter *filter)
{
	if (filter)
		free_percpu(filter->cpus);
	kvfree(filter);
}

static int create(struct task_filter *filter, struct perf_event_attr *attr, int cpu,
		  struct task_struct *task, struct perf_event **created)
{
	struct perf_event *event;

	attr->size = sizeof(*attr);
	event = perf_event_create_kernel_counter(attr, cpu, task, switch_out, filter);
	if (IS_ERR(event))
		return PTR_ERR(event);
	*created = event;
	return 0;
}

void task_filter_split(struct task_filter *filter)
{
	local_irq_disable();
	split_counts(filter);
	local_irq_enable();
}

int task_filter_renew_cpu(struct task_filter *filter, int cpu)
{
	struct perf_event **switches = &per_cpu_ptr(filter->cpus, cpu)->switches;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CONTEXT_SWITCHES,
		.sample_period = 1,
	};
	int err;

	counter_release_event(switches);
	err = create(filter, &attr, cpu, NULL, switches);
	return counter_lacks_cpu(err, cpu) ? 0 : err;
}

void task_filter_watch_cpu(struct task_filter *filter, int cpu, bool watches)
{
	struct perf_event *switches = per_cpu_ptr(filter->cpus, cpu)->switches;

	if (switches)
		(watches ? perf_event_enable : perf_event_disable)(switches);
}

/*
 * Before Linux 6.2 a thread's context, and those of its children, point to the PMU of its first
 * event for as long as they live. So one of the kernel's own goes ahead of the mark.
 */
static int mark_thread(struct task_filter *filter, struct task_struct *task, u32 flags)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };
	struct perf_event *first = NULL;
	int err;

	err = create(filter, &attr, -1, task, &first);
	if (err)
		return err;
	attr.type = mark_pmu.type;
	request_follow_threads(&attr, flags);
	err = create(filter, &attr, -1, task, &filter->marks[filter->nr_marks]);
	filter->nr_marks += !err;
	counter_release_event(&first);
	return err;
}

int task_filter_start(struct task_filter *filter, const struct capture_request *request)
{
	struct task_struct *task;
	unsigned int i;
	int cpu, err;

	for_each_online_cpu(cpu)
	{
		err = task_filter_renew_cpu(filter, cpu);
		if (err)
			return err;
	}
	for (i = 0; i < request->nr_tids; i++) {
		task = counter_get_thread(request->tids[i]);
		if (!task)
			continue;
		err = mark_thread(filter, task, request->flags);
		put_task_struct(task);
		if (err && err != -ESRCH)
			return err;
		cond_resched();
	}
	return filter->nr_marks ? 0 : -ESRCH;
}

void task_filter_stop(struct task_filter *filter)
{
	int cpu;

	/* The caller itself may have a mark, which would go without a split. */
	task_filter_split(filter);
	while (filter->nr_marks) {
		counter_release_event(&filter->marks[--filter->nr_marks]);
		cond_resched();
	}
	for_each_possible_cpu(cpu)
		counter_release_event(&per_cpu_ptr(filter->cpus, cpu)->switches);
}

static void answer_call(void *data)
{
	struct filter_call *call = data;
	struct filter_cpu *cpu = per_cpu_ptr(call->filter->cpus, call->cpu);
	struct split_counter *counter = &cpu->counters[call->index];

	if (cpu_online(call->cpu))
		split_counts(call->filter);
	if (call->sets_event)
		*counter = (struct split_counter){ .event = call->event, .own = counter->own };
	call->share = (struct task_share){ counter->own, cpu->own_ns };
}

static void make_call(struct filter_call *call)
{
	cpus_read_lock();
	if (smp_call_function_single(call->cpu, answer_call, call, true))
		answer_call(call);
	cpus_read_unlock();
}

void task_filter_set_counter(struct task_filter *filter, int cpu, unsigned int index,
			     struct perf_event *event)
{
	make_call(&(struct filter_call){ filter, cpu, index, .sets_event = true, .event = event });
}

struct task_share task_filter_read(struct task_filter *filter, int cpu, unsigned int index)
{
	struct filter_call call = { filter, cpu, index };

	make_call(&call);
	return call.share;
}
