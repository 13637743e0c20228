// SPDX-License-Identifier: GPL-2.0
#include "exchange/export.h"
#include "page/page.h"

static void prepare_page(struct exporter *exporter, struct stack_sums_config *config)
{
	time_steps_init(&exporter->steps, config);
}

static void print_page(void *source, FILE *out)
{
	page_print(source, out);
}

/* A metric may be of events that were sampled, or only counted. */
static int choose_metrics(struct exporter *exporter, const struct histogram *hist,
			  struct page_source *source, struct error *err)
{
	const struct catalog *catalog = &exporter->readers.catalog;

	source->total_metrics = row_metrics_for_totals(&exporter->steps.whole, hist->config,
						       catalog, &exporter->metric_lists, err);
	if (source->total_metrics)
		source->row_metrics =
			row_metrics_new(hist, catalog, &exporter->metric_lists, err) ?:
				row_metrics_new(hist, catalog, &(name_vec){}, err);
	return source->row_metrics ? 0 : err->code;
}

static int write_page(struct exporter *exporter, const struct stack_sums *sums, u32 event,
		      struct error *err)
{
	struct page_source source = { .sums = sums,
				      .steps = &exporter->steps,
				      .event = event,
				      .inlined = exporter->inlined };
	/* The page adds up its own lines. */
	struct histogram hist = { .config = &sums->config, .summary = &sums->summary };
	int ret;

	time_steps_finish(&exporter->steps);
	ret = choose_metrics(exporter, &hist, &source, err) ?:
		      write_output(exporter->output, print_page, &source, err);
	row_metrics_free(source.row_metrics);
	row_metrics_free(source.total_metrics);
	return ret;
}

const struct export_format feature_html = {
	.prepare = prepare_page,
	.write = write_page,
	.print_comparison = page_print_comparison,
};
