// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU that goes offline breaks up its groups of events, and one that is still on its way up does
 * not form them. So a group of two, which is never even enabled, tells by its size whether the CPU
 * has been away, however briefly.
 */
#include <unistd.h>

#include "source/perf_set.h"
#include "source/cpu_sentinel.h"

void sentinel_close(struct sentinel *sentinel)
{
	if (sentinel->member >= 0)
		close(sentinel->member);
	if (sentinel->leader >= 0)
		close(sentinel->leader);
	*sentinel = SENTINEL_CLOSED;
}

bool sentinel_open(struct sentinel *sentinel, int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = 1,
	};

	sentinel->leader = perf_open(&attr, -1, cpu, -1);
	sentinel->member = sentinel->leader < 0 ? -1 : perf_open(&attr, -1, cpu, sentinel->leader);
	if (sentinel->member < 0)
		sentinel_close(sentinel);
	return sentinel->member >= 0;
}

bool sentinel_stands(const struct sentinel *sentinel)
{
	u64 reading[3]; /* the group's size, and a count for each */

	return sentinel->member >= 0 &&
	       read(sentinel->leader, reading, sizeof(reading)) == sizeof(reading);
}
