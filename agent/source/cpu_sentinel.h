/* SPDX-License-Identifier: GPL-2.0 */
/* source/cpu_sentinel.h: tells whether a CPU has been online without a break. */
#ifndef SOURCE_CPU_SENTINEL_H
#define SOURCE_CPU_SENTINEL_H

#include "base/types.h"

struct sentinel {
	int leader;
	int member;
};

#define SENTINEL_CLOSED ((struct sentinel){ -1, -1 })

/* Stays closed, with errno set, if the CPU is offline or this user may not count it. */
bool sentinel_open(struct sentinel *sentinel, int cpu);
void sentinel_close(struct sentinel *sentinel);
/* Whether it is open, and its CPU has been fully online ever since. */
bool sentinel_stands(const struct sentinel *sentinel);

#endif
