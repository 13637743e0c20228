// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU that goes offline breaks up its groups of events. So a group of two, which is never even
 * enabled, tells by its size whether the CPU has been away, however briefly.
 */
#include <linux/netlink.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "source/hotplug.h"
#include "source/perf_set.h"

#define KERNEL_UEVENTS 1

struct sentinel {
	int cpu;
	int leader;
	int member;
};

struct hotplug {
	int uevent_fd;
	VEC(struct sentinel) sentinels;
};

static void sentinel_close(struct sentinel *sentinel)
{
	if (sentinel->member >= 0)
		close(sentinel->member);
	if (sentinel->leader >= 0)
		close(sentinel->leader);
	sentinel->leader = sentinel->member = -1;
}

static bool sentinel_open(struct sentinel *sentinel)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = PERF_FORMAT_GROUP,
		.disabled = 1,
	};

	sentinel->leader = perf_open(&attr, -1, sentinel->cpu, -1);
	if (sentinel->leader >= 0)
		sentinel->member = perf_open(&attr, -1, sentinel->cpu, sentinel->leader);
	return sentinel->member >= 0;
}

static bool sentinel_stands(const struct sentinel *sentinel)
{
	u64 reading[3]; /* the group's size, and a count for each */

	return sentinel->member >= 0 &&
	       read(sentinel->leader, reading, sizeof(reading)) == sizeof(reading);
}

static int open_uevents(int epoll_fd)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	struct epoll_event readable = { .events = EPOLLIN | EPOLLET };
	int fd =
		socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && !bind(fd, (struct sockaddr *)&address, sizeof(address)))
		epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &readable);
	return fd;
}

struct hotplug *hotplug_open(const struct cpuset *cpus, int epoll_fd)
{
	struct hotplug *hotplug = mem_new(struct hotplug);
	struct cpuset online;

	hotplug->uevent_fd = open_uevents(epoll_fd);
	for_each_cpu(cpu, cpus)
		vec_push(&hotplug->sentinels, (struct sentinel){ cpu, -1, -1 });
	if (!hotplug_find_fresh(hotplug, &online))
		hotplug->sentinels.len = 0;
	return hotplug;
}

void hotplug_close(struct hotplug *hotplug)
{
	if (!hotplug)
		return;
	vec_for_each(sentinel, &hotplug->sentinels)
		sentinel_close(sentinel);
	vec_free(&hotplug->sentinels);
	if (hotplug->uevent_fd >= 0)
		close(hotplug->uevent_fd);
	free(hotplug);
}

bool hotplug_announced(struct hotplug *hotplug)
{
	bool announced = false;
	char start[32] = "";
	ssize_t len;

	while ((len = recv(hotplug->uevent_fd, start, sizeof(start) - 1, 0)) >= 0 ||
	       errno == ENOBUFS)
		announced |= len < 0 || strstr(start, "@/devices/system/cpu/") ||
			     strstr(start, "@/module/");
	return announced;
}

bool hotplug_find_fresh(struct hotplug *hotplug, struct cpuset *fresh)
{
	*fresh = (struct cpuset){};
	vec_for_each(sentinel, &hotplug->sentinels) {
		if (sentinel_stands(sentinel))
			continue;
		sentinel_close(sentinel);
		if (sentinel_open(sentinel))
			cpuset_add(fresh, sentinel->cpu);
	}
	return cpuset_next(fresh, 0) >= 0;
}
