/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arch/e500.h: the module's own driver for the counters of the e500 family.
 *
 * Context: process, one caller at a time.
 */
#ifndef FIELDPROF_ARCH_E500_H
#define FIELDPROF_ARCH_E500_H

#include <linux/perf_event.h>

#ifdef CONFIG_FSL_EMB_PERF_EVENT_E500

bool e500_is_present(void);

/* Returns 0 if the core has this generic, cache or raw event, else -EOPNOTSUPP or -EINVAL. */
int e500_check_event(u32 type, u64 config);

/* Takes the PMU on every CPU, or returns -EBUSY. */
int e500_reserve(void);
/* Rewrites such an event, so that kernel counters made from it come to the reserved PMU. */
void e500_adopt_event(struct perf_event_attr *attr);
/* All of those counters must have been released. */
void e500_release(void);

void e500_exit(void);

#else

static inline bool e500_is_present(void)
{
	return false;
}

static inline int e500_check_event(u32 type, u64 config)
{
	return -ENODEV;
}

static inline int e500_reserve(void)
{
	return -ENODEV;
}

static inline void e500_adopt_event(struct perf_event_attr *attr)
{
}

static inline void e500_release(void)
{
}

static inline void e500_exit(void)
{
}

#endif

#endif
