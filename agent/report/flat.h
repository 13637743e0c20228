/* SPDX-License-Identifier: GPL-2.0 */
/* report/flat.h: prints a finished tally, with its events side by side. */
#ifndef REPORT_FLAT_H
#define REPORT_FLAT_H

#include "report/sheet.h"
#include "report/row_metrics.h"

struct flat_options {
	enum format format;
	double percent_limit; /* a line stays if any event reaches it */
	struct row_metrics *metrics;
	bool keys_were_asked_for; /* so that the lack of one is worth a warning */
};

void flat_print(const struct tally *tally, const struct flat_options *options, FILE *out);

#endif
