// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/strtab.h"
#include "base/units.h"
#include "event/topology.h"

#define CPU_FOLDER "%s/sys/devices/system/cpu/"
#define MIDR_REVISION_BITS 0xf0000fU

const char *const topology_names[] = {
	"num_cpus", "num_cpus_online", "num_cores", "num_dies", "num_packages",
	"smt_on",   "slots",	       "cpuid",	    NULL,
};

static double count_listed(const struct machine *machine, const char *file)
{
	char *text = file_text(CPU_FOLDER "%s", machine->root, file);
	struct cpuset cpus;
	double count = text && cpuset_parse(&cpus, text) ? (double)cpuset_count(&cpus) : NAN;

	free(text);
	return count;
}

/* How many different sets of siblings there are. */
static double count_sets(const struct machine *machine, const char *file)
{
	struct strtab sets;
	double count;

	strtab_init(&sets);
	for_each_cpu(cpu, &machine->cpus) {
		char *text = file_text(CPU_FOLDER "cpu%d/topology/%s", machine->root, cpu, file);

		if (text)
			strtab_add(&sets, text);
		free(text);
	}
	count = sets.texts.len ? (double)sets.texts.len : NAN;
	strtab_free(&sets);
	return count;
}

/* Frees @text. */
static double number_in(char *text)
{
	u64 number = 0;
	bool known = text && parse_number(text, &number) && number;

	free(text);
	return known ? (double)number : NAN;
}

static double or_else(double value, double fallback)
{
	return isnan(value) ? fallback : value;
}

double topology_value(const struct machine *machine, const char *name)
{
	const struct cluster *first = machine->clusters.at;

	if (!machine->root)
		return NAN;
	if (!strcmp(name, "num_cpus"))
		return count_listed(machine, "present");
	if (!strcmp(name, "num_cpus_online"))
		return count_listed(machine, "online");
	if (!strcmp(name, "num_cores"))
		return or_else(count_sets(machine, "thread_siblings_list"),
			       count_listed(machine, "online"));
	if (!strcmp(name, "num_packages"))
		return or_else(count_sets(machine, "core_siblings_list"), 1);
	if (!strcmp(name, "num_dies"))
		return or_else(count_sets(machine, "die_cpus_list"),
			       topology_value(machine, "num_packages"));
	if (!strcmp(name, "smt_on"))
		return topology_value(machine, "num_cores") < count_listed(machine, "online");
	if (!strcmp(name, "slots"))
		return number_in(machine_pmu_file(machine, first->pmu, "caps/slots"));
	if (!strcmp(name, "cpuid"))
		return number_in(file_text(CPU_FOLDER "cpu%d/regs/identification/midr_el1",
					   machine->root, cpuset_next(&first->cpus, 0)));
	/* These two are x86's, and are 0 in perf everywhere else. */
	return !strcmp(name, "has_pmem") || !strcmp(name, "system_tsc_freq") ? 0 : NAN;
}

double topology_has_cpuid(double midr, const char *wanted)
{
	u32 actual = midr >= 0 && midr <= U32_MAX ? (u32)midr : 0;
	u64 least;

	return actual && parse_number(wanted, &least) &&
	       (actual & ~MIDR_REVISION_BITS) == (least & ~(u64)MIDR_REVISION_BITS) &&
	       actual >= least;
}
