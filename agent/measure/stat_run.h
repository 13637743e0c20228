/* SPDX-License-Identifier: GPL-2.0 */
/* measure/stat_run.h: counts a plan's events for a run, and hands over what each interval brought. */
#ifndef MEASURE_STAT_RUN_H
#define MEASURE_STAT_RUN_H

#include "measure/plan.h"
#include "measure/run.h"
#include "measure/stat_reading.h"

struct counter_config {
	const struct machine *machine;
	struct plan *plan;
	struct run *run;
	u64 interval_ns; /* 0 for the whole run at once */
	struct warnings *notes;
	int (*take_counts)(void *context, const struct counts *counts, struct error *err);
	void *context;
};

/* Completes the plan, starts the run, and returns when that ends or the callback fails. */
int counter_run(const struct counter_config *config, struct error *err);

#endif
