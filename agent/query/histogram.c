// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "query/histogram.h"

/* Where a location went last. Most locations are only ever in one group. */
struct shortcut {
	u32 group;
	u32 line; /* plus one */
};

/* What is needed only while the lines are made. */
struct builder {
	struct histogram *hist;
	VEC(struct shortcut) shortcuts;
	u32 *values;
	u32_vec path; /* the locations of one stack, innermost first */
};

static u32 add_line(struct builder *builder, const struct stack_sum *sum,
		    const struct location *location)
{
	struct histogram *hist = builder->hist;
	const sort_key_vec *keys = hist->config->keys;
	size_t events = hist->summary->events.len;
	u32 number;

	for (size_t i = 0; i < keys->len; i++)
		builder->values[i] = key_is_of_frame(&keys->at[i]) ?
					     location_value(location, keys->at[i].kind) :
					     stack_sums_values(hist->sums, sum)[i];
	number = id_table_add(&hist->numbers, builder->values);
	if (number == hist->lines.len)
		vec_push(&hist->lines,
			 (struct line){ .cells = mem_zalloc(events, sizeof(struct cell)) });
	hist->lines.at[number].out_of_line |= !location->inlined;
	return number;
}

static u32 find_line(struct builder *builder, const struct stack_sum *sum, u32 location)
{
	struct shortcut *shortcut = vec_reach(&builder->shortcuts, location);

	if (!shortcut->line || shortcut->group != sum->key.group)
		*shortcut = (struct shortcut){
			sum->key.group,
			add_line(builder, sum, locations_at(&builder->hist->locations, location)) +
				1
		};
	return shortcut->line - 1;
}

/* Counts a stack under a line, once. The line's tree takes the last @len of the steps. */
static void credit(struct histogram *hist, struct line *line, u32 number, u32 len, bool is_own)
{
	const struct stack_sum *sum = stack_sums_at(hist->sums, number);
	struct cell *cell = &line->cells[sum->key.event];

	if (line->last_sum == number + 1)
		return;
	line->last_sum = number + 1;
	if (hist->options.tree)
		vec_push(&line->stack_paths,
			 (struct stack_path){ number, len, hist->steps.len - len });
	if (is_own)
		return;
	u128_add(&cell->children, sum->count);
	u128_add(&cell->children_samples, sum->samples);
	cell->called_variance += sum->variance;
}

static void add_stack(struct builder *builder, u32 number)
{
	struct histogram *hist = builder->hist;
	const struct stack_sum *sum = stack_sums_at(hist->sums, number);
	u32 own = find_line(builder, sum, locations_own(&hist->locations, sum->key.stack.frame));
	u32_vec *path = &builder->path;

	locations_of_stack(&hist->locations, sum->key.stack, path);
	for (size_t i = 0; hist->options.tree == TREE_CALLER && i < path->len / 2; i++) {
		u32 inner = path->at[i];

		path->at[i] = path->at[path->len - 1 - i];
		path->at[path->len - 1 - i] = inner;
	}
	for (size_t i = 0; hist->options.tree && i < path->len; i++)
		vec_push(&hist->steps, path->at[i]);
	for (size_t i = 0; hist->options.children && i < path->len; i++) {
		u32 line = find_line(builder, sum, path->at[i]);

		credit(hist, &hist->lines.at[line], number, path->len - i, line == own);
	}
	credit(hist, &hist->lines.at[own], number, path->len, true);
}

/* A line's own samples are known better than the stacks tell, so its children begin with those. */
static void add_own(struct builder *builder, const struct stack_sum *sum)
{
	struct histogram *hist = builder->hist;
	u32 line = find_line(builder, sum, locations_own(&hist->locations, sum->key.stack.frame));
	struct cell *cell = &hist->lines.at[line].cells[sum->key.event];

	u128_add(&cell->samples, sum->samples);
	u128_add(&cell->count, sum->count);
	cell->squares += sum->squares;
	cell->variance += sum->variance;
	u128_add(&cell->children_samples, sum->samples);
	u128_add(&cell->children, sum->count);
}

/* An own count and an estimate of the rest may come to a little more than there is. */
static void cap_children(struct histogram *hist)
{
	vec_for_each(line, &hist->lines) {
		for (size_t i = 0; i < hist->summary->events.len; i++) {
			struct u128 whole = hist->summary->events.at[i].count;

			if (u128_compare(line->cells[i].children, whole) > 0)
				line->cells[i].children = whole;
		}
	}
}

