/* SPDX-License-Identifier: GPL-2.0 */
/*
 * view/histogram_print.h: prints a histogram with its events side by side, and any tree below its
 * line.
 */
#ifndef VIEW_HISTOGRAM_PRINT_H
#define VIEW_HISTOGRAM_PRINT_H

#include "output/result_table.h"
#include "query/row_metrics.h"

struct histogram_print_options {
	enum format format;
	double percent_limit; /* a line stays if any event reaches it */
	double branch_limit; /* the same for a branch of a tree */
	struct row_metrics *metrics;
	bool keys_were_asked_for; /* so that the lack of one is worth a warning */
};

void histogram_print(const struct histogram *hist, const struct histogram_print_options *options,
		     FILE *out);

#endif
