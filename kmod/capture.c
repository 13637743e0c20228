// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "capture.h"
#include "extack.h"
#include "file_ids.h"
#include "counter_set.h"
#include "task_filter.h"
#include "stack_walk.h"
#include "switches.h"

struct capture {
	struct delivery delivery;
	u32 flags;
	struct pid_namespace *pid_ns;
	struct file_ids *files; /* NULL if it only counts */
	bool borrows_files; /* from its predecessor while it starts, or from its heir */
	struct walker *walker; /* NULL without stacks */
	struct task_filter *filter; /* NULL unless an event needs it */
	struct switches *switches; /* NULL unless they are recorded */
	struct counter_set *feed; /* the first that samples whole CPUs, or NULL */

	struct hlist_node hotplug_node;
	struct work_struct hotplug_work;
	struct cpumask fresh_cpus; /* came online since the work last ran */

	struct mutex lock; /* guards what follows */
	bool stopped;
	u64 flushed_ns;
	unsigned int nr_sets;
	struct counter_set sets[];
};

static enum cpuhp_state hotplug_state;

static void renew_fresh_cpus(struct work_struct *work)
{
	struct capture *capture = container_of(work, struct capture, hotplug_work);
	unsigned int i;
	int cpu;

	mutex_lock(&capture->lock);
	for_each_possible_cpu(cpu) {
		if (!cpumask_test_and_clear_cpu(cpu, &capture->fresh_cpus) || capture->stopped)
			continue;
		if ((capture->filter && task_filter_renew_cpu(capture->filter, cpu)) ||
		    (capture->switches && switches_renew_cpu(capture->switches, cpu)))
			pr_warn_ratelimited("cannot follow tasks on CPU %d again\n", cpu);
		for (i = 0; i < capture->nr_sets; i++)
			counter_set_renew_cpu(&capture->sets[i], cpu);
		for (i = 0; i < capture->nr_sets; i++)
			if (counter_set_start_group(capture->sets, i, cpumask_of(cpu), NULL))
				pr_warn_ratelimited("cannot start a group on CPU %d again\n", cpu);
	}
	mutex_unlock(&capture->lock);
}

/*
 * Making or releasing a software counter flips a static key, which takes the hotplug lock that
 * this callback runs under. So a worker does it.
 */
static int cpu_came_online(unsigned int cpu, struct hlist_node *node)
{
	struct capture *capture = hlist_entry(node, struct capture, hotplug_node);

	/* Or the first task there would get all the time that it was offline. */
	if (capture->filter)
		task_filter_split(capture->filter);
	cpumask_set_cpu(cpu, &capture->fresh_cpus);
	schedule_work(&capture->hotplug_work);
	return 0;
}

int __init capture_hotplug_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "fieldprof:online",
					    cpu_came_online, NULL);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void capture_hotplug_exit(void)
{
	cpuhp_remove_multi_state(hotplug_state);
}

static int alloc_sampling(struct capture *capture, const struct capture_request *request)
{
	if (cpumask_empty(&request->sampled_cpus))
		return 0;
	capture->borrows_files = request->predecessor;
	capture->files = request->predecessor ? request->predecessor->files :
						file_ids_alloc(&capture->delivery.wake);
	if (!capture->files)
		return -ENOMEM;
	capture->files->is_resident = !request->owner.sk;
	capture->files->awaits_owner = request->log;
	if (request->filtered) {
		capture->filter = task_filter_alloc(request);
		if (!capture->filter)
			return -ENOMEM;
	}
	if (!(request->flags & FIELDPROF_CAPTURE_STACKS))
		return 0;
	capture->walker =
		walker_alloc(capture->files, request->flags & FIELDPROF_CAPTURE_SWITCH_STACKS);
	return capture->walker ? 0 : -ENOMEM;
}

static void free_sampling(struct capture *capture)
{
	task_filter_free(capture->filter);
	walker_free(capture->walker);
	if (!capture->borrows_files)
		file_ids_free(capture->files);
	delivery_destroy(&capture->delivery);
}

static struct capture *capture_alloc(const struct capture_request *request)
{
	struct capture *capture;
	int err;

	capture = kvzalloc(struct_size(capture, sets, request->nr_events), GFP_KERNEL);
	if (!capture)
		return ERR_PTR(-ENOMEM);
	mutex_init(&capture->lock);
	INIT_WORK(&capture->hotplug_work, renew_fresh_cpus);

