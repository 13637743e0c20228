// SPDX-License-Identifier: GPL-2.0
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "base/units.h"
#include "event/machine.h"

#define PMU_PATH "%s/sys/bus/event_source/devices/%s/%s"

/* What /proc/cpuinfo says of one CPU that is online. */
struct cpu_facts {
	int cpu;
	char id[32]; /* "midr:41:d03" or "pvr:8021" */
	char model[64];
};

typedef VEC(struct cpu_facts) facts_vec;

char *machine_pmu_file(const struct machine *machine, const char *pmu, const char *file)
{
	return machine->root ? file_text(PMU_PATH, machine->root, pmu, file) : NULL;
}

void machine_pmu_list(const struct machine *machine, const char *pmu, const char *folder,
		      string_vec *names)
{
	char *path = mem_printf(PMU_PATH, machine->root ?: "", pmu, folder);

	if (machine->root)
		file_list(path, names);
	free(path);
}

static void note_cpu_fact(struct cpu_facts *facts, const char *key, const char *value)
{
	size_t len = strlen(facts->id);
	const char *pvr = strstr(value, "(pvr ");

	if (!strcmp(key, "CPU implementer"))
		snprintf(facts->id, sizeof(facts->id), "midr:%02lx", strtoul(value, NULL, 16));
	else if (!strcmp(key, "CPU part"))
		snprintf(facts->id + len, sizeof(facts->id) - len, ":%03lx",
			 strtoul(value, NULL, 16));
	else if (!strcmp(key, "revision") && pvr)
		snprintf(facts->id, sizeof(facts->id), "pvr:%.4s", pvr + strlen("(pvr "));
	else if (!strcmp(key, "model name") || !strcmp(key, "cpu"))
		snprintf(facts->model, sizeof(facts->model), "%s", value);
}

static void read_cpuinfo(const struct machine *machine, facts_vec *all)
{
	char *text = file_text("%s/proc/cpuinfo", machine->root);

	for (char *rest = text; rest;) {
		char *value = strsep(&rest, "\n");
		const char *key = text_trim(strsep(&value, ":"));
		u64 cpu;

		if (!value)
			continue;
		value = text_trim(value);
		if (!strcmp(key, "processor") && parse_u64(value, &cpu) && cpu < CPUSET_MAX)
			vec_push(all, (struct cpu_facts){ .cpu = (int)cpu });
		else if (all->len)
			note_cpu_fact(vec_last(all), key, value);
	}
	free(text);
}

/* A CPU that is offline says nothing, and is taken to be like the PMU's first. */
static const struct cpu_facts *facts_of(const facts_vec *all, int cpu, const struct cpuset *peers)
{
	static const struct cpu_facts none;
	const struct cpu_facts *peer = &none;

	vec_for_each(facts, all) {
		if (facts->cpu == cpu)
			return facts;
		if (peer == &none && cpuset_has(peers, facts->cpu))
			peer = facts;
	}
	return peer;
}

/*
 * A lone PMU's name may be that of a compatible core: a 32-bit kernel drives a Cortex-A53 as an
 * A7. Where there are several, the firmware has named each after its own.
 */
static struct core *recognise(const struct catalog *catalog, const char *pmu, const char *id,
			      bool several_pmus)
{
	struct core *by_name = catalog_core_with(catalog, "Pmu", pmu);
	struct core *by_id = catalog_core_with(catalog, "Cpuid", id);

	return (several_pmus ? by_name ?: by_id : by_id ?: by_name) ?:
		       catalog_core_with(catalog, "FallbackPmu", pmu);
}

/*
 * An ARMv8 core lists which of the common events it has, and counts 0 for the others without a
 * word. The driver shows that list, less the software increment, as its named events.
 */
static u64 find_missing_events(const struct machine *machine, const char *pmu)
{
	string_vec names = {};
	u64 present = 1, code;

	if (text_starts_with(pmu, "armv8") || text_starts_with(pmu, "armv9"))
		machine_pmu_list(machine, pmu, "events", &names);
	vec_for_each(name, &names) {
		char *file = mem_printf("events/%s", *name),
		     *text = machine_pmu_file(machine, pmu, file);

		if (text && text_starts_with(text, "event=") &&
		    parse_number(text + strlen("event="), &code) && code < 64)
			present |= 1ULL << code;
		free(file);
		free(text);
	}
	string_vec_free(&names);
	return present == 1 ? 0 : ~present;
}

bool cluster_implements(const struct cluster *cluster, u64 code)
{
	return code >= 64 || !(cluster->missing_events >> code & 1);
}

static struct cluster *cluster_for(struct machine *machine, const struct cluster *pmu,
				   struct core *core, const char *model)
{
	struct cluster cluster = { .type = pmu->type, .core = core };

