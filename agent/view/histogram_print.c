// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "view/histogram_print.h"
#include "view/report_header.h"
#include "view/call_tree_print.h"

#define HOT_PERCENT 5
/*
 * After the first so many nodes a tree has only its line and the next frames; then there is none.
 */
#define WHOLE_TREE_NODES 50000
#define MAX_TREE_NODES 100000

struct flat {
	const struct histogram *hist;
	const struct histogram_print_options *options;
	bool as_text;
	bool any_uncertain;
	bool any_alarming;
	size_t tree_nodes; /* that have been printed */
	size_t whole_trees;
	size_t cut_trees;
	struct result_table results;
	VEC(size_t) keys; /* those that are shown */
	VEC(const struct line *) lines; /* those that are shown */
};

static void choose_keys(struct flat *flat)
{
	const struct histogram *hist = flat->hist;

	for (size_t i = 0; i < hist->config->keys->len; i++) {
		size_t lacking = 0;

		vec_for_each(line, &hist->lines)
			lacking += line->values[i] == ID_NONE;
		if (lacking && flat->options->keys_were_asked_for)
			warn(hist->config->warnings, "%s '%s', so that column is empty there%s",
			     lacking == hist->lines.len ? "the recording does not have" :
							  "some windows do not have",
			     hist->config->keys->at[i].name,
			     key_absence_reason(&hist->config->keys->at[i]));
		/*
		 * A program may count on the columns; a person is better off without an empty one.
		 */
		if (!lacking || lacking < hist->lines.len || !flat->as_text ||
		    flat->options->keys_were_asked_for)
			vec_push(&flat->keys, i);
	}
}

static void add_key_columns(struct flat *flat)
{
	vec_for_each(key, &flat->keys)
		result_table_add_column(&flat->results, NULL,
					flat->hist->config->keys->at[*key].name, false);
}

static void add_keys(struct flat *flat, const struct line *line)
{
	const struct stack_sums_config *config = flat->hist->config;

	vec_for_each(key, &flat->keys) {
		bool marked = flat->as_text && !line->out_of_line &&
			      config->keys->at[*key].kind == KEY_SYMBOL;

		if (line->values[*key] == ID_NONE)
			result_table_add_blank(&flat->results);
		else if (marked)
			result_table_add(&flat->results, "%s" INLINED_MARK,
					 dict_string(config->dict, line->values[*key]));
		else
			result_table_add_text(&flat->results,
					      dict_string(config->dict, line->values[*key]));
	}
}

static bool has_own_margin(const struct event_sum *sum)
{
	return sum->thinning.own.estimated_count > 0;
}

static bool has_children_margin(const struct flat *flat, const struct event_sum *sum)
{
	return flat->hist->options.children && sum->thinning.stacks.estimated_count > 0;
}

static bool has_children_bound(const struct flat *flat, const struct event_sum *sum)
{
	return flat->hist->options.children && sum->thinning.cut_count > 0;
}

static void add_doubt_columns(struct flat *flat, const struct event_sum *sum)
{
	if (has_own_margin(sum))
		result_table_add_column(&flat->results, sum->title, "percent_margin", true);
	if (has_children_margin(flat, sum))
		result_table_add_column(&flat->results, sum->title, "children_margin", true);
	if (has_children_bound(flat, sum))
		result_table_add_column(&flat->results, sum->title, "children_at_most", true);
}

static double own_margin(const struct event_sum *sum, const struct cell *cell)
{
	return estimation_margin(&sum->thinning.own, u128_to_double(cell->count), cell->variance,
				 u128_to_double(sum->count));
}

/* The stacks tell only what a line calls. */
static double children_margin(const struct event_sum *sum, const struct cell *cell)
{
	double called = u128_to_double(cell->children) - u128_to_double(cell->count);
	double margin = estimation_margin(&sum->thinning.stacks, called, cell->called_variance,
					  u128_to_double(sum->count));

	return MIN(hypot(margin, own_margin(sum, cell)), 100);
}

static void add_doubts(struct flat *flat, const struct line *line, size_t event)
{
	const struct event_sum *sum = &flat->hist->summary->events.at[event];
	const struct cell *cell = &line->cells[event];
	double whole = MAX(u128_to_double(sum->count), 1);

	if (has_own_margin(sum))
		result_table_add(&flat->results, "%.4f", own_margin(sum, cell));
	if (has_children_margin(flat, sum))
		result_table_add(&flat->results, "%.4f", children_margin(sum, cell));
	if (has_children_bound(flat, sum))
		result_table_add(
			&flat->results, "%.4f",
			100 * MIN((u128_to_double(cell->children) + sum->thinning.cut_count) /
					  whole,
				  1));
}

