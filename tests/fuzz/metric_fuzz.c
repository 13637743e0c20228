// SPDX-License-Identifier: GPL-2.0
/*
 * Metrics: parsed, tied to each other, and evaluated. Each line of an input defines one, as its
 * name, expression, threshold, scale and groups with tabs between.
 */
#include <math.h>
#include <string.h>

#include "event/catalog.h"
#include "fuzz.h"
#include "metric/references.h"

static const char *const fields[] = { "MetricName", "MetricExpr", "MetricThreshold", "ScaleUnit",
				      "MetricGroup" };

static json_t *split_entries(char *text)
{
	json_t *entries = json_array();

	while (text) {
		json_t *entry = json_pack("{ss}", "File", "input");
		char *line = strsep(&text, "\n");

		array_for_each(field, fields)
			if (line)
				json_object_set_new(entry, *field,
						    json_string_nocheck(strsep(&line, "\t")));
		json_array_append_new(entries, entry);
	}
	return entries;
}

/* A name of one letter can only be a metric's. */
static bool is_event(void *context, const char *name)
{
	return strlen(name) > 1;
}

static double read_event(void *context, const char *name)
{
	static const double counts[] = { 0, 1, 3, 1e9, 0x1p64, NAN };

	return counts[strlen(name) % ARRAY_SIZE(counts)];
}

static double constant(void *context, const struct expr_node *leaf)
{
	return leaf->op == EXPR_HAS_EVENT ? is_event(NULL, leaf->name) :
					    read_event(NULL, leaf->name);
}

static bool fits(void *context, const json_t *entry, struct error *why_not)
{
	return true;
}

static void evaluate_all(const json_t *entries)
{
	struct metric_set *set =
		metric_set_new(&(struct metric_host){ entries, fits, constant, NULL });
	name_vec names = {};
	bool is_group, alarming;
	struct error err;

	metric_set_names(set, &names);
	metric_set_expand(set, "group", &names, &is_group, &err);
	vec_for_each(name, &names) {
		struct metric *metric = metric_bind(set, *name, &err);

		if (metric)
			fuzz_check(!isinf(metric_evaluate(metric, read_event, NULL, &alarming)));
		else
			fuzz_check(err.code < 0 && *err.cause);
	}
	vec_free(&names);
	metric_set_free(set);
}

void fuzz_one(const u8 *data, size_t len)
{
	char *text = fuzz_text(data, len);
	json_t *entries = split_entries(text);
	string_vec faults = {};
	struct error err;

	metric_check_field(json_array_get(entries, 0), "MetricExpr", &err);
	metric_check_field(json_array_get(entries, 0), "MetricThreshold", &err);
	metric_check_field(json_array_get(entries, 0), "ScaleUnit", &err);
	references_check(entries, is_event, NULL, &faults);
	evaluate_all(entries);
	string_vec_free(&faults);
	json_decref(entries);
	free(text);
}

static void seed_built_in(struct core *core)
{
	const json_t *entry;
	size_t i;

	json_array_foreach(catalog_built_in(core), i, entry) {
		char *line = mem_printf("m\t%s", entry_text(entry, "MetricExpr") ?: "");

		if (entry_text(entry, "MetricExpr"))
			fuzz_seed_text(line);
		free(line);
	}
}

void fuzz_make_seeds(void)
{
	struct catalog catalog;

	catalog_init(&catalog);
	for (size_t i = 0; i < catalog.cores.len; i++)
		seed_built_in(catalog.cores.at[i]);
	catalog_free(&catalog);
	fuzz_seed_text("a\tb * 2 if #smt_on else -c % 3\ta > 1 & b < 2\t100%\tgroup;other\n"
		       "b\tmin(d_ratio(cycles, cpu@event\\=1@), max(1e3, .5)) | NaN ^ 0\n"
		       "c\thas_event(x) + source_count(y) / strcmp_cpuid_str(0x41)\n"
		       "d\te\ne\td + #num_cpus_online");
}
