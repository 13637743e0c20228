/* SPDX-License-Identifier: GPL-2.0 */
/* source/pmu_symptom.h: what a counter's count and samples say about its PMU. */
#ifndef SOURCE_PMU_SYMPTOM_H
#define SOURCE_PMU_SYMPTOM_H

#include "source/source.h"

/* With fewer samples due than this, missing ones may be chance. */
#define SYMPTOM_MIN_DUE 16

/* From the mildest. Past SYMPTOM_SHORT, a CPU gives no samples at all. */
enum symptom {
	SYMPTOM_NONE,
	SYMPTOM_SHORT, /* far fewer samples than the count calls for */
	SYMPTOM_HELD, /* never gets a counter */
	SYMPTOM_SILENT, /* counts, and never interrupts */
	SYMPTOM_ZERO,
	SYMPTOM_NO_PMU,
	NR_SYMPTOMS
};

/* One event on one CPU, over some time. */
struct observation {
	u64 count;
	u64 enabled_ns;
	u64 running_ns;
	u64 due; /* the samples that the count calls for, at least */
	u64 taken; /* recorded or lost */
	bool must_count; /* the event has certainly happened */
};

enum symptom symptom_of(const struct observation *seen);
/*
 * Sets @fault to what the event of that name does on @cpus, with the usual cause as the next step.
 * @cpus is NULL for counters that follow threads.
 */
void symptom_describe(enum symptom symptom, const struct machine *machine, const char *name,
		      const struct cpuset *cpus, struct error *fault);

bool machine_is_e500(const struct machine *machine);

#endif
