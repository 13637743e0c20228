/* SPDX-License-Identifier: GPL-2.0 */
/* view/report_header.h: says where a report's numbers come from, and what they lack. */
#ifndef VIEW_REPORT_HEADER_H
#define VIEW_REPORT_HEADER_H

#include "output/result_table.h"
#include "query/summary.h"

void report_header_print_text(const struct summary *summary, FILE *out);
/* The same, without the table of events. */
void report_header_print_facts(const struct summary *summary, FILE *out);
/* One line, under @title. */
void report_header_print_brief(const struct summary *summary, const char *title, FILE *out);
/* Members of an object, each followed by a comma. */
void report_header_print_json(const struct summary *summary, FILE *out);
/* For a format that has no place for a header: losses, throttling, truncation and the like. */
void report_header_warn(const struct summary *summary, struct warnings *warnings);
/* Prints a whole report: the header, as that format has it, and @rows. */
void report_header_print_with(const struct summary *summary, const struct result_table *rows,
			      enum format format, struct warnings *warnings, FILE *out);

#endif
