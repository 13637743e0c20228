/* SPDX-License-Identifier: GPL-2.0 */
/* arch/e500_events.h: what each core of the e500 family can count, and on which counters. */
#ifndef FIELDPROF_ARCH_E500_EVENTS_H
#define FIELDPROF_ARCH_E500_EVENTS_H

#include <linux/perf_event.h>

struct e500_event {
	u32 pmlca;
	u32 pmlcb;
	unsigned int nr_counters; /* it fits those below this number */
};

/* How many counters this core has, or 0 if it is not of the family. */
unsigned int e500_nr_counters(void);

/*
 * Gives the raw config for a generic, cache or raw event, with the meaning that the kernel's
 * driver gives it. Returns -EOPNOTSUPP if the core has no such event, and -EINVAL for a raw config
 * that is out of range.
 */
int e500_raw_config(u32 type, u64 config, u64 *raw);

/* @attr has a config from e500_raw_config(). */
struct e500_event e500_encode(const struct perf_event_attr *attr);

#endif
