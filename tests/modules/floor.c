// SPDX-License-Identifier: GPL-2.0
/* Samples cycles on CPU 0 with a handler that only counts: what no profiler can go below. */
#include <linux/module.h>
#include <linux/perf_event.h>

static unsigned int period = 100000;
module_param(period, uint, 0);

static unsigned int samples;
module_param(samples, uint, 0644);

static struct perf_event *counter;

static void count_sample(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	samples++;
}

static int __init floor_init(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = period,
	};

	counter = perf_event_create_kernel_counter(&attr, 0, NULL, count_sample, NULL);
	return PTR_ERR_OR_ZERO(counter);
}

static void __exit floor_exit(void)
{
	perf_event_release_kernel(counter);
}

module_init(floor_init);
module_exit(floor_exit);
MODULE_DESCRIPTION("The floor of fieldprof's benchmark");
MODULE_LICENSE("GPL");
