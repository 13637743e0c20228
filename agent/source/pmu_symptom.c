// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "base/units.h"
#include "source/cpus.h"
#include "source/pmu_symptom.h"

/* Events that share counters take turns at every tick, which is 10 ms at most. */
#define MIN_HELD_NS (80 * NS_PER_MS)
#define MIN_ZERO_NS NS_PER_MS

static const struct {
	const char *before_cpus;
	const char *after_cpus;
	const char *usual_cause;
} wordings[NR_SYMPTOMS] = {
	[SYMPTOM_SHORT] = { "takes far fewer samples", " than its count calls for",
			    "an interrupt that is shared, or blocked for long" },
	[SYMPTOM_HELD] = { "gets no counter", "", "another profiler that holds all the counters" },
	[SYMPTOM_SILENT] = { "counts", " but never interrupts",
			     "a wrong interrupt in the device tree's pmu node" },
	[SYMPTOM_ZERO] = { "stays at zero", "", "firmware that keeps the counters locked" },
	[SYMPTOM_NO_PMU] = { "has no PMU", "",
			     "a device tree whose pmu node leaves out some CPUs" },
};

enum symptom symptom_of(const struct observation *seen)
{
	if (!seen->running_ns)
		return seen->enabled_ns >= MIN_HELD_NS ? SYMPTOM_HELD : SYMPTOM_NONE;
	if (!seen->count && seen->must_count && seen->running_ns >= MIN_ZERO_NS)
		return SYMPTOM_ZERO;
	if (seen->due < SYMPTOM_MIN_DUE)
		return SYMPTOM_NONE;
	if (!seen->taken)
		return SYMPTOM_SILENT;
	return seen->taken < seen->due / 3 * 2 ? SYMPTOM_SHORT : SYMPTOM_NONE;
}

bool machine_is_e500(const struct machine *machine)
{
	const json_t *ids = catalog_fact(machine->catalog, machine->clusters.at->core, "Cpuid");

	return text_starts_with(json_string_value(json_array_get(ids, 0)) ?: "", "pvr:");
}

void symptom_describe(enum symptom symptom, const struct machine *machine, const char *name,
		      const struct cpuset *cpus, struct error *fault)
{
	const char *cause = wordings[symptom].usual_cause;

	if (symptom == SYMPTOM_ZERO && machine_is_e500(machine))
		cause = "the kernel's e500 driver; fieldprof.ko can drive the counters "
			"instead";
	error_describe(fault, -EIO, "%s %s%s%s%s", name, wordings[symptom].before_cpus,
		       cpus ? " on " : "", cpus ? cpus_text(cpus) : "",
		       wordings[symptom].after_cpus);
	error_advise(fault, "The usual cause is %s. Run 'fieldprof doctor'.", cause);
}
