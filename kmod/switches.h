/* SPDX-License-Identifier: GPL-2.0 */
/*
 * switches.h: writes a capture's records of scheduling: see struct fieldprof_switch. Nothing is
 * kept for any thread, so it is the agent that turns them into waits.
 *
 * Context: process, with the capture locked.
 */
#ifndef FIELDPROF_SWITCHES_H
#define FIELDPROF_SWITCHES_H

#include "counter_set.h"

struct switches;

/* Returns NULL if there is no memory. It borrows all that @context points to. */
struct switches *switches_alloc(const struct capture_request *request,
				const struct counter_set_context *context);
/* Even if this fails, it must be stopped. */
int switches_start(struct switches *switches);
/* Takes a last snapshot. */
void switches_stop(struct switches *switches);
/* Takes NULL. A grace period must have passed since it was stopped. */
void switches_free(struct switches *switches);
/* Must follow a CPU's coming online. */
int switches_renew_cpu(struct switches *switches, int cpu);

/*
 * Records what runs on each CPU, and what waits for one. Any record whose time was taken before the
 * call is in its ring after it.
 */
void switches_snapshot(struct switches *switches);
/* Adds FIELDPROF_A_TELLS, and a FIELDPROF_A_TOTAL for each CPU. */
int switches_put_totals(struct switches *switches, struct sk_buff *skb);

#endif
