/* SPDX-License-Identifier: GPL-2.0 */
/* delivery.h: a capture's rings, and the worker that sends their records to the agent's socket. */
#ifndef FIELDPROF_DELIVERY_H
#define FIELDPROF_DELIVERY_H

#include <linux/cpumask.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "request.h"
#include "ring.h"

struct delivery {
	struct ring __percpu *rings; /* with no data on CPUs that are not sampled */
	struct recipient owner;
	struct record_log *log; /* in place of a socket, if there is either */
	unsigned long pages; /* charged to the rings' share of memory */
	struct irq_work wake;
	struct delayed_work work;
	struct mutex lock; /* makes the worker and a flush one reader */
};

/* Gives each sampled CPU a ring. Returns -EDQUOT if that would pass the rings' share of memory. */
int delivery_init(struct delivery *delivery, const struct capture_request *request);
/* No handler may still be writing. */
void delivery_destroy(struct delivery *delivery);

/* Sends every record committed before the call. Returns false if some have to wait. */
bool delivery_flush(struct delivery *delivery);

/* Sends one FIELDPROF_CMD_SAMPLES. Returns -EAGAIN if the socket has no room for it. */
int delivery_send(const struct recipient *to, int cpu, const void *records, u32 len);

#endif
