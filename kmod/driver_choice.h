/* SPDX-License-Identifier: GPL-2.0 */
/*
 * driver_choice.h: chooses the PMU driver for a core's events: the kernel's or, on an e500 where
 * that does not count, the module's own.
 *
 * Context: process.
 */
#ifndef FIELDPROF_DRIVER_CHOICE_H
#define FIELDPROF_DRIVER_CHOICE_H

#include <linux/netlink.h>
#include <linux/perf_event.h>

/*
 * Makes @attr, a core's event, fit for kernel counters of the driver in effect. That stays in
 * effect until the last driver_choice_put(), which must follow the counters' release. A failure sets @ack.
 */
int driver_choice_get(struct perf_event_attr *attr, struct netlink_ext_ack *ack);
void driver_choice_put(void);

/* Whether the module's own driver would take the event. This leaves the PMU alone. */
int driver_choice_check(u32 type, u64 config, struct netlink_ext_ack *ack);

void driver_choice_exit(void);

#endif
