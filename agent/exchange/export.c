// SPDX-License-Identifier: GPL-2.0
#include <strings.h>

#include "base/text.h"
#include "exchange/export.h"

static const struct export_entry formats[] = {
	{ "folded", &export_folded },
	{ "pprof", &feature_pprof },
	{ "html", &feature_html },
	{ "trace", &export_trace },
};

const struct export_entry *export_find(const char *name)
{
	array_for_each(entry, formats)
		if (!strcasecmp(name, entry->name))
			return entry;
	return NULL;
}

char *export_names(void)
{
	char *names = mem_strdup(formats->name);

	for (size_t i = 1; i < ARRAY_SIZE(formats); i++)
		text_append(&names, "%s%s", i + 1 < ARRAY_SIZE(formats) ? ", " : " or ",
			    formats[i].name);
	return names;
}

void export_free(struct export *export)
{
	row_metrics_free(export->row_metrics);
	row_metrics_free(export->total_metrics);
	time_steps_free(&export->steps);
	keys_free(&export->keys);
	vec_free(&export->metric_lists);
}
