// SPDX-License-Identifier: GPL-2.0
/* export --format pprof: every event, with the sort keys as labels. */
#include <string.h>

#include "base/text.h"
#include "exchange/export.h"
#include "exchange/gzip.h"
#include "exchange/pprof.h"
#include "view/report_header.h"

#define LABEL_KEYS "comm,process,pid,tid,cpu,context,board,firmware,mark"

typedef VEC(struct pprof_label) label_vec;

/* Returns a list of the user's own labels. */
static u32 tag_window(void *context, struct dict *dict, const struct window *window,
		      const struct dates *dates)
{
	u32 labels = ID_NONE;

	for (u32 at = window->origin; at >= ID_FIRST_FREE; at = dict_property(dict, at).next) {
		struct property property = dict_property(dict, at);

		property.next = labels;
		if (text_starts_with(dict_string(dict, property.key), KEY_LABEL_PREFIX))
			labels = id_table_add(&dict->tables[DICT_PROPERTY], &property);
	}
	return labels;
}

/* Has the sums keep apart all that becomes a label. */
static void configure_pprof(struct export *export, struct stack_sums_config *config)
{
	struct error err;

	vec_push(&export->keys, (struct sort_key){ KEY_TAG, mem_strdup("labels"), 0 });
	keys_parse(&export->keys, LABEL_KEYS, &err);
	config->keys = &export->keys;
	config->tag_window = tag_window;
}

static bool has_key(const sort_key_vec *keys, const char *name)
{
	vec_for_each(key, keys)
		if (key->kind != KEY_TAG && !strcmp(key->name, name))
			return true;
	return false;
}

/* A user's label keeps its prefix where its name is taken. */
static void list_labels(const struct stack_sums *sums, const u32 *values, label_vec *labels)
{
	const struct dict *dict = sums->config.dict;
	const sort_key_vec *keys = sums->config.keys;

	labels->len = 0;
	for (size_t i = 1; i < keys->len; i++)
		if (values[i] != ID_NONE)
			vec_push(labels, (struct pprof_label){ keys->at[i].name,
							       dict_string(dict, values[i]) });
	for (u32 at = *values; at != ID_NONE; at = dict_property(dict, at).next) {
		const char *name = dict_string(dict, dict_property(dict, at).key);
		const char *bare = name + strlen(KEY_LABEL_PREFIX);

		if (!key_is_identity(bare))
			vec_push(labels,
				 (struct pprof_label){
					 has_key(keys, bare) ? name : bare,
					 dict_string(dict, dict_property(dict, at).value) });
	}
}

/* Each event has two types: its count, and its samples or waits. */
static void add_samples(struct pprof *pprof, const struct stack_sums *sums, u32 first)
{
	size_t nr_events = sums->summary.events.len;
	u64 *values = mem_zalloc(2 * nr_events + 1, sizeof(*values));
	label_vec labels = {};

	for (u32 i = 0; i < sums->by_stack.len; i++) {
		const struct stack_sum *sum = stack_sums_at(sums, i);
		u64 *pair = &values[2 * ((sum->key.event + nr_events - first) % nr_events)];

		pair[0] = sum->count.low;
		pair[1] = sum->samples.low;
		list_labels(sums, stack_sums_values(sums, sum), &labels);
		pprof_add_sample(pprof, &(struct pprof_sample){ sum->key.stack, ID_NONE, values,
								labels.at, labels.len });
		pair[0] = pair[1] = 0;
	}
	vec_free(&labels);
	free(values);
}

static void describe(struct pprof *pprof, const struct summary *summary, u32 first)
{
	struct warnings notes = {};

	for (size_t i = 0; i < summary->events.len; i++) {
		const struct event_sum *sum =
			&summary->events.at[(first + i) % summary->events.len];
		const char *unit = pprof_unit(dict_string(summary->dict, sum->event.meaning));
		char *samples = mem_printf("%s:%s", sum->title, sum->is_wait ? "waits" : "samples");

		pprof_add_type(pprof, sum->title, unit);
		pprof_add_type(pprof, samples, "count");
		if (!i)
			pprof_set_period(pprof, sum->title, unit, sum->max_period);
		free(samples);
	}
	pprof_set_time(pprof, summary->coverage.dates.known ? summary->coverage.dates.start_ns : 0,
		       summary->duration_ns.high ? 0 : summary->duration_ns.low);
	report_header_warn(summary, &notes);
	vec_for_each(note, &notes.texts)
		pprof_add_comment(pprof, *note);
	warnings_free(&notes);
}

static int check_totals(struct export *export, struct error *err)
{
	struct u128 most = u128_from(U64_MAX / 2);

	vec_for_each(sum, &export->sums->summary.events) {
		if (u128_compare(sum->count, most) <= 0 && u128_compare(sum->samples, most) <= 0)
			continue;
		error_describe(err, -EOVERFLOW,
			       "%s adds up to %s, and pprof can only hold sums below 2^63",
			       sum->title, u128_text(sum->count));
		return error_advise(err, "Export less at a time, with --since or --where.");
	}
	return 0;
}

static void print_pprof(const struct export *export, FILE *out)
{
	const struct stack_sums *sums = export->sums;
	struct pprof *pprof =
		pprof_new(sums->config.dict, sums->config.symbolizer, export->inlined);
	bytes packed;

	describe(pprof, &sums->summary, export->event);
	add_samples(pprof, sums, export->event);
	packed = pprof_finish(pprof);
	pprof_free(pprof);
	gzip_pack(&packed);
	fwrite(packed.at, 1, packed.len, out);
	vec_free(&packed);
}

const struct export_format feature_pprof = {
	.configure = configure_pprof,
	.prepare = check_totals,
	.print = print_pprof,
	.is_binary = true,
};