static void add_event_columns(struct flat *flat, const struct event_sum *sum)
{
	const char *first = !sum->is_wait ? "samples" : flat->as_text ? "time" : "waits";

	result_table_add_column(&flat->results, sum->title, first, true);
	if (!flat->as_text)
		result_table_add_column(&flat->results, sum->title, "count", true);
	result_table_add_column(&flat->results, sum->title, "percent", true);
	if (flat->as_text && has_own_margin(sum))
		result_table_add_column(&flat->results, sum->title, "+-", true);
	if (flat->hist->options.children)
		result_table_add_column(&flat->results, sum->title, "children", true);
	if (flat->as_text && has_children_margin(flat, sum))
		result_table_add_column(&flat->results, sum->title, "+-", true);
	if (flat->hist->config->per_counter) {
		char *name = mem_printf("%sper_%s", flat->as_text && sum->is_wait ? "ns_" : "",
					flat->hist->config->per_counter);

		result_table_add_column(&flat->results, sum->title, name, true);
		free(name);
	}
}

/*
 * The units went on while the event had no counter, or its samples were lost. But an event that is
 * of one kind of core has missed nothing while its threads ran on another.
 */
static double missed_factor(const struct flat *flat, const struct event_sum *sum)
{
	if (event_running_percent(sum) >= WHOLE_TIME_PERCENT || sum->partial ||
	    flat->hist->config->per_pmu)
		return event_loss_factor(sum);
	return event_extrapolation(sum);
}

static void add_event(struct flat *flat, const struct line *line, size_t event)
{
	const struct event_sum *sum = &flat->hist->summary->events.at[event];
	const struct cell *cell = &line->cells[event];
	bool counted = histogram_was_counted(flat->hist, line, event);
	bool as_time = flat->as_text && counted && sum->is_wait;

	if (as_time)
		result_table_add_time(&flat->results, true, cell->count);
	else
		result_table_add_count(&flat->results, counted, cell->samples);
	if (!flat->as_text)
		result_table_add_count(&flat->results, counted, cell->count);
	result_table_add_percent(&flat->results, flat->as_text, counted, cell->count, sum->count);
	if (flat->as_text && has_own_margin(sum))
		result_table_add(&flat->results, "%.2f", own_margin(sum, cell));
	if (flat->as_text && counted && has_children_bound(flat, sum))
		result_table_add(&flat->results, ">=%.2f%%",
				 u128_percent(cell->children, sum->count));
	else if (flat->hist->options.children && as_time)
		result_table_add_time(&flat->results, true, cell->children);
	else if (flat->hist->options.children)
		result_table_add_percent(&flat->results, flat->as_text, counted, cell->children,
					 sum->count);
	if (flat->as_text && has_children_margin(flat, sum))
		result_table_add(&flat->results, "%.2f", children_margin(sum, cell));
	if (!flat->hist->config->per_counter)
		return;
	if (counted && !u128_is_zero(sum->units))
		result_table_add(&flat->results, "%.4f",
				 u128_to_double(cell->count) * missed_factor(flat, sum) /
					 u128_to_double(sum->units));
	else
		result_table_add_blank(&flat->results);
}

static void add_metric_columns(struct flat *flat, const struct metric_choice *choice)
{
	bool unit_below = flat->as_text && *choice->metric->unit;

	result_table_add_column(&flat->results, unit_below ? choice->title : NULL,
				unit_below ? choice->metric->unit : choice->title, true);
	if (flat->options->format != FORMAT_JSON)
		return;
	result_table_add_column(&flat->results, choice->title, "uncertain", true);
	result_table_add_column(&flat->results, choice->title, "over_threshold", true);
}

static void add_metric(struct flat *flat, const struct metric_choice *choice,
		       const struct line *line)
{
	struct row_value result = row_metrics_value(flat->options->metrics, choice, line);

	flat->any_uncertain |= result.uncertain;
	flat->any_alarming |= result.alarming;
	result_table_add_value(&flat->results, flat->as_text && result.uncertain ? "~" : "",
			       result.value, flat->as_text && result.alarming ? "!" : "");
	if (flat->options->format != FORMAT_JSON)
		return;
	result_table_add(&flat->results, "%s", result.uncertain ? "true" : "false");
	result_table_add(&flat->results, "%s", result.alarming ? "true" : "false");
}

static bool reaches(const struct flat *flat, const struct line *line, double percent)
{
	const struct summary *summary = flat->hist->summary;

	for (size_t i = 0; i < summary->events.len; i++)
		if (!u128_is_zero(summary->events.at[i].count) &&
		    u128_percent(histogram_weight(flat->hist, line, i),
				 summary->events.at[i].count) >= percent)
			return true;
	return false;
}

