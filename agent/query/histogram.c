// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "query/histogram.h"

/* Where a site went last. Most sites are only ever in one group. */
struct shortcut {
	u32 group;
	u32 line; /* plus one */
};

/* What is needed only while the lines are made. */
struct builder {
	struct tally *tally;
	VEC(struct shortcut) shortcuts;
	u32 *values;
	u32_vec path; /* the sites of one stack, innermost first */
};

static u32 add_line(struct builder *builder, const struct stack_sum *sum, const struct site *site)
{
	struct tally *tally = builder->tally;
	const key_vec *keys = tally->config->keys;
	size_t events = tally->summary->events.len;
	u32 number;

	for (size_t i = 0; i < keys->len; i++)
		builder->values[i] = key_is_of_frame(&keys->at[i]) ?
					     site_value(site, keys->at[i].kind) :
					     intake_values(tally->intake, sum)[i];
	number = table_add(&tally->numbers, builder->values);
	if (number == tally->lines.len)
		vec_push(&tally->lines,
			 (struct line){ .cells = mem_zalloc(events, sizeof(struct cell)) });
	tally->lines.at[number].out_of_line |= !site->inlined;
	return number;
}

static u32 find_line(struct builder *builder, const struct stack_sum *sum, u32 site)
{
	struct shortcut *shortcut = vec_reach(&builder->shortcuts, site);

	if (!shortcut->line || shortcut->group != sum->key.group)
		*shortcut = (struct shortcut){
			sum->key.group,
			add_line(builder, sum, sites_at(&builder->tally->sites, site)) + 1
		};
	return shortcut->line - 1;
}

/* Counts a stack under a line, once. The line's tree takes the last @len of the steps. */
static void credit(struct tally *tally, struct line *line, u32 number, u32 len, bool is_own)
{
	const struct stack_sum *sum = intake_sum(tally->intake, number);
	struct cell *cell = &line->cells[sum->key.event];

	if (line->last_sum == number + 1)
		return;
	line->last_sum = number + 1;
	if (tally->options.tree)
		vec_push(&line->lineages, (struct lineage){ number, len, tally->steps.len - len });
	if (is_own)
		return;
	u128_add(&cell->children, sum->count);
	u128_add(&cell->children_samples, sum->samples);
	cell->called_variance += sum->variance;
}

static void add_stack(struct builder *builder, u32 number)
{
	struct tally *tally = builder->tally;
	const struct stack_sum *sum = intake_sum(tally->intake, number);
	u32 own = find_line(builder, sum, sites_own(&tally->sites, sum->key.stack.frame));
	u32_vec *path = &builder->path;

	sites_of_stack(&tally->sites, sum->key.stack, path);
	for (size_t i = 0; tally->options.tree == TREE_CALLER && i < path->len / 2; i++) {
		u32 inner = path->at[i];

		path->at[i] = path->at[path->len - 1 - i];
		path->at[path->len - 1 - i] = inner;
	}
	for (size_t i = 0; tally->options.tree && i < path->len; i++)
		vec_push(&tally->steps, path->at[i]);
	for (size_t i = 0; tally->options.children && i < path->len; i++) {
		u32 line = find_line(builder, sum, path->at[i]);

		credit(tally, &tally->lines.at[line], number, path->len - i, line == own);
	}
	credit(tally, &tally->lines.at[own], number, path->len, true);
}

/* A line's own samples are known better than the stacks tell, so its children begin with those. */
static void add_own(struct builder *builder, const struct stack_sum *sum)
{
	struct tally *tally = builder->tally;
	u32 line = find_line(builder, sum, sites_own(&tally->sites, sum->key.stack.frame));
	struct cell *cell = &tally->lines.at[line].cells[sum->key.event];

	u128_add(&cell->samples, sum->samples);
	u128_add(&cell->count, sum->count);
	cell->squares += sum->squares;
	cell->variance += sum->variance;
	u128_add(&cell->children_samples, sum->samples);
	u128_add(&cell->children, sum->count);
}

/* An own count and an estimate of the rest may come to a little more than there is. */
static void cap_children(struct tally *tally)
{
	vec_for_each(line, &tally->lines) {
		for (size_t i = 0; i < tally->summary->events.len; i++) {
			struct u128 whole = tally->summary->events.at[i].count;

			if (u128_compare(line->cells[i].children, whole) > 0)
				line->cells[i].children = whole;
		}
	}
}

static bool was_counted_at(const struct tally *tally, const struct event_sum *sum,
			   enum key_kind kind, u32 value)
{
	bool found = false;
	u64 cpu;

