/* SPDX-License-Identifier: GPL-2.0 */
/*
 * collect/collect_plan.h: what the settings ask to have sampled and counted, on this machine as it
 * is now.
 */
#ifndef COLLECT_COLLECT_PLAN_H
#define COLLECT_COLLECT_PLAN_H

#include "collect/user_trigger.h"
#include "measure/plan.h"
#include "measure/run.h"
#include "measure/metric_plan.h"

/* Good for one recorder, which completes the plan. */
struct collect_plan {
	struct catalog catalog;
	struct machine machine;
	struct metric_plan metrics;
	struct plan plan;
	struct trigger_plan triggers;
};

/* Returns NULL after an error, which names the line or the flag. */
struct collect_plan *collect_plan_new(const struct settings *settings, const struct target *target,
				      struct warnings *notes, struct error *err);
/* Frees the metrics and the catalogue, unless a trigger needs them. Counting does without. */
void collect_plan_shed(struct collect_plan *collect_plan);
/* Takes NULL. */
void collect_plan_free(struct collect_plan *collect_plan);

#endif
