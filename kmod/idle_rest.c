// SPDX-License-Identifier: GPL-2.0
#include <linux/timer.h>

#include "idle_rest.h"
#include "perf_private.h"
#include "sampler.h"

/* A load that so many samples in a row have missed is too light to matter. */
#define IDLE_SAMPLES 100
/* Bounds the wait where the timers' softirq is a thread, which a real-time task can starve. */
#define REST_NS NSEC_PER_SEC

/* While it has a counter, only its CPU changes it, with interrupts off. */
struct idle_rest {
	struct timer_list watch; /* never wakes the CPU */
	struct perf_event *counter; /* NULL until its first sample */
	unsigned int idle_samples;
};

static DEFINE_PER_CPU(struct idle_rest, rests);

static void look_for_work(struct timer_list *watch)
{
	struct idle_rest *rest = container_of(watch, struct idle_rest, watch);
	const struct sampler *sampler = rest->counter->overflow_handler_context;
	unsigned long flags;

	local_irq_save(flags);
	if (perf_private_is_local(rest->counter) && rest->idle_samples == IDLE_SAMPLES) {
		if (is_idle_task(current)) {
			mod_timer(watch, jiffies + 1);
		} else {
			rest->idle_samples = 0;
			perf_private_restart_timer(rest->counter, sampler->period);
		}
	}
	local_irq_restore(flags);
}

void idle_rest_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct idle_rest *rest = this_cpu_ptr(&rests);

	sampler_handler(event->overflow_handler_context)(event, data, regs);
	if (!rest->counter) {
		rest->counter = event;
		timer_setup(&rest->watch, look_for_work, TIMER_DEFERRABLE | TIMER_PINNED);
	}
	if (!is_idle_task(current) || in_serving_softirq()) {
		rest->idle_samples = 0;
	} else if (rest->idle_samples < IDLE_SAMPLES) {
		rest->idle_samples++;
	}
	if (rest->idle_samples == IDLE_SAMPLES) {
		perf_private_set_interval(event, REST_NS);
		mod_timer(&rest->watch, jiffies + 1);
	}
}

void idle_rest_cancel(int cpu)
{
	struct idle_rest *rest = per_cpu_ptr(&rests, cpu);

	if (rest->counter)
		timer_delete_sync(&rest->watch);
	rest->counter = NULL;
	rest->idle_samples = 0;
}
