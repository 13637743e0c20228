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
	u64 missing_events; /* a bit for each of the first 64 codes that the PMU denies having */
	char *title; /* the core's name, for people */
};

/* The measured CPUs that have a PMU, where others have none, as on the i.MX 6Quad. */
struct machine_part {
	char *name; /* "cpu0", "cpu0-1" or "cpu0+2"; NULL if there is no such part */
	struct cpuset cpus;
};

struct machine {
	const char *root; /* NULL if it is imagined */
	const struct catalog *catalog;
	struct cpuset cpus; /* all that are possible */
	VEC(struct cluster) clusters; /* at least one */
	string_vec other_pmus; /* in sysfs, outside the cores */
	struct machine_part part;
};

/* @root holds proc/ and sys/; it is "" for this machine. Both arguments are borrowed. */
void machine_init(struct machine *machine, const char *root, const struct catalog *catalog);
/* A machine with one CPU, of which only the catalogue tells. @core may be NULL. */
void machine_imagine(struct machine *machine, const struct catalog *catalog, struct core *core,
		     const char *pmu);
/*
 * Finds the part, for adding up the counts of @cpus, or of all for NULL. From then on the names of
 * the cores' events say which CPUs they stand for.
 */
void machine_find_part(struct machine *machine, const struct cpuset *cpus);
void machine_free(struct machine *machine);

bool cluster_implements(const struct cluster *cluster, u64 code);

/* A file of a PMU's folder in sysfs, to free(), or NULL. */
char *machine_pmu_file(const struct machine *machine, const char *pmu, const char *file);
/* Appends the names in such a folder. Both may be "", to list the PMUs. */
void machine_pmu_list(const struct machine *machine, const char *pmu, const char *folder,
		      string_vec *names);

#endif
