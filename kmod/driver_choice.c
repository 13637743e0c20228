// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/mutex.h>

#include "arch/e500.h"
#include "driver_choice.h"
#include "fieldprof_netlink.h"
#include "extack.h"

#define PROBE_US 20

enum backend {
	BACKEND_AUTO,
	BACKEND_KERNEL,
	BACKEND_OWN
};

static const char *const names[] = {
	[BACKEND_AUTO] = "auto",
	[BACKEND_KERNEL] = "kernel",
	[BACKEND_OWN] = "own",
};

static DEFINE_MUTEX(backend_lock); /* guards what follows */
static enum backend wanted;
static enum backend probed; /* BACKEND_AUTO until a probe has an answer */
static enum backend in_use; /* while there are users */
static unsigned int users;

/* Has the kernel's driver count this thread's cycles. That tells nothing if the PMU is full. */
static enum backend probe(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_HARDWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
	};
	u64 before, after, enabled, running_before, running_after;
	struct perf_event *event;

	event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);
	if (IS_ERR(event))
		return BACKEND_AUTO;
	/* A counter that was never programmed may hold anything, so only growth counts. */
	before = perf_event_read_value(event, &enabled, &running_before);
	udelay(PROBE_US);
	after = perf_event_read_value(event, &enabled, &running_after);
	perf_event_release_kernel(event);

	if (after != before)
		return BACKEND_KERNEL;
	if (running_after - running_before < PROBE_US * NSEC_PER_USEC / 2)
		return BACKEND_AUTO;
	pr_info("the kernel's e500 driver does not count; using the module's own\n");
	return BACKEND_OWN;
}

/* Probes as late as it can: where an emulator has no PMU, touching it is an oops. */
static enum backend choose(void)
{
	if (users)
		return in_use;
	if (wanted != BACKEND_AUTO)
		return wanted;
	if (probed == BACKEND_AUTO && e500_is_present())
		probed = probe();
	return probed == BACKEND_OWN ? BACKEND_OWN : BACKEND_KERNEL;
}

static enum backend in_effect(void)
{
	enum backend backend;

	mutex_lock(&backend_lock);
	backend = choose();
	mutex_unlock(&backend_lock);
	return backend;
}

static int check_own(u32 type, u64 config, struct netlink_ext_ack *ack)
{
	int err = e500_check_event(type, config);

	return err ? refuse(ack, err, "this core has no such event") : 0;
}

static int get_own(struct perf_event_attr *attr, struct netlink_ext_ack *ack)
{
	int err = check_own(attr->type, attr->config, ack);

	if (err)
		return err;
	err = users ? 0 : e500_reserve();
	if (err == -EBUSY)
		return refuse(ack, err,
			      "perf or another profiler holds the PMU, and the module's own e500 "
			      "driver cannot share it");
	if (err)
		return refuse(ack, err, "the module's own e500 driver cannot be registered");
	e500_adopt_event(attr);
	return 0;
}

int backend_get(struct perf_event_attr *attr, struct netlink_ext_ack *ack)
{
	int err = 0;

	mutex_lock(&backend_lock);
	in_use = choose();
	if (in_use == BACKEND_OWN)
		err = get_own(attr, ack);
	if (!err)
		users++;
	mutex_unlock(&backend_lock);
	return err;
}

void backend_put(void)
{
	mutex_lock(&backend_lock);
	if (!--users && in_use == BACKEND_OWN)
		e500_release();
	mutex_unlock(&backend_lock);
}

int backend_check(u32 type, u64 config, struct netlink_ext_ack *ack)
{
	if (!fieldprof_is_core_event(type) || in_effect() != BACKEND_OWN)
		return refuse(ack, -ENODEV, "the event goes to a driver of the kernel's");
	return check_own(type, config, ack);
}

void backend_exit(void)
{
	e500_exit();
}

static int set_wanted(const char *text, const struct kernel_param *param)
{
	int backend = sysfs_match_string(names, text), err = 0;

	if (backend < 0)
		return backend;
	if (backend == BACKEND_OWN && !e500_is_present())
		return -ENODEV;

	mutex_lock(&backend_lock);
	if (users && backend != wanted)
		err = -EBUSY;
	else
		wanted = backend;
	mutex_unlock(&backend_lock);
	return err;
}

static int get_wanted(char *buffer, const struct kernel_param *param)
{
	/* The lock of the module's parameters keeps set_wanted() out. */
	return scnprintf(buffer, PAGE_SIZE, "%s\n", names[wanted]);
}

module_param_call(e500_counters, set_wanted, get_wanted, NULL, 0644);
MODULE_PARM_DESC(e500_counters, "whose driver programs an e500's counters: auto, kernel or own");

static int set_in_effect(const char *text, const struct kernel_param *param)
{
	return -EPERM;
}

static int get_in_effect(char *buffer, const struct kernel_param *param)
{
	return scnprintf(buffer, PAGE_SIZE, "%s\n", names[in_effect()]);
}

module_param_call(counters, set_in_effect, get_in_effect, NULL, 0444);
MODULE_PARM_DESC(counters, "read-only: whose driver is in effect, kernel or own");
