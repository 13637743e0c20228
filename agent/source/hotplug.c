// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/netlink.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/vec.h"
#include "source/hotplug.h"
#include "source/cpu_sentinel.h"

#define KERNEL_UEVENTS 1

struct watched_cpu {
	int cpu;
	struct sentinel sentinel;
};

struct hotplug {
	int uevent_fd;
	VEC(struct watched_cpu) cpus;
};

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
		vec_push(&hotplug->cpus, (struct watched_cpu){ cpu, SENTINEL_CLOSED });
	if (!hotplug_find_fresh(hotplug, &online))
		hotplug->cpus.len = 0;
	return hotplug;
}

void hotplug_close(struct hotplug *hotplug)
{
	if (!hotplug)
		return;
	vec_for_each(watched, &hotplug->cpus)
		sentinel_close(&watched->sentinel);
	vec_free(&hotplug->cpus);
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
	vec_for_each(watched, &hotplug->cpus) {
		if (sentinel_stands(&watched->sentinel))
			continue;
		sentinel_close(&watched->sentinel);
		if (sentinel_open(&watched->sentinel, watched->cpu))
			cpuset_add(fresh, watched->cpu);
	}
	return cpuset_next(fresh, 0) >= 0;
}
