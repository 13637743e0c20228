/* SPDX-License-Identifier: GPL-2.0 */
/* source/hotplug.h: notices CPUs that have come online, whose perf events must be opened again. */
#ifndef SOURCE_HOTPLUG_H
#define SOURCE_HOTPLUG_H

#include "base/cpuset.h"

struct hotplug;

/*
 * Watches @cpus, and makes @epoll_fd readable at most changes; resuming from suspend is a silent
 * one. Without the right to count whole CPUs it notices nothing, and nothing needs it to.
 */
struct hotplug *hotplug_open(const struct cpuset *cpus, int epoll_fd);
/* Takes NULL. */
void hotplug_close(struct hotplug *hotplug);

/* Whether the kernel has announced a CPU or a module since the last call. This is cheap. */
bool hotplug_announced(struct hotplug *hotplug);
/* Finds the CPUs that have come online since the last call. Returns whether there are any. */
bool hotplug_find_fresh(struct hotplug *hotplug, struct cpuset *fresh);

#endif
