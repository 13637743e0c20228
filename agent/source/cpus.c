// SPDX-License-Identifier: GPL-2.0
#include <sched.h>
#include <stdio.h>

#include "base/file.h"
#include "source/cpus.h"

_Static_assert(CPUSET_MAX <= 8 * sizeof(cpu_set_t), "every CPU fits an affinity mask");

struct cpuset cpus_online(const struct machine *machine)
{
	char *text = file_text("%s/sys/devices/system/cpu/online", machine->root);
	struct cpuset cpus;

	if (!text || !*text || !cpuset_parse(&cpus, text))
		cpus = machine->cpus;
	free(text);
	return cpus;
}

void cpus_join(struct cpuset *set, const struct cpuset *other)
{
	for_each_cpu(cpu, other)
		cpuset_add(set, cpu);
}

struct cpuset cpus_without_pmu(const struct machine *machine)
{
	struct cpuset with = {}, without = {};

	vec_for_each(cluster, &machine->clusters)
		cpus_join(&with, &cluster->cpus);
	for_each_cpu(cpu, &machine->cpus)
		if (!cpuset_has(&with, cpu))
			cpuset_add(&without, cpu);
	return without;
}

struct cpuset cpus_allowed(void)
{
	struct cpuset cpus = {};
	cpu_set_t mask;

	if (sched_getaffinity(0, sizeof(mask), &mask))
		return cpus;
	for (int cpu = 0; cpu < CPUSET_MAX; cpu++)
		if (CPU_ISSET(cpu, &mask))
			cpuset_add(&cpus, cpu);
	return cpus;
}

static bool confine_to(const struct cpuset *cpus)
{
	cpu_set_t mask;

	CPU_ZERO(&mask);
	for_each_cpu(cpu, cpus)
		CPU_SET(cpu, &mask);
	return !sched_setaffinity(0, sizeof(mask), &mask);
}

struct home cpus_leave(void)
{
	return (struct home){ cpus_allowed(), sched_getcpu() };
}

bool cpus_visit(int cpu)
{
	struct cpuset one = {};

	cpuset_add(&one, cpu);
	return confine_to(&one);
}

/* The kernel leaves offline CPUs out when it tells the mask. A free thread must get them back. */
void cpus_return(const struct machine *machine, const struct home *home)
{
	struct cpuset online = cpus_online(machine), cpus = home->allowed;
	bool was_free = true;

	for_each_cpu(cpu, &online)
		was_free &= cpuset_has(&home->allowed, cpu);
	if (was_free)
		cpus_join(&cpus, &machine->cpus);
	if (home->cpu >= 0 && home->cpu < CPUSET_MAX)
		cpus_visit(home->cpu);
	confine_to(&cpus);
}

const char *cpus_format(const struct cpuset *cpus, char buffer[CPUS_TEXT_BYTES])
{
	char *at = buffer + sprintf(buffer, cpuset_count(cpus) == 1 ? "CPU" : "CPUs");
	char separator = ' ';

	for (int cpu = cpuset_next(cpus, 0); cpu >= 0; cpu = cpuset_next(cpus, cpu + 1)) {
		int first = cpu;

		if (at + sizeof(",1022-1023,...") > buffer + CPUS_TEXT_BYTES) {
			sprintf(at, ",...");
			break;
		}
		while (cpuset_next(cpus, cpu + 1) == cpu + 1)
			cpu++;
		at += sprintf(at, "%c%d", separator, first);
		if (cpu > first)
			at += sprintf(at, "-%d", cpu);
		separator = ',';
	}
	return buffer;
}
