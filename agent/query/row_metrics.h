/* SPDX-License-Identifier: GPL-2.0 */
/* query/row_metrics.h: metrics for each line of a histogram, from that line's own sums. */
#ifndef QUERY_ROW_METRICS_H
#define QUERY_ROW_METRICS_H

#include "event/catalog.h"
#include "metric/choice.h"
#include "query/histogram.h"

/* With fewer samples of an event, its count is uncertain by more than a tenth. */
#define ROW_METRIC_MIN_SAMPLES 100

struct row_metrics;

struct row_value {
	double value; /* NaN if there is none */
	bool uncertain;
	bool alarming;
};

/* Takes the metrics and groups of @lists; with none, IPC if it can be had. Borrows the rest. */
struct row_metrics *row_metrics_new(const struct histogram *hist, const struct catalog *catalog,
				    const name_vec *lists, struct error *err);
/* The same for the counters' own totals, in a summary that keeps no PMUs apart; or the defaults. */
struct row_metrics *row_metrics_for_totals(const struct summary *summary,
					   const struct stack_sums_config *config,
					   const struct catalog *catalog, const name_vec *lists,
					   struct error *err);
/* Takes NULL. */
void row_metrics_free(struct row_metrics *metrics);

const struct metric_menu *row_metrics_menu(const struct row_metrics *metrics);
struct row_value row_metrics_value(struct row_metrics *metrics, const struct metric_choice *choice,
				   const struct line *line);
/* As metric_program(). Its leaves are ["seconds"], and ["events", INDEX...] for their sum. */
json_t *row_metrics_program(struct row_metrics *metrics, const struct metric_choice *choice);
/* @part sums some of the same windows. */
double row_metrics_total(struct row_metrics *metrics, const struct metric_choice *choice,
			 const struct summary *part);

#endif
