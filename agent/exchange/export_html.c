// SPDX-License-Identifier: GPL-2.0
/* export --format html: the page that page/ draws. */
#include "exchange/export.h"
#include "page/page.h"

static void configure_html(struct export *export, struct stack_sums_config *config)
{
	time_steps_init(&export->steps, config);
	/* The last key is the flame graph's root. */
	if (export->keys.len) {
		struct sort_key comm = *vec_last(&export->steps.keys);

		*vec_last(&export->steps.keys) = *export->keys.at;
		*export->keys.at = comm;
	}
}

/* A metric may be of events that were sampled, or only counted. */
static int prepare_html(struct export *export, struct error *err)
{
	const struct catalog *catalog = export->catalog;
	struct histogram *hist = &export->histogram;

	/* The page adds up its own lines. */
	hist->config = &export->sums->config;
	hist->summary = &export->sums->summary;
	time_steps_finish(&export->steps);
	export->total_metrics = row_metrics_for_totals(&export->steps.whole, hist->config, catalog,
						       &export->metric_lists, err);
	if (export->total_metrics)
		export->row_metrics = row_metrics_new(hist, catalog, &export->metric_lists, err) ?:
					      row_metrics_new(hist, catalog, &(name_vec){}, err);
	return export->row_metrics ? 0 : err->code;
}

static void print_html(const struct export *export, FILE *out)
{
	struct page_source source = {
		.sums = export->sums,
		.steps = &export->steps,
		.row_metrics = export->row_metrics,
		.total_metrics = export->total_metrics,
		.event = export->event,
		.inlined = export->inlined,
	};

	page_print(&source, out);
}

const struct export_format feature_html = {
	.configure = configure_html,
	.prepare = prepare_html,
	.print = print_html,
	.print_comparison = page_print_comparison,
	.has_metrics = true,
	.has_roots = true,
};
