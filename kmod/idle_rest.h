/* SPDX-License-Identifier: GPL-2.0 */
/*
 * idle_rest.h: slows the timer of cpu-clock down on a CPU that has been idle for long, until that
 * CPU is busy at a tick. Idle time is then short of samples. It serves one counter on each CPU.
 */
#ifndef FIELDPROF_IDLE_REST_H
#define FIELDPROF_IDLE_REST_H

#include <linux/perf_event.h>

/* In place of sampler_handler(), which it calls. */
void idle_rest_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs);
/* Must come between disabling the counter of @cpu and releasing it. Context: process. */
void idle_rest_cancel(int cpu);

#endif
