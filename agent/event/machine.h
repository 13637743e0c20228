/* SPDX-License-Identifier: GPL-2.0 */
/* event/machine.h: this machine's CPUs, and the PMUs and cores that they have. */
#ifndef EVENT_MACHINE_H
#define EVENT_MACHINE_H

#include "base/cpuset.h"
#include "event/catalog.h"

/* The CPUs that share both a PMU and a kind of core. */
struct cluster {
	char *pmu; /* its name in sysfs; empty if the kernel has no driver for it */
	u32 type;
	struct cpuset cpus;
	struct core *core; /* NULL if the catalogue does not know it */
	char *title; /* the core's name, for people */
};

struct machine {
	const char *root;
	const struct catalog *catalog;
	struct cpuset cpus; /* all that are possible */
	VEC(struct cluster) clusters; /* at least one */
};

/* @root holds proc/ and sys/; it is "" for this machine. Both arguments are borrowed. */
void machine_init(struct machine *machine, const char *root, const struct catalog *catalog);
void machine_free(struct machine *machine);

/* A file of a PMU's folder in sysfs, to free(), or NULL. */
char *machine_pmu_file(const struct machine *machine, const char *pmu, const char *file);
/* Appends the names in such a folder. Both may be "", to list the PMUs. */
void machine_pmu_list(const struct machine *machine, const char *pmu, const char *folder,
		      string_vec *names);

#endif
