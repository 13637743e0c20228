/* SPDX-License-Identifier: GPL-2.0 */
/*
 * exchange/export.h: the formats of 'fieldprof export'. Each is a file export_NAME.c with a
 * struct export_format, and a line in the table of export.c.
 */
#ifndef EXCHANGE_EXPORT_H
#define EXCHANGE_EXPORT_H

#include "page/time_steps.h"
#include "query/comparison.h"
#include "query/row_metrics.h"

/* Starts out zeroed. */
struct export
{
	/* What the user has asked for. */
	const struct catalog *catalog;
	name_vec metric_lists;
	bool inlined;

	/* Once the recordings are read. */
	const struct stack_sums *sums;
	u32 event; /* to write, or to show first */

	/* For the format to use. */
	sort_key_vec keys;
	struct time_steps steps;
	struct histogram histogram;
	struct row_metrics *row_metrics;
	struct row_metrics *total_metrics;
	struct trace_export *trace;
};

struct export_format {
	/* Says what the sums must keep apart. */
	void (*configure)(struct export *export, struct stack_sums_config *config);
	/* Does all that can fail, so that a failure replaces no file. May be NULL. */
	int (*prepare)(struct export *export, struct error *err);
	/*
	 * If it is not NULL, the format is of traces. Only windows that have one are added up, and
	 * each then comes here, between @prepare and @print.
	 */
	void (*stream)(struct export *export, const struct window *window,
		       const struct dates *dates, FILE *out);
	void (*print)(const struct export *export, FILE *out);
	/* Frees what export_free() does not know. May be NULL. */
	void (*free)(struct export *export);
	/* For 'diff'; may be NULL. */
	void (*print_comparison)(const struct comparison *comparison, double percent_limit,
				 FILE *out);
	bool is_binary;
	bool has_metrics;
	bool has_roots; /* its stacks can begin with the key that the user has put in @keys */
	bool has_one_event;
};

struct export_entry {
	const char *name;
	const struct export_format *format; /* NULL if this build leaves it out */
};

extern const struct export_format export_folded;
extern const struct export_format export_trace;
extern const struct export_format feature_pprof __attribute__((weak));
extern const struct export_format feature_html __attribute__((weak));

/* In any letter case. Returns NULL if there is no such format. */
const struct export_entry *export_find(const char *name);
/* "a, b or c", to free(). */
char *export_names(void);
void export_free(struct export *export);

#endif