	vec_for_each(old, &machine->clusters)
		if (!strcmp(old->pmu, pmu->pmu) && old->core == core)
			return old;
	cluster.pmu = mem_strdup(pmu->pmu);
	cluster.missing_events = find_missing_events(machine, pmu->pmu);
	cluster.title = mem_strdup(core ? entry_text(core->facts, "Title") ?: core->name : model);
	vec_push(&machine->clusters, cluster);
	return vec_last(&machine->clusters);
}

/* The kernel gives a core's PMU the name "cpu", or a file of the CPUs that have it. */
static bool read_core_pmu(const struct machine *machine, char *name, struct cluster *pmu)
{
	char *cpus = machine_pmu_file(machine, name, "cpus");
	u64 number = 0;
	bool is_core;
	char *type;

	*pmu = (struct cluster){ .pmu = name, .cpus = machine->cpus };
	is_core = cpus ? cpuset_parse(&pmu->cpus, cpus) && *cpus : !strcmp(name, "cpu");
	type = is_core ? machine_pmu_file(machine, name, "type") : NULL;
	is_core = type && parse_u64(type, &number);
	pmu->type = number;
	free(cpus);
	free(type);
	return is_core;
}

static void find_clusters(struct machine *machine, const facts_vec *all)
{
	VEC(struct cluster) pmus = {};
	string_vec names = {};
	struct cluster found;
	char no_name[] = "";

	machine_pmu_list(machine, "", "", &names);
	vec_for_each(name, &names) {
		if (read_core_pmu(machine, *name, &found))
			vec_push(&pmus, found);
		else
			vec_push(&machine->other_pmus, mem_strdup(*name));
	}
	if (!pmus.len)
		vec_push(&pmus, (struct cluster){ .pmu = no_name,
						  .type = PERF_TYPE_RAW,
						  .cpus = machine->cpus });

	vec_for_each(pmu, &pmus) {
		for_each_cpu(cpu, &pmu->cpus) {
			const struct cpu_facts *facts = facts_of(all, cpu, &pmu->cpus);
			struct core *core =
				recognise(machine->catalog, pmu->pmu, facts->id, pmus.len > 1);

			cpuset_add(&cluster_for(machine, pmu, core, facts->model)->cpus, cpu);
		}
	}
	vec_free(&pmus);
	string_vec_free(&names);
}

void machine_init(struct machine *machine, const char *root, const struct catalog *catalog)
{
	char *possible = file_text("%s/sys/devices/system/cpu/possible", root);
	facts_vec all = {};

	*machine = (struct machine){ .root = root, .catalog = catalog };
	read_cpuinfo(machine, &all);
	if (!possible || !cpuset_parse(&machine->cpus, possible) || !*possible) {
		cpuset_add(&machine->cpus, 0);
		vec_for_each(facts, &all)
			cpuset_add(&machine->cpus, facts->cpu);
	}
	find_clusters(machine, &all);
	vec_free(&all);
	free(possible);
}

void machine_imagine(struct machine *machine, const struct catalog *catalog, struct core *core,
		     const char *pmu)
{
	char *name = mem_strdup(pmu);

	*machine = (struct machine){ .catalog = catalog };
	cpuset_add(&machine->cpus, 0);
	cluster_for(machine, &(struct cluster){ .pmu = name, .type = PERF_TYPE_RAW }, core, "")
		->cpus = machine->cpus;
	free(name);
}

static char *name_cpus(const struct cpuset *cpus)
{
	char *name = NULL;

	for (int cpu = cpuset_next(cpus, 0); cpu >= 0; cpu = cpuset_next(cpus, cpu + 1)) {
		int first = cpu;

		while (cpuset_next(cpus, cpu + 1) == cpu + 1)
			cpu++;
		text_append(&name, "%s%d", name ? "+" : "cpu", first);
		if (cpu > first)
			text_append(&name, "-%d", cpu);
	}
	return name;
}

void machine_find_part(struct machine *machine, const struct cpuset *cpus)
{
	char *present = file_text("%s/sys/devices/system/cpu/present", machine->root);
	struct machine_part *part = &machine->part;
	struct cpuset measured;

	if (!present || !*present || !cpuset_parse(&measured, present))
		measured = machine->cpus;
	free(present);
	if (cpus)
		cpuset_intersect(&measured, cpus);
	vec_for_each(cluster, &machine->clusters)
		for_each_cpu(cpu, &cluster->cpus)
			cpuset_add(&part->cpus, cpu);
	cpuset_intersect(&part->cpus, &measured);
	if (cpuset_count(&part->cpus) < cpuset_count(&measured))
		part->name = name_cpus(&part->cpus);
}

void machine_free(struct machine *machine)
{
	free(machine->part.name);
	vec_for_each(cluster, &machine->clusters) {
		free(cluster->pmu);
		free(cluster->title);
	}
	vec_free(&machine->clusters);
	string_vec_free(&machine->other_pmus);
}
