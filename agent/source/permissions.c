// SPDX-License-Identifier: GPL-2.0
/* Asks the kernel what it would let us count. */
#include <unistd.h>

#include "source/perf_set.h"
#include "source/source.h"

/* Returns 0 or an errno. */
static int try_open(struct perf_event_attr *attr, int tid, int cpu)
{
	int fd = perf_open(attr, tid, cpu, -1);

	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

bool source_can_count(const struct event *event)
{
	struct perf_event_attr attr = {
		.type = event->type,
		.config = event->config[0],
		.config1 = event->config[1],
		.config2 = event->config[2],
		.disabled = 1,
	};
	int number;

	/* The kernel's driver would freeze a running capture's counters as it refused. */
	if (kmod_drives(event))
		return kmod_can_count(event);

	number = event->system ? try_open(&attr, -1, cpuset_next(&event->cpus, 0)) :
				 try_open(&attr, 0, -1);
	if (number == EACCES && !event->system) {
		attr.exclude_kernel = attr.exclude_hv = 1;
		number = try_open(&attr, 0, -1);
	}
	return number != ENOENT && number != EOPNOTSUPP && number != EINVAL && number != ENXIO;
}

bool perf_may_count_kernel(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY };

	return try_open(&attr, 0, -1) != EACCES;
}
