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

enum driver {
	DRIVER_AUTO,
	DRIVER_KERNEL,
	DRIVER_OWN
};

static const char *const names[] = {
	[DRIVER_AUTO] = "auto",
	[DRIVER_KERNEL] = "kernel",
	[DRIVER_OWN] = "own",
};

static DEFINE_MUTEX(choice_lock); /* guards what follows */
static enum driver wanted;
static enum driver probed; /* DRIVER_AUTO until a probe has an answer */
static enum driver in_use; /* while there are users */
static unsigned int users;

/* Has the kernel's driver count this thread's cycles. That tells nothing if the PMU is full. */
static enum driver probe(void)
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
		return DRIVER_AUTO;
	/* A counter that was never programmed may hold anything, so only growth counts. */
	before = perf_event_read_value(event, &enabled, &running_before);
	udelay(PROBE_US);
	after = perf_event_read_value(event, &enabled, &running_after);
	perf_event_release_kernel(event);

	if (after != before)
		return DRIVER_KERNEL;
	if (running_after - running_before < PROBE_US * NSEC_PER_USEC / 2)
		return DRIVER_AUTO;
	pr_info("the kernel's e500 driver does not count; using the module's own\n");
	return DRIVER_OWN;
}

/* Probes as late as it can: where an emulator has no PMU, touching it is an oops. */
static enum driver choose(void)
{
	if (users)
		return in_use;
	if (wanted != DRIVER_AUTO)
		return wanted;
	if (probed == DRIVER_AUTO && e500_is_present())
		probed = probe();
	return probed == DRIVER_OWN ? DRIVER_OWN : DRIVER_KERNEL;
}

static enum driver in_effect(void)
{
	enum driver driver;

	mutex_lock(&choice_lock);
	driver = choose();
	mutex_unlock(&choice_lock);
	return driver;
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

int driver_choice_get(struct perf_event_attr *attr, struct netlink_ext_ack *ack)
{
	int err = 0;

	mutex_lock(&choice_lock);
	in_use = choose();
	if (in_use == DRIVER_OWN)
		err = get_own(attr, ack);
	if (!err)
		users++;
	mutex_unlock(&choice_lock);
	return err;
}

void driver_choice_put(void)
{
	mutex_lock(&choice_lock);
	if (!--users && in_use == DRIVER_OWN)
		e500_release();
	mutex_unlock(&choice_lock);
}

int driver_choice_check(u32 type, u64 config, struct netlink_ext_ack *ack)
{
	if (!fieldprof_is_core_event(type) || in_effect() != DRIVER_OWN)
		return refuse(ack, -ENODEV, "the event goes to a driver of the kernel's");
	return check_own(type, config, ack);
}

void driver_choice_exit(void)
{
	e500_exit();
}

static int set_wanted(const char *text, const struct kernel_param *param)
{
	int driver = sysfs_match_string(names, text), err = 0;

	if (driver < 0)
		return driver;
	if (driver == DRIVER_OWN && !e500_is_present())
		return -ENODEV;

	mutex_lock(&choice_lock);
	if (users && driver != wanted)
		err = -EBUSY;
	else
		wanted = driver;
	mutex_unlock(&choice_lock);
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
