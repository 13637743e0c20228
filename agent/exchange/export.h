/* SPDX-License-Identifier: GPL-2.0 */
/* exchange/export.h: what the formats of 'export' share. */
#ifndef EXCHANGE_EXPORT_H
#define EXCHANGE_EXPORT_H

#include "cmd/query_options.h"
#include "query/comparison.h"
#include "page/time_steps.h"

struct exporter {
	struct readers readers;
	const char *format_name;
	const struct export_format *format;
	const char *event;
	const char *output;
	name_vec metric_lists;
	bool inlined;
	sort_key_vec keys;
	struct time_steps steps;
};

struct export_format {
	void (*prepare)(struct exporter *exporter, struct stack_sums_config *config);
	/* @event is the one to write, or to show first. */
	int (*write)(struct exporter *exporter, const struct stack_sums *sums, u32 event,
		     struct error *err);
	/* For 'diff'; may be NULL. */
	void (*print_comparison)(const struct comparison *comparison, double percent_limit,
				 FILE *out);
	bool is_binary;
};

extern const struct export_format export_folded;
/* The addresses of these are NULL in a build without them. */
extern const struct export_format feature_pprof __attribute__((weak));
extern const struct export_format feature_html __attribute__((weak));

/* Returns NULL if there is no such format in this build. */
const struct export_format *export_find_format(const char *name, struct error *err);

#endif
