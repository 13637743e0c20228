// SPDX-License-Identifier: GPL-2.0
/* Loads and unloads the module: sets up each part in order, and takes them down in reverse. */
#include <linux/module.h>

#include "address_lookup.h"
#include "black_box.h"
#include "boot_capture.h"
#include "box_feeder.h"
#include "capture.h"
#include "compat.h"
#include "driver_choice.h"
#include "module_layout.h"
#include "netlink.h"
#include "page_tables.h"
#include "stack_walk.h"
#include "task_filter.h"

/* Built in, this runs before the other CPUs are up, and before the network's code. */
static int __init sampling_init(void)
{
	int err = stack_walk_init();

	if (err)
		return err;
	page_tables_init();
	address_lookup_init();
	err = task_filter_init();
	if (err)
		goto exit_walk;
	err = capture_hotplug_init();
	if (err)
		goto exit_filter;
	boot_capture_start();
	return 0;

exit_filter:
	task_filter_exit();
exit_walk:
	stack_walk_exit();
	return err;
}

static void sampling_exit(void)
{
	box_feeder_exit();
	boot_capture_exit();
	black_box_exit();
	capture_hotplug_exit();
	task_filter_exit();
	address_lookup_exit();
	stack_walk_exit();
}

static int early_err __initdata;

#ifndef MODULE
static int __init fieldprof_early_init(void)
{
	early_err = sampling_init();
	return early_err;
}
early_initcall(fieldprof_early_init);
#endif

static int __init fieldprof_init(void)
{
	int err = __is_defined(MODULE) ? sampling_init() : early_err;

	if (err)
		return err;
	boot_capture_init();
	black_box_init();
	box_feeder_init();
	err = fieldprof_netlink_init();
	if (err) {
		sampling_exit();
		return err;
	}
	module_layout_init();
	return 0;
}

/* Each capture that has a socket pins the module, so there are none left. */
static void __exit fieldprof_exit(void)
{
	module_layout_exit();
	fieldprof_netlink_exit();
	driver_choice_exit();
	sampling_exit();
}

postcore_initcall(fieldprof_init);
module_exit(fieldprof_exit);

MODULE_DESCRIPTION("Low-cost PMU sampling over generic netlink");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(FIELDPROF_GENL_NAME);