static bool was_counted_at(const struct histogram *hist, const struct event_sum *sum,
			   enum key_kind kind, u32 value)
{
	bool found = false;
	u64 cpu;

	if (kind == KEY_CPU && !sum->is_wait &&
	    parse_u64(dict_string(hist->config->dict, value), &cpu))
		return cpu >= CPUSET_MAX || cpuset_has(&sum->cpus, (int)cpu);
	vec_for_each(member, &sum->members)
		found |= member->pmu == value;
	return kind != KEY_PMU || found;
}

bool histogram_was_counted(const struct histogram *hist, const struct line *line, size_t event)
{
	const struct event_sum *sum = &hist->summary->events.at[event];
	bool counted = event_was_counted(sum);

	for (size_t i = 0; counted && i < hist->config->keys->len; i++)
		counted =
			was_counted_at(hist, sum, hist->config->keys->at[i].kind, line->values[i]);
	return counted;
}

struct u128 histogram_weight(const struct histogram *hist, const struct line *line, size_t event)
{
	return hist->options.children ? line->cells[event].children : line->cells[event].count;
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
	const struct histogram *hist = context;
	const u32 *a = id_table_at(&hist->numbers, first->line);
	const u32 *b = id_table_at(&hist->numbers, second->line);
	int order = u128_compare(second->weight, first->weight);

	for (size_t i = 0; !order && hist->summary->events.len > 1 && i < hist->summary->events.len;
	     i++)
		order = u128_compare(histogram_weight(hist, &hist->lines.at[second->line], i),
				     histogram_weight(hist, &hist->lines.at[first->line], i));
	for (size_t i = 0; !order && i < hist->config->keys->len; i++)
		if (a[i] != b[i])
			order = strcmp(dict_string(hist->config->dict, a[i]),
				       dict_string(hist->config->dict, b[i]));
	return order;
}

static void sort_lines(struct histogram *hist)
{
	struct rank *ranks = mem_zalloc(hist->lines.len + 1, sizeof(*ranks));
	struct line *lines = hist->lines.at;

	for (u32 i = 0; i < hist->lines.len; i++) {
		lines[i].values = id_table_at(&hist->numbers, i);
		ranks[i] =
			(struct rank){ histogram_weight(hist, &lines[i], hist->options.lead_event),
				       i };
	}
	qsort_r(ranks, hist->lines.len, sizeof(*ranks), compare_ranks, hist);
	/* In place, one cycle of the permutation at a time. */
	for (u32 start = 0; start < hist->lines.len; start++) {
		struct line displaced = lines[start];

		for (u32 at = start, from; ranks[at].line != at; at = from) {
			from = ranks[at].line;
			lines[at] = from == start ? displaced : lines[from];
			ranks[at].line = at;
		}
	}
	free(ranks);
}

void histogram_init(struct histogram *hist, const struct stack_sums *sums,
		    const struct histogram_options *options)
{
	const sort_key_vec *keys = sums->config.keys;
	size_t key_bytes = keys->len * sizeof(u32);
	struct builder builder = { .hist = hist, .values = mem_zalloc(key_bytes, 1) };
	struct location_detail detail = { .srcline = keys_have(keys, KEY_SRCLINE) };

	*hist = (struct histogram){ .sums = sums,
				    .config = &sums->config,
				    .summary = &sums->summary,
				    .options = *options };
	detail.symbol = options->tree || keys_have(keys, KEY_SYMBOL);
	detail.inlined = options->inlined && (detail.symbol || detail.srcline);
	locations_init(&hist->locations, sums->config.dict, sums->config.symbolizer, detail);
	id_table_init(&hist->numbers, key_bytes, key_bytes);

	for (u32 i = 0; i < stack_sums_by_frame(sums)->len; i++)
		add_own(&builder, id_table_at(stack_sums_by_frame(sums), i));
	for (u32 i = 0; (options->children || options->tree) && i < sums->by_stack.len; i++)
		add_stack(&builder, i);
	cap_children(hist);
	vec_free(&builder.path);
	if (!options->tree)
		locations_free(&hist->locations);
	vec_free(&builder.shortcuts);
	free(builder.values);
	id_table_seal(&hist->numbers);
	sort_lines(hist);
}

void histogram_free(struct histogram *hist)
{
	vec_for_each(line, &hist->lines) {
		free(line->cells);
		vec_free(&line->stack_paths);
	}
	vec_free(&hist->lines);
	vec_free(&hist->steps);
	id_table_free(&hist->numbers);
	locations_free(&hist->locations);
}
