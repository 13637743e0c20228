// SPDX-License-Identifier: GPL-2.0
/*
 * Times the overflow handlers of whoever samples cycles on CPU 0 when it is loaded. It must stay
 * loaded until their counters are gone.
 */
#include <linux/module.h>
#include <linux/perf_event.h>
#include <linux/sched/clock.h>

static unsigned long calls, total_ns, longest_ns;
module_param(calls, ulong, 0444);
module_param(total_ns, ulong, 0444);
module_param(longest_ns, ulong, 0444);

static perf_overflow_handler_t timed_handler;

static void time_handler(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	u64 before = sched_clock(), start = sched_clock();
	unsigned long took;

	timed_handler(event, data, regs);
	took = sched_clock() - start - (start - before);
	calls++;
	total_ns += took;
	longest_ns = max(longest_ns, took);
}

static int __init stopwatch_init(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.disabled = 1,
	};
	struct perf_event *own = perf_event_create_kernel_counter(&attr, 0, NULL, NULL, NULL);
	struct perf_event *event;

	if (IS_ERR(own))
		return PTR_ERR(own);
	mutex_lock(&own->ctx->mutex);
	list_for_each_entry(event, &own->ctx->event_list, event_entry) {
		if (timed_handler || !is_sampling_event(event) || is_software_event(event))
			continue;
		timed_handler = event->overflow_handler;
		WRITE_ONCE(event->overflow_handler, time_handler);
	}
	mutex_unlock(&own->ctx->mutex);
	perf_event_release_kernel(own);
	return timed_handler ? 0 : -ENOENT;
}

static void __exit stopwatch_exit(void)
{
}

module_init(stopwatch_init);
module_exit(stopwatch_exit);
MODULE_DESCRIPTION("Times overflow handlers for fieldprof's benchmark");
MODULE_LICENSE("GPL");
