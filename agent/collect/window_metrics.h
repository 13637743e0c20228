/* SPDX-License-Identifier: GPL-2.0 */
/* collect/window_metrics.h: the counts of events, and metrics, from a window's totals. */
#ifndef COLLECT_WINDOW_METRICS_H
#define COLLECT_WINDOW_METRICS_H

#include "measure/metric_plan.h"
#include "profile/window.h"

/* On one @pmu, or on all for NULL; extrapolated if it shared a counter. NaN if it had none. */
double window_event_count(const struct dict *dict, const struct window *window, const char *meaning,
			  const char *pmu);
/* NaN if it has no value. */
double window_metric_value(const struct dict *dict, const struct window *window,
			   const struct planned_metric *planned);

#endif