/* In text names come last, as they differ in length. Elsewhere what is not always there does. */
static void fill_table(struct flat *flat)
{
	const struct metric_menu *menu = row_metrics_menu(flat->options->metrics);
	const struct summary *summary = flat->hist->summary;

	if (!flat->as_text)
		add_key_columns(flat);
	vec_for_each(sum, &summary->events)
		add_event_columns(flat, sum);
	vec_for_each(choice, &menu->chosen)
		add_metric_columns(flat, choice);
	if (flat->as_text)
		add_key_columns(flat);
	for (size_t i = 0; !flat->as_text && i < summary->events.len; i++)
		add_doubt_columns(flat, &summary->events.at[i]);

	vec_for_each(line, &flat->hist->lines) {
		if (!reaches(flat, line, flat->options->percent_limit))
			continue;
		vec_push(&flat->lines, line);
		if (reaches(flat, line, HOT_PERCENT))
			result_table_colour_row(&flat->results, TERMINAL_RED);
		if (!flat->as_text)
			add_keys(flat, line);
		for (size_t i = 0; i < summary->events.len; i++)
			add_event(flat, line, i);
		vec_for_each(choice, &menu->chosen)
			add_metric(flat, choice, line);
		if (flat->as_text)
			add_keys(flat, line);
		for (size_t i = 0; !flat->as_text && i < summary->events.len; i++)
			add_doubts(flat, line, i);
	}
}

static void print_tree(void *context, size_t row, FILE *out)
{
	struct flat *flat = context;
	/* With children a stack is in the tree of each of its frames, which squares the output. */
	bool is_bounded = flat->hist->options.children && flat->options->branch_limit > 0;
	bool is_whole = !is_bounded || flat->tree_nodes < WHOLE_TREE_NODES;
	struct tree tree = { .hist = flat->hist };

	if (is_whole || flat->tree_nodes < MAX_TREE_NODES)
		tree_init(&tree, flat->hist, flat->lines.at[row], flat->options->branch_limit,
			  is_whole ? U32_MAX : 1);
	flat->tree_nodes += tree.nodes.len;
	flat->whole_trees += is_whole;
	flat->cut_trees += !is_whole &&
			   reaches(flat, flat->lines.at[row], flat->options->branch_limit);
	if (flat->as_text)
		tree_print_text(&tree, out);
	else
		tree_print_json(&tree, out);
	tree_free(&tree);
}

/* A row that only waits comes after every row that has a sample, so the way to it stands above. */
static void print_text(const struct flat *flat, FILE *out)
{
	const struct histogram *hist = flat->hist;
	const struct summary *summary = hist->summary;

	report_header_print_text(summary, out);
	if (summary->has_waits && !summary->events.at[hist->options.lead_event].is_wait)
		fputs("# For the waits, try --waits, or '--rank-by blocked --sort comm -g caller'.\n\n",
		      out);
	result_table_print_text(&flat->results, "", out);
}

static void print(const struct flat *flat, FILE *out)
{
	struct warnings *warnings = flat->hist->config->warnings;

	if (flat->as_text)
		print_text(flat, out);
	else
		report_header_print_with(flat->hist->summary, &flat->results, flat->options->format,
					 warnings, out);
	if (flat->cut_trees)
		warn(warnings,
		     "the trees are large, so those after line %zu are cut short; a higher "
		     "--percent-limit makes room for more, and --percent-limit 0 shows all",
		     flat->whole_trees);
	if (flat->any_uncertain && flat->options->format == FORMAT_CSV)
		warn(warnings,
		     "where an event has fewer than %d samples, its metrics are uncertain",
		     ROW_METRIC_MIN_SAMPLES);
	if (flat->any_uncertain && flat->as_text)
		fprintf(out, "# ~ marks a metric that rests on fewer than %d samples of an event\n",
			ROW_METRIC_MIN_SAMPLES);
	if (flat->any_alarming && flat->as_text)
		fputs("# ! marks a metric that is over its threshold\n", out);
}

void histogram_print(const struct histogram *hist, const struct histogram_print_options *options,
		     FILE *out)
{
	struct flat flat = { .hist = hist, .options = options };

	flat.as_text = options->format == FORMAT_TEXT;
	flat.results.print_detail = hist->options.tree ? print_tree : NULL;
	flat.results.context = &flat;

	choose_keys(&flat);
	fill_table(&flat);
	print(&flat, out);
	result_table_free(&flat.results);
	vec_free(&flat.keys);
	vec_free(&flat.lines);
}
