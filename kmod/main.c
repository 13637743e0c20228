// SPDX-License-Identifier: GPL-2.0
/* Loads and unloads the module: sets up each part in order, and takes them down in reverse. */
#include <linux/module.h>

#include "address_lookup.h"
#include "capture.h"
#include "compat.h"
#include "driver_choice.h"
#include "module_layout.h"
#include "netlink.h"
#include "page_tables.h"
#include "stack_walk.h"
#include "task_filter.h"

static int __init fieldprof_init(void)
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
	err = fieldprof_netlink_init();
	if (err)
		goto exit_hotplug;
	module_layout_init();
	return 0;

exit_hotplug:
	capture_hotplug_exit();
exit_filter:
	task_filter_exit();
exit_walk:
	stack_walk_exit();
	return err;
}

/* Each capture pins the module, so there are none left. */
static void __exit fieldprof_exit(void)
{
	module_layout_exit();
	fieldprof_netlink_exit();
	driver_choice_exit();
	capture_hotplug_exit();
	task_filter_exit();
	address_lookup_exit();
	stack_walk_exit();
}

module_init(fieldprof_init);
module_exit(fieldprof_exit);

MODULE_DESCRIPTION("Low-cost PMU sampling over generic netlink");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(FIELDPROF_GENL_NAME);
