/* SPDX-License-Identifier: GPL-2.0 */
/* source/perf_set.h: one perf event, opened on each of some CPUs for each of some threads. */
#ifndef SOURCE_PERF_SET_H
#define SOURCE_PERF_SET_H

#include "base/cpuset.h"
#include "base/error.h"
#include "source/perf_ring.h"

/* A CPU's descriptors, which share a ring. */
struct perf_lane {
	int cpu; /* -1 for any */
	VEC(int) fds; /* by thread; -1 if the thread was dead or the CPU offline */
	struct perf_ring ring;
};

/* The caller fills in all but @lanes. */
struct perf_set {
	struct perf_event_attr attr;
	u32_vec tids; /* a copy; empty to count whole CPUs */
	size_t ring_bytes; /* 0 for no rings; else the set shrinks them until they are allowed */
	bool is_prompt; /* each record wakes the reader */
	int epoll_fd;
	const struct perf_set *leader; /* open on the same CPUs and threads, or NULL */
	VEC(struct perf_lane) lanes;
};

int perf_open(struct perf_event_attr *attr, int tid, int cpu, int group_fd);

void perf_set_copy_tids(struct perf_set *set, const u32_vec *tids);
/* A NULL @cpus makes one lane for any CPU. On failure the set may be opened again. */
int perf_set_open(struct perf_set *set, const struct cpuset *cpus, struct error *err);
void perf_set_free(struct perf_set *set);

/* Opens a lane afresh. What its ring still held is dropped. */
int perf_set_reopen(struct perf_set *set, struct perf_lane *lane, struct error *err);
/* These give the ioctl to every descriptor, and return whether all took it. */
bool perf_lane_ioctl(const struct perf_lane *lane, unsigned long request, void *argument);
bool perf_set_ioctl(const struct perf_set *set, unsigned long request, void *argument);

#endif
