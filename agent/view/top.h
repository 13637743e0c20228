/* SPDX-License-Identifier: GPL-2.0 */
/* view/top.h: one window as a table that fits a small screen. */
#ifndef VIEW_TOP_H
#define VIEW_TOP_H

#include "event/catalog.h"
#include "query/stack_sums.h"
#include "output/terminal.h"

struct top_options {
	struct stack_sums_config sums;
	const struct catalog *catalog;
	const name_vec *metric_lists;
	size_t lead_event; /* modulo their number */
	/* With no lines, it shows the largest few rows at any width. */
	struct terminal terminal;
	const char *footer; /* the last line; may be NULL */
};

/* With the sums' callers, rows have their children's share too. */
int top_print(const struct window *window, const struct top_options *options, FILE *out,
	      struct error *err);

#endif
