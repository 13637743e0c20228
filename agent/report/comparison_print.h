/* SPDX-License-Identifier: GPL-2.0 */
/* report/comparison_print.h: a comparison as text, CSV or JSON. */
#ifndef REPORT_COMPARISON_PRINT_H
#define REPORT_COMPARISON_PRINT_H

#include "report/comparison.h"
#include "report/sheet.h"

/* Leaves out the lines that are below @percent_limit on both sides and have not changed. */
void comparison_print(const struct comparison *comparison, enum format format, double percent_limit,
		      FILE *out);
/* The members of the JSON object. */
void comparison_print_members(const struct comparison *comparison, double percent_limit, FILE *out);
/* The keys' values with spaces between, to free(). */
char *comparison_line_name(const struct comparison *comparison, const struct compared_line *line);

#endif
