// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "view/hottest_function.h"

struct candidate_key {
	u32 event;
	u32 dso;
	u32 symbol;
};

struct candidate {
	struct candidate_key key;
	bool is_placed;
	struct u128 count;
};

static void add_sum(struct id_table *candidates, struct symbolizer *symbolizer,
		    const struct stack_sum *sum)
{
	u32 frame = sum->key.stack.frame;
	struct candidate_key key = { sum->key.event, symbolizer_dso(symbolizer, frame),
				     symbolizer_symbol(symbolizer, frame) };
	struct candidate *candidate = id_table_entry(candidates, &key);
	struct function function;

	u128_add(&candidate->count, sum->count);
	candidate->is_placed = candidate->is_placed ||
			       symbolizer_function(symbolizer, frame, &function);
}

static bool is_hotter(const struct dict *dict, const struct candidate *a, const struct candidate *b)
{
	int order;

	if (!b)
		return true;
	if (a->key.event != b->key.event)
		return a->key.event < b->key.event;
	order = u128_compare(a->count, b->count);
	if (order)
		return order > 0;
	return strcmp(dict_string(dict, a->key.symbol), dict_string(dict, b->key.symbol)) < 0;
}

static u32 choose(const struct id_table *candidates, const struct stack_sums_config *config)
{
	const struct candidate *of_all = NULL, *placed = NULL;

	for (u32 i = 0; i < candidates->len; i++) {
		const struct candidate *candidate = id_table_at(candidates, i);

		if (is_hotter(config->dict, candidate, of_all))
			of_all = candidate;
		if (candidate->is_placed && is_hotter(config->dict, candidate, placed))
			placed = candidate;
	}
	if (!placed)
		return of_all ? of_all->key.symbol : ID_NONE;
	if (placed != of_all)
		warn(config->warnings, "'%s' in %s is hotter, but no file has its code",
		     dict_string(config->dict, of_all->key.symbol),
		     dict_string(config->dict, of_all->key.dso));
	return placed->key.symbol;
}

const char *hottest_function(const struct stack_sums *sums, struct error *err)
{
	struct id_table candidates;
	u32 symbol;

	id_table_init(&candidates, sizeof(struct candidate_key), sizeof(struct candidate));
	for (u32 i = 0; i < sums->by_stack.len; i++)
		if (!sums->summary.events.at[stack_sums_at(sums, i)->key.event].is_wait)
			add_sum(&candidates, sums->config.symbolizer, stack_sums_at(sums, i));
	symbol = choose(&candidates, &sums->config);
	id_table_free(&candidates);
	if (symbol != ID_NONE)
		return dict_string(sums->config.dict, symbol);
	error_describe(err, -ENOENT, "there is no sample to annotate");
	return NULL;
}
