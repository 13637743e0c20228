// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "capture.h"
#include "compat.h"
#include "netlink.h"

static int __init fieldprof_init(void)
{
	int err = capture_hotplug_init();

	if (err)
		return err;
	err = fieldprof_netlink_init();
	if (err)
		capture_hotplug_exit();
	return err;
}

/* Each capture pins the module, so there are none left. */
static void __exit fieldprof_exit(void)
{
	fieldprof_netlink_exit();
	capture_hotplug_exit();
}

module_init(fieldprof_init);
module_exit(fieldprof_exit);

MODULE_DESCRIPTION("Low-cost PMU sampling over generic netlink");
MODULE_LICENSE("GPL");
MODULE_ALIAS_GENL_FAMILY(FIELDPROF_GENL_NAME);
