/* SPDX-License-Identifier: GPL-2.0 */
/* source/cpus.h: which CPUs can be tried, how to get onto each, and what to call them. */
#ifndef SOURCE_CPUS_H
#define SOURCE_CPUS_H

#include "event/machine.h"

#define CPUS_TEXT_BYTES 64

/* All of the machine's, if it does not say. */
struct cpuset cpus_online(const struct machine *machine);
/* Those that belong to no PMU, while others do. */
struct cpuset cpus_without_pmu(const struct machine *machine);
void cpus_join(struct cpuset *set, const struct cpuset *other);

/*
 * Where this thread may run. The others are never visited: an isolated CPU's real-time task must
 * not be disturbed, and might never let this thread run again.
 */
struct cpuset cpus_allowed(void);

/* What this thread goes back to after its visits. */
struct home {
	struct cpuset allowed;
	int cpu;
};

struct home cpus_leave(void);
/* Moves this thread there. Returns false if it cannot go. */
bool cpus_visit(int cpu);
void cpus_return(const struct machine *machine, const struct home *home);

/* "CPU 1", or "CPUs 0,2-3". A list that is too long ends in dots. */
const char *cpus_format(const struct cpuset *cpus, char buffer[CPUS_TEXT_BYTES]);
/* The same, until the end of the enclosing block. */
#define cpus_text(cpus) cpus_format(cpus, (char[CPUS_TEXT_BYTES]){})

#endif
