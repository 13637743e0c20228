/* SPDX-License-Identifier: GPL-2.0 */
/*
 * report/page.h: one HTML file that needs nothing else. The files of page/ draw it from the JSON
 * that page/data.d.ts describes.
 */
#ifndef REPORT_PAGE_H
#define REPORT_PAGE_H

#include "report/comparison.h"
#include "report/row_metrics.h"
#include "report/steps.h"

struct page_source {
	const struct intake *intake; /* with callers */
	const struct steps *steps;
	struct row_metrics *row_metrics;
	struct row_metrics *total_metrics; /* of steps->whole */
	u32 event; /* that is shown first */
	bool inlined;
};

void page_print(const struct page_source *source, FILE *out);
/* The intakes have callers. */
void page_print_comparison(const struct comparison *comparison, double percent_limit, FILE *out);

#endif