	if (kind == KEY_CPU && parse_u64(dict_string(tally->config->dict, value), &cpu))
		return cpu >= CPUSET_MAX || cpuset_has(&sum->cpus, (int)cpu);
	vec_for_each(member, &sum->members)
		found |= member->pmu == value;
	return kind != KEY_PMU || found;
}

bool tally_was_counted(const struct tally *tally, const struct line *line, size_t event)
{
	const struct event_sum *sum = &tally->summary->events.at[event];
	bool counted = event_was_counted(sum);

	for (size_t i = 0; counted && i < tally->config->keys->len; i++)
		counted = was_counted_at(tally, sum, tally->config->keys->at[i].kind,
					 line->values[i]);
	return counted;
}

struct u128 tally_weight(const struct tally *tally, const struct line *line, size_t event)
{
	return tally->options.children ? line->cells[event].children : line->cells[event].count;
}

/* Sorting these touches far less memory than sorting lines would. */
struct rank {
	struct u128 weight; /* in the lead event */
	u32 line;
};

/* Names break ties, so that every machine gives the same order. */
static int compare_ranks(const void *left, const void *right, void *context)
{
	const struct rank *first = left, *second = right;
	const struct tally *tally = context;
	const u32 *a = table_at(&tally->numbers, first->line);
	const u32 *b = table_at(&tally->numbers, second->line);
	int order = u128_compare(second->weight, first->weight);

	for (size_t i = 0;
	     !order && tally->summary->events.len > 1 && i < tally->summary->events.len; i++)
		order = u128_compare(tally_weight(tally, &tally->lines.at[second->line], i),
				     tally_weight(tally, &tally->lines.at[first->line], i));
	for (size_t i = 0; !order && i < tally->config->keys->len; i++)
		if (a[i] != b[i])
			order = strcmp(dict_string(tally->config->dict, a[i]),
				       dict_string(tally->config->dict, b[i]));
	return order;
}

static void sort_lines(struct tally *tally)
{
	struct rank *ranks = mem_zalloc(tally->lines.len + 1, sizeof(*ranks));
	struct line *lines = tally->lines.at;

	for (u32 i = 0; i < tally->lines.len; i++) {
		lines[i].values = table_at(&tally->numbers, i);
		ranks[i] = (struct rank){ tally_weight(tally, &lines[i], tally->options.lead_event),
					  i };
	}
	qsort_r(ranks, tally->lines.len, sizeof(*ranks), compare_ranks, tally);
	/* In place, one cycle of the permutation at a time. */
	for (u32 start = 0; start < tally->lines.len; start++) {
		struct line displaced = lines[start];

		for (u32 at = start, from; ranks[at].line != at; at = from) {
			from = ranks[at].line;
			lines[at] = from == start ? displaced : lines[from];
			ranks[at].line = at;
		}
	}
	free(ranks);
}

void tally_init(struct tally *tally, const struct intake *intake,
		const struct tally_options *options)
{
	const key_vec *keys = intake->config.keys;
	size_t key_bytes = keys->len * sizeof(u32);
	struct builder builder = { .tally = tally, .values = mem_zalloc(key_bytes, 1) };
	struct site_detail detail = { .srcline = keys_have(keys, KEY_SRCLINE) };

	*tally = (struct tally){ .intake = intake,
				 .config = &intake->config,
				 .summary = &intake->summary,
				 .options = *options };
	detail.symbol = options->tree || keys_have(keys, KEY_SYMBOL);
	detail.inlined = options->inlined && (detail.symbol || detail.srcline);
	sites_init(&tally->sites, intake->config.dict, intake->config.namer, detail);
	table_init(&tally->numbers, key_bytes, key_bytes);

	for (u32 i = 0; i < intake_own_sums(intake)->len; i++)
		add_own(&builder, table_at(intake_own_sums(intake), i));
	for (u32 i = 0; (options->children || options->tree) && i < intake->sums.len; i++)
		add_stack(&builder, i);
	cap_children(tally);
	vec_free(&builder.path);
	if (!options->tree)
		sites_free(&tally->sites);
	vec_free(&builder.shortcuts);
	free(builder.values);
	table_seal(&tally->numbers);
	sort_lines(tally);
}

void tally_free(struct tally *tally)
{
	vec_for_each(line, &tally->lines) {
		free(line->cells);
		vec_free(&line->lineages);
	}
	vec_free(&tally->lines);
	vec_free(&tally->steps);
	table_free(&tally->numbers);
	sites_free(&tally->sites);
}
