// SPDX-License-Identifier: GPL-2.0
#include "cmd/export.h"
#include "page/page.h"

static void prepare_page(struct exporter *exporter, struct intake_config *config)
{
	steps_init(&exporter->steps, config);
}

static void print_page(void *source, FILE *out)
{
	page_print(source, out);
}

/* A metric may be of events that were sampled, or only counted. */
static int choose_metrics(struct exporter *exporter, const struct tally *tally,
			  struct page_source *source, struct error *err)
{
	const struct catalog *catalog = &exporter->readers.catalog;

	source->total_metrics = row_metrics_for_totals(&exporter->steps.whole, tally->config,
						       catalog, &exporter->metric_lists, err);
	if (source->total_metrics)
		source->row_metrics =
			row_metrics_new(tally, catalog, &exporter->metric_lists, err) ?:
				row_metrics_new(tally, catalog, &(name_vec){}, err);
	return source->row_metrics ? 0 : err->code;
}

static int write_page(struct exporter *exporter, const struct intake *intake, u32 event,
		      struct error *err)
{
	struct page_source source = { .intake = intake,
				      .steps = &exporter->steps,
				      .event = event,
				      .inlined = exporter->inlined };
	/* The page adds up its own lines. */
	struct tally tally = { .config = &intake->config, .summary = &intake->summary };
	int ret;

	steps_finish(&exporter->steps);
	ret = choose_metrics(exporter, &tally, &source, err) ?:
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
