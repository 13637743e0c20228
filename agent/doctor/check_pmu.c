// SPDX-License-Identifier: GPL-2.0
/* Whether each CPU has a PMU that counts and interrupts, and whose fault it is if not. */
#include <string.h>

#include "base/text.h"
#include "doctor/checks.h"
#include "source/cpus.h"
#include "doctor/device_tree.h"
#include "doctor/proc_value.h"

#define CHECK "pmu"
#define PARAMETER(name) "sys/module/fieldprof/parameters/" name
#define MEND_MTPMR "make the value an input of mtpmr() in arch/powerpc/include/asm/reg_fsl_emb.h"

static bool has_arm_driver(const char *root)
{
	return proc_value_exists(root, "sys/bus/platform/drivers/armv8-pmu") ||
	       proc_value_exists(root, "sys/bus/platform/drivers/armv7-pmu") ||
	       proc_value_exists(root, "sys/bus/platform/drivers/armv6-pmu");
}

static bool is_arm(const struct machine *machine)
{
	return proc_value_has(machine->root, "proc/cpuinfo", "CPU implementer");
}

static void explain_missing_node(const struct machine *machine, finding_vec *findings)
{
	const struct core *core = machine->clusters.at->core;
	bool known = core && text_starts_with(core->name, "cortex-");

	finding_add(findings, SEVERITY_FAULT, CHECK, "the device tree has no pmu node");
	finding_fix(findings,
		    "Add one, with compatible = \"arm,%s-pmu\" and the PMU's interrupts from the "
		    "SoC's manual.",
		    known ? core->name : "CORE");
}

static void explain_missing_arm_pmu(const struct machine *machine, finding_vec *findings)
{
	pmu_node_vec nodes = {};
	bool has_tree = device_tree_find_pmus(machine->root, &nodes);
	const struct pmu_node *node = nodes.at;

	vec_for_each(other, &nodes)
		if (node->disabled)
			node = other;
	if (!has_arm_driver(machine->root)) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "the kernel has no driver for the PMU");
		finding_fix(findings,
			    "Build it with CONFIG_ARM_PMU=y and CONFIG_HW_PERF_EVENTS=y, "
			    "and for an ARMv8 core CONFIG_ARM_PMUV3=y where it has that.");
	} else if (!has_tree) {
		finding_add(findings, SEVERITY_FAULT, CHECK, "the firmware describes no PMU");
		finding_fix(findings, "Update it, or have the hypervisor pass the PMU on.");
	} else if (node && !node->disabled) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "the driver has not taken the device tree's node %s (%s)", node->path,
			    node->compatible);
		finding_fix(findings,
			    "'dmesg | grep -i pmu' says why. Check the node's compatible, "
			    "interrupts and interrupt-affinity.");
	}
	if (has_tree && !node) {
		explain_missing_node(machine, findings);
	} else if (node && node->disabled) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "the device tree's node %s is disabled", node->path);
		finding_fix(findings, "Set its status to \"okay\".");
	}
	pmu_nodes_free(&nodes);
}

static void explain_missing_pmu(const struct machine *machine, finding_vec *findings)
{
	if (!proc_value_exists(machine->root, "sys/devices")) {
		finding_add(findings, SEVERITY_FAULT, CHECK, "the kernel offers no PMU");
		finding_fix(findings, "Mount /sys, and run doctor again to learn why.");
	} else if (is_arm(machine)) {
		explain_missing_arm_pmu(machine, findings);
	} else if (machine_is_e500(machine)) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "the kernel has no driver for the PMU");
		finding_fix(findings, "Load fieldprof.ko, which has its own. The kernel's needs "
				      "CONFIG_FSL_EMB_PERFMON=y, and does not know the e6500.");
	} else {
		finding_add(findings, SEVERITY_FAULT, CHECK, "the kernel offers no PMU");
		finding_fix(findings, "In a virtual machine, have the hypervisor pass the PMU on; "
				      "else build the kernel with its driver.");
	}
	finding_fix(findings, "Until then a timer takes the samples.");
}