	err = delivery_init(&capture->delivery, request);
	if (err)
		goto free_capture;
	err = alloc_sampling(capture, request);
	if (err)
		goto free_sampling;
	/* Before any counter exists, so that a CPU which comes up meanwhile is not missed. */
	err = cpuhp_state_add_instance_nocalls(hotplug_state, &capture->hotplug_node);
	if (err)
		goto free_sampling;

	capture->flags = request->flags;
	capture->pid_ns =
		get_pid_ns(request->owner.sk ? task_active_pid_ns(current) : &init_pid_ns);
	return capture;

free_sampling:
	free_sampling(capture);
free_capture:
	kvfree(capture);
	return ERR_PTR(err);
}

/* The filter comes first, or the threads' first switches would pass for those of outsiders. */
static int follow_tasks(struct capture *capture, const struct capture_request *request,
			const struct counter_set_context *context)
{
	int err = capture->filter ? task_filter_start(capture->filter, request) : 0;

	if (err || !(request->flags & FIELDPROF_CAPTURE_SWITCHES))
		return err;
	capture->switches = switches_alloc(request, context);
	return capture->switches ? switches_start(capture->switches) : -ENOMEM;
}

static int start_sets(struct capture *capture, const struct capture_request *request,
		      struct netlink_ext_ack *ack)
{
	const struct counter_set_context context = {
		.rings = capture->delivery.rings,
		.pid_ns = capture->pid_ns == &init_pid_ns ? NULL : capture->pid_ns,
		.files = capture->files,
		.walker = capture->walker,
		.filter = capture->filter,
	};
	unsigned int i;
	int err;

	mutex_lock(&capture->lock);
	for (i = 0; i < request->nr_events; i++) {
		capture->nr_sets++;
		err = counter_set_start(capture->sets, request, i, &context, ack);
		if (err)
			goto blame_event;
		if (!capture->feed && request->events[i].per_cpu && request->events[i].period)
			capture->feed = &capture->sets[i];
	}
	for (i = 0; i < request->nr_events; i++) {
		err = counter_set_start_group(capture->sets, i, &request->events[i].cpus, ack);
		if (err)
			goto blame_event;
	}
	/* Last, so that all events count from the same moment. */
	err = counter_set_explain(follow_tasks(capture, request, &context), ack);
	if (err)
		goto give_up;
	mutex_unlock(&capture->lock);
	return 0;

blame_event:
	NL_SET_BAD_ATTR(ack, request->events[i].nest);
give_up:
	/* Keeps the hotplug work away from a counter set that is half made. */
	capture->stopped = true;
	mutex_unlock(&capture->lock);
	return err;
}

/* The predecessor's handlers may still run, and its rings are freed only after a grace period. */
static void inherit_files(struct capture *capture, struct capture *predecessor)
{
	WRITE_ONCE(capture->files->announce, &capture->delivery.wake);
	capture->borrows_files = false;
	predecessor->borrows_files = true;
}

static struct module *module_to_pin(const struct recipient *owner)
{
	return owner->sk ? THIS_MODULE : NULL;
}

struct capture *capture_start(const struct capture_request *request, struct netlink_ext_ack *ack)
{
	struct module *pinned = module_to_pin(&request->owner);
	struct capture *capture;
	int err;

	/* Generic netlink takes no reference: rmmod may be waiting for this very command. */
	if (!try_module_get(pinned))
		return ERR_PTR(refuse(ack, -ENODEV, "the module is being unloaded"));

	capture = capture_alloc(request);
	if (IS_ERR(capture)) {
		module_put(pinned);
		if (PTR_ERR(capture) == -EDQUOT)
			return ERR_PTR(
				refuse(ack, -ENOMEM, "rings may take an eighth of RAM at most"));
		return ERR_PTR(refuse(ack, -ENOMEM, "out of memory"));
	}

	err = start_sets(capture, request, ack);
	if (err) {
		capture_free(capture);
		return ERR_PTR(err);
	}
	if (request->predecessor)
		inherit_files(capture, request->predecessor);
	return capture;
}

void capture_stop(struct capture *capture)
{
	unsigned int i;

	mutex_lock(&capture->lock);
	capture->stopped = true;
	if (capture->feed)
		sampler_leave_box(&capture->feed->sampler);
	if (capture->switches)
		switches_stop(capture->switches);
	if (capture->filter)
		task_filter_stop(capture->filter);
	for (i = 0; i < capture->nr_sets; i++)
		counter_set_stop(&capture->sets[i]);
	mutex_unlock(&capture->lock);
}

