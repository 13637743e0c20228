// SPDX-License-Identifier: GPL-2.0
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "source/perf_set.h"
#include "source/cpu_sentinel.h"

#define WAKEUP_SHARE 4

int perf_open(struct perf_event_attr *attr, int tid, int cpu, int group_fd)
{
	attr->size = sizeof(*attr);
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

void perf_set_copy_tids(struct perf_set *set, const u32_vec *tids)
{
	vec_for_each(tid, tids)
		vec_push(&set->tids, *tid);
}

static void close_lane(struct perf_lane *lane)
{
	perf_ring_unmap(&lane->ring);
	vec_for_each(fd, &lane->fds)
		if (*fd >= 0)
			close(*fd);
	vec_free(&lane->fds);
}

static void close_lanes(struct perf_set *set)
{
	vec_for_each(lane, &set->lanes)
		close_lane(lane);
	vec_free(&set->lanes);
}

static int attach_ring(struct perf_set *set, struct perf_lane *lane, struct error *err)
{
	/* A dead thread's descriptor stays hung up, which must wake us only once. */
	struct epoll_event readable = { .events = EPOLLIN | EPOLLET };
	int owner = -1;

	vec_for_each(fd, &lane->fds) {
		if (*fd < 0)
			continue;
		if (owner < 0 ? !perf_ring_map(&lane->ring, *fd, set->ring_bytes) :
				ioctl(*fd, PERF_EVENT_IOC_SET_OUTPUT, owner)) {
			error_describe_errno(err, "cannot map perf's ring buffer");
			return err->code = -ENOMEM;
		}
		if (owner < 0)
			owner = *fd;
		epoll_ctl(set->epoll_fd, EPOLL_CTL_ADD, *fd, &readable);
	}
	return 0;
}

static int open_in_group(struct perf_set *set, int cpu, size_t thread, int group_fd)
{
	return perf_open(&set->attr, set->tids.len ? (int)set->tids.at[thread] : -1, cpu, group_fd);
}

static int open_one(struct perf_set *set, const struct perf_lane *lane, size_t thread)
{
	const struct perf_lane *leaders;

	if (!set->leader)
		return open_in_group(set, lane->cpu, thread, -1);
	leaders = &set->leader->lanes.at[lane - set->lanes.at];
	if (thread < leaders->fds.len && leaders->fds.at[thread] >= 0)
		return open_in_group(set, lane->cpu, thread, leaders->fds.at[thread]);
	/* It is missing for the same reason as its leader. */
	errno = set->tids.len ? ESRCH : ENODEV;
	return -1;
}

/* Returns how many descriptors it opened. */
static int open_descriptors(struct perf_set *set, struct perf_lane *lane, struct error *err)
{
	int opened = 0;

	for (size_t i = 0; i < MAX(set->tids.len, 1); i++) {
		int fd = open_one(set, lane, i);

		if (fd < 0 && errno != (set->tids.len ? ESRCH : ENODEV))
			return error_errno(err, "perf_event_open");
		vec_push(&lane->fds, fd);
		opened += fd >= 0;
	}
	return (set->ring_bytes ? attach_ring(set, lane, err) : 0) ?: opened;
}

/*
 * The kernel accepts an event for a CPU that is on its way up, but never starts it, and calls it
 * enabled for as long as anything has ever counted there. Such a CPU is taken to be offline.
 */
static int open_lane(struct perf_set *set, struct perf_lane *lane, struct error *err)
{
	struct sentinel sentinel;
	bool guarded;
	int opened;

	if (set->tids.len)
		return open_descriptors(set, lane, err);
	guarded = sentinel_open(&sentinel, lane->cpu);
	if (!guarded && errno == ENODEV)
		return 0;
	opened = open_descriptors(set, lane, err);
	if (guarded && !sentinel_stands(&sentinel)) {
		close_lane(lane);
		opened = 0;
	}
	/* This can take 20 ms. A counter that had no ring yet would drop its samples unseen. */
	sentinel_close(&sentinel);
	return opened;
}

static int open_lanes(struct perf_set *set, const struct cpuset *cpus, struct error *err)
{
	bool any = false;

	set->attr.watermark = 1;
	set->attr.wakeup_watermark = set->is_prompt ? 1 : set->ring_bytes / WAKEUP_SHARE;
	if (cpus)
		for_each_cpu(cpu, cpus)
			vec_push(&set->lanes, (struct perf_lane){ .cpu = cpu });
	else
		vec_push(&set->lanes, (struct perf_lane){ .cpu = -1 });

	vec_for_each(lane, &set->lanes) {
		int opened = open_lane(set, lane, err);

		if (opened < 0)
			return opened;
		any |= opened;
	}
	return any || !set->tids.len ?
		       0 :
		       error_set(err, -ESRCH, "all of the target's threads have ended");
}

int perf_set_open(struct perf_set *set, const struct cpuset *cpus, struct error *err)
{
	for (;;) {
		int ret = open_lanes(set, cpus, err);

		if (!ret)
			return 0;
		close_lanes(set);
		if (ret != -ENOMEM || set->ring_bytes <= (size_t)getpagesize())
			return ret;
		set->ring_bytes /= 2;
	}
}

void perf_set_free(struct perf_set *set)
{
	close_lanes(set);
	vec_free(&set->tids);
}

int perf_set_reopen(struct perf_set *set, struct perf_lane *lane, struct error *err)
{
	int opened;

	close_lane(lane);
	opened = open_lane(set, lane, err);
	return MIN(opened, 0);
}

bool perf_lane_ioctl(const struct perf_lane *lane, unsigned long request, void *argument)
{
	bool taken = true;

	vec_for_each(fd, &lane->fds)
		taken &= *fd < 0 || !ioctl(*fd, request, argument);
	return taken;
}

bool perf_set_ioctl(const struct perf_set *set, unsigned long request, void *argument)
{
	bool taken = true;

	vec_for_each(lane, &set->lanes)
		taken &= perf_lane_ioctl(lane, request, argument);
	return taken;
}