static void explain_refusal(const struct evidence *evidence, finding_vec *findings)
{
	const struct error *refusal = &evidence->refusal;

	if (evidence->counts_anyway && refusal->code == -EOPNOTSUPP) {
		finding_add(findings, SEVERITY_FAULT, CHECK,
			    "the PMU counts but has no interrupt, so it cannot sample");
		finding_fix(findings, "Add its interrupts to the device tree's pmu node. "
				      "'fieldprof stat' works without.");
	} else if (refusal->code == -EBUSY) {
		finding_add(findings, SEVERITY_SKIPPED, CHECK,
			    "another profiler or driver has reserved the PMU");
	} else if (!*evidence->machine->clusters.at->pmu) {
		explain_missing_pmu(evidence->machine, findings);
	} else {
		finding_add(findings, SEVERITY_FAULT, CHECK, "%s", refusal->cause);
		finding_fix(findings, "%s",
			    *refusal->next_step ? refusal->next_step : "See dmesg.");
	}
}

static void fix_zero(const struct evidence *evidence, finding_vec *findings)
{
	const char *root = evidence->machine->root;

	if (!machine_is_e500(evidence->machine)) {
		finding_fix(findings, "An emulator or hypervisor may not count it. On a board, the "
				      "boot firmware must allow non-invasive debug (NIDEN).");
		if (is_arm(evidence->machine))
			finding_fix(findings, "A 32-bit kernel that runs in the secure world needs "
					      "secure-reg-access in the pmu node.");
	} else if (!evidence->module.code && proc_value_has(root, PARAMETER("counters"), "own")) {
		finding_fix(findings, "The module drives the counters itself, so look for a "
				      "hypervisor or a debugger that keeps them frozen.");
	} else {
		text_append(&vec_last(findings)->text, ": the kernel's e500 driver is broken");
		if (evidence->module.code)
			finding_fix(findings, "Load fieldprof.ko and run as root,");
		else
			finding_fix(findings, "Load fieldprof.ko with e500_counters=own,");
		finding_fix(findings, "so that the module drives the counters; or " MEND_MTPMR ".");
	}
}

/* The kind of core that @cpus are all of, if the machine has others too. */
static const struct cluster *whole_cluster(const struct machine *machine, const struct cpuset *cpus)
{
	struct cpuset online = cpus_online(machine);

	vec_for_each(cluster, &machine->clusters) {
		struct cpuset own = cluster->cpus;

		cpuset_intersect(&own, &online);
		if (machine->clusters.len > 1 && !memcmp(&own, cpus, sizeof(own)))
			return cluster;
	}
	return NULL;
}

static void fix_silence(const struct evidence *evidence, finding_vec *findings)
{
	const struct trial *trial = &evidence->cycles;
	const struct cluster *cluster =
		whole_cluster(evidence->machine, &trial->cpus[SYMPTOM_SILENT]);

	if (!is_arm(evidence->machine)) {
		finding_fix(findings, "Have the firmware or the hypervisor deliver the PMU's "
				      "interrupt to this kernel.");
	} else if (cluster) {
		text_append(&vec_last(findings)->text, ": every %s is silent", cluster->title);
		finding_fix(findings,
			    "Give the pmu node of those cores (%s) their interrupt, and their "
			    "CPUs in interrupt-affinity or a ppi-partitions entry.",
			    cluster->pmu);
	} else if (cpuset_count(&trial->cpus[SYMPTOM_NONE])) {
		finding_fix(findings, "List an interrupt for each CPU in the device tree's pmu "
				      "node, in the order of its interrupt-affinity.");
	} else {
		finding_fix(findings,
			    "Correct the interrupts of the device tree's pmu node: their "
			    "number, type (PPI or SPI) and trigger, as in the SoC's manual.");
	}
}