void capture_free(struct capture *capture)
{
	struct module *pinned = module_to_pin(&capture->delivery.owner);
	unsigned int i;

	cpuhp_state_remove_instance_nocalls(hotplug_state, &capture->hotplug_node);
	cancel_work_sync(&capture->hotplug_work);
	capture_stop(capture);
	/* Releasing a software counter can interrupt its handler, which then carries on. */
	synchronize_rcu();

	switches_free(capture->switches);
	free_sampling(capture);
	for (i = 0; i < capture->nr_sets; i++)
		counter_set_free(&capture->sets[i]);
	put_pid_ns(capture->pid_ns);
	kvfree(capture);
	module_put(pinned);
}

bool capture_is_resident(const struct capture *capture)
{
	return !capture->delivery.owner.sk;
}

int capture_set_period(struct capture *capture, u32 index, u32 period, struct netlink_ext_ack *ack)
{
	int err;

	if (index >= capture->nr_sets)
		return refuse(ack, -EINVAL, "the capture has no such event");

	mutex_lock(&capture->lock);
	err = counter_set_change_period(&capture->sets[index], period, ack);
	mutex_unlock(&capture->lock);
	return err;
}

void capture_limit_copies(struct capture *capture, enum ring_copies copies)
{
	int cpu;

	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu_ptr(capture->delivery.rings, cpu)->copies, copies);
}

bool capture_offers_feed(const struct capture *capture)
{
	return capture->flags & FIELDPROF_CAPTURE_BLACK_BOX && capture->feed;
}

void capture_feed_box(struct capture *capture)
{
	sampler_feed_box(&capture->feed->sampler, &capture->feed->attr,
			 capture->flags & FIELDPROF_CAPTURE_BLACK_BOX);
}

char *capture_open_file(struct capture *capture, u32 id, struct file **opened)
{
	return capture->files ? file_ids_open(capture->files, id, opened) : ERR_PTR(-ESTALE);
}

int capture_expect_file(struct capture *capture, int fd, bool *has_tables,
			struct netlink_ext_ack *ack)
{
	if (!capture->walker)
		return refuse(ack, -EINVAL, "the capture takes no stacks");
	return file_ids_expect(capture->files, fd, has_tables, ack);
}

int capture_take_table(struct capture *capture, const struct table_piece *piece,
		       struct netlink_ext_ack *ack)
{
	if (!capture->walker)
		return refuse(ack, -EINVAL, "the capture takes no stacks");
	return file_ids_take_table(capture->files, piece, ack);
}

int capture_find_thread(struct capture *capture, u32 tid, struct waiting_thread *thread,
			struct netlink_ext_ack *ack)
{
	if (thread->has_stacks && !capture->walker)
		return refuse(ack, -EINVAL, "the capture takes no stacks");
	thread->files = capture->files;
	thread->pid_ns = capture->pid_ns;
	thread->flags = capture->flags;
	thread->event = capture->nr_sets;
	return waiting_thread_find(thread, tid, ack);
}

size_t capture_flush_bytes(const struct capture *capture)
{
	size_t totals = (size_t)(capture->nr_sets + !!capture->switches) * (nr_cpu_ids + 1);

	return totals * nla_total_size(sizeof(struct fieldprof_total)) +
	       nla_total_size(sizeof(u64));
}

int capture_flush(struct capture *capture, struct sk_buff *reply)
{
	u64 now = ktime_get_mono_fast_ns();
	unsigned int i;
	int err = 0;

	mutex_lock(&capture->lock);
	if (capture->switches) {
		switches_snapshot(capture->switches);
		err = switches_put_totals(capture->switches, reply);
	}
	/* Totals first: reading them waits for any handler that took its time before @now. */
	for (i = 0; !err && i < capture->nr_sets; i++)
		err = counter_set_put_totals(&capture->sets[i], reply);
	if (!err) {
		if (delivery_flush(&capture->delivery))
			capture->flushed_ns = now;
		err = nla_put(reply, FIELDPROF_A_TIME, sizeof(u64), &capture->flushed_ns);
	}
	mutex_unlock(&capture->lock);
	return err;
}
