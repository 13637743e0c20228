/* SPDX-License-Identifier: GPL-2.0 */
/*
 * page/page.h: one HTML file that needs nothing else. The files of web/ draw it from the JSON
 * that web/data.d.ts describes.
 */
#ifndef PAGE_PAGE_H
#define PAGE_PAGE_H

#include "query/comparison.h"
#include "query/row_metrics.h"
#include "page/time_steps.h"

struct page_source {
	const struct stack_sums *sums; /* with callers */
	const struct time_steps *steps;
	struct row_metrics *row_metrics;
	struct row_metrics *total_metrics; /* of steps->whole */
	u32 event; /* that is shown first */
	bool inlined;
};

void page_print(const struct page_source *source, FILE *out);
/* The sums have callers. */
void page_print_comparison(const struct comparison *comparison, double percent_limit, FILE *out);

#endif
