/* SPDX-License-Identifier: GPL-2.0 */
/* collect/collect_plan.h: what the settings ask to have sampled and counted, on this machine as it is now. */
#ifndef COLLECT_COLLECT_PLAN_H
#define COLLECT_COLLECT_PLAN_H

#include "collect/settings.h"
#include "measure/plan.h"
#include "measure/run.h"
#include "measure/metric_plan.h"

/* Good for one recorder, which completes the plan. */
struct agenda {
	struct catalog catalog;
	struct machine machine;
	struct gauges gauges;
	struct plan plan;
};

/* Returns NULL after an error, which names the line or the flag. */
struct agenda *agenda_new(const struct settings *settings, const struct target *target,
			  struct warnings *notes, struct error *err);
/* Frees the metrics and the catalogue, which sampling and counting do without. */
void agenda_shed(struct agenda *agenda);
/* Takes NULL. */
void agenda_free(struct agenda *agenda);

#endif
