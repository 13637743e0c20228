/* SPDX-License-Identifier: GPL-2.0 */
/* base/cpuset.h: sets of CPU numbers. The C library's cpu_set_t cannot skip to its next CPU. */
#ifndef BASE_CPUSET_H
#define BASE_CPUSET_H

#include "base/types.h"

#define CPUSET_MAX 1024

struct cpuset {
	u32 words[CPUSET_MAX / 32];
};

static inline void cpuset_add(struct cpuset *set, int cpu)
{
	set->words[cpu / 32] |= 1U << cpu % 32;
}

static inline bool cpuset_has(const struct cpuset *set, int cpu)
{
	return set->words[cpu / 32] >> cpu % 32 & 1;
}

/* The first CPU from @cpu on, or -1. */
int cpuset_next(const struct cpuset *set, int cpu);
int cpuset_count(const struct cpuset *set);
bool cpuset_overlap(const struct cpuset *a, const struct cpuset *b);
void cpuset_intersect(struct cpuset *set, const struct cpuset *other);

/* Takes the kernel's list form, "0,2-3". An empty text is the empty set. */
bool cpuset_parse(struct cpuset *set, const char *text);

#define for_each_cpu(cpu, set) \
	for (int cpu = cpuset_next(set, 0); cpu >= 0; cpu = cpuset_next(set, cpu + 1))

#endif