static void explain_symptom(const struct evidence *evidence, enum symptom symptom,
			    finding_vec *findings)
{
	const struct trial *trial = &evidence->cycles;
	struct error fault;

	symptom_describe(symptom, evidence->machine, "cycles", &trial->cpus[symptom], &fault);
	finding_add(findings, SEVERITY_FAULT, CHECK, "%s", fault.cause);
	if (symptom == SYMPTOM_SHORT) {
		text_append(&vec_last(findings)->text, ": %llu of %llu", trial->taken, trial->due);
		finding_fix(findings,
			    "Give each CPU an interrupt of its own in the pmu node. If the SoC has "
			    "only one, or this is an emulator, sample with -e cpu-clock.");
	} else if (symptom == SYMPTOM_SILENT) {
		fix_silence(evidence, findings);
	} else if (symptom == SYMPTOM_ZERO) {
		fix_zero(evidence, findings);
	} else {
		finding_fix(
			findings,
			"Give each kind of core a pmu node, and each CPU an interrupt there. If "
			"the SoC has one for all, sample with -e cpu-clock.");
	}
}

static void report_sound(const struct evidence *evidence, finding_vec *findings)
{
	vec_for_each(cluster, &evidence->machine->clusters) {
		struct cpuset cpus = evidence->cycles.cpus[SYMPTOM_NONE];

		cpuset_intersect(&cpus, &cluster->cpus);
		if (cpuset_count(&cpus))
			finding_add(findings, SEVERITY_OK, CHECK,
				    "cycles counts and interrupts on %s (%s)", cpus_text(&cpus),
				    cluster->title);
	}
}

/* A core may go on counting cycles while its firmware bars all other events. */
static void check_other_events(const struct evidence *evidence, finding_vec *findings)
{
	const struct cpuset *cpus = &evidence->instructions.cpus[SYMPTOM_ZERO];
	struct error fault;

	if (!cpuset_count(cpus))
		return;
	symptom_describe(SYMPTOM_ZERO, evidence->machine, "instructions", cpus, &fault);
	finding_add(findings, SEVERITY_WARNING, CHECK, "%s", fault.cause);
	fix_zero(evidence, findings);
}

/* The kernel's driver is not tried beside the module's: a refusal can leave it in disorder. */
static void check_e500_driver(const struct evidence *evidence, finding_vec *findings)
{
	const char *root = evidence->machine->root;

	if (evidence->module.code || !proc_value_has(root, PARAMETER("counters"), "own") ||
	    !proc_value_has(root, PARAMETER("e500_counters"), "auto"))
		return;
	finding_add(
		findings, SEVERITY_WARNING, CHECK,
		"the kernel's e500 driver is missing or counts nothing, so the module drives the "
		"counters, and perf and --source perf have none");
	finding_fix(findings, "Keep using the module; or build the kernel with "
			      "CONFIG_FSL_EMB_PERFMON=y, and " MEND_MTPMR ".");
}

void check_pmu(const struct evidence *evidence, finding_vec *findings)
{
	const struct trial *trial = &evidence->cycles;

	if (!evidence->reach) {
		finding_add(findings, SEVERITY_SKIPPED, CHECK, "it cannot be tried");
		return;
	}
	if (evidence->refusal.code) {
		explain_refusal(evidence, findings);
		return;
	}
	report_sound(evidence, findings);
	for (enum symptom symptom = NR_SYMPTOMS - 1; symptom; symptom--)
		if (symptom != SYMPTOM_HELD && cpuset_count(&trial->cpus[symptom]))
			explain_symptom(evidence, symptom, findings);
	check_other_events(evidence, findings);
	check_e500_driver(evidence, findings);

	if (cpuset_count(&trial->cpus[SYMPTOM_HELD]))
		finding_add(findings, SEVERITY_SKIPPED, CHECK, "no counter is free to test %s",
			    cpus_text(&trial->cpus[SYMPTOM_HELD]));
	if (cpuset_count(&trial->untried)) {
		finding_add(findings, SEVERITY_SKIPPED, CHECK, "%s could not be kept busy",
			    cpus_text(&trial->untried));
		finding_fix(findings, "Run 'taskset -c %d fieldprof doctor'.",
			    cpuset_next(&trial->untried, 0));
	}
}
