/* SPDX-License-Identifier: GPL-2.0 */
/* view/comparison_print.h: a comparison as text, CSV or JSON. */
#ifndef VIEW_COMPARISON_PRINT_H
#define VIEW_COMPARISON_PRINT_H

#include "query/comparison.h"
#include "output/result_table.h"

/* Leaves out the lines that are below @percent_limit on both sides and have not changed. */
void comparison_print(const struct comparison *comparison, enum format format, double percent_limit,
		      FILE *out);
/* The members of the JSON object. */
void comparison_print_members(const struct comparison *comparison, double percent_limit, FILE *out);
/* The keys' values with spaces between, to free(). */
char *comparison_line_name(const struct comparison *comparison, const struct compared_line *line);

#endif
