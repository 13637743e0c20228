/* SPDX-License-Identifier: GPL-2.0 */
/* sampler.h: the overflow handler, which records a sample and sets the coming period. */
#ifndef FIELDPROF_SAMPLER_H
#define FIELDPROF_SAMPLER_H

#include <linux/perf_event.h>

#include "ring.h"

struct sampler_cpu;

/* Shared by all counters of one event, inherited ones too. The owner fills in all but @cpus. */
struct sampler {
	struct sampler_cpu __percpu *cpus;
	struct pid_namespace *pid_ns; /* NULL for the initial one */
	u32 period; /* changed with WRITE_ONCE() at any time */
	enum fieldprof_trigger trigger;
	u8 event_index;
	bool jitter;
};

int sampler_init(struct sampler *sampler, struct ring __percpu *rings);
/* Also takes a sampler that was never initialised. */
void sampler_destroy(struct sampler *sampler);

/* A perf_overflow_handler_t, whose context is the sampler. */
void sampler_overflow(struct perf_event *event, struct perf_sample_data *data,
		      struct pt_regs *regs);

/* Fills in the lost and throttled fields of @total. */
void sampler_read(const struct sampler *sampler, int cpu_id, struct fieldprof_total *total);

#endif
