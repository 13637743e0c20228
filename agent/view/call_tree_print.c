// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "view/call_tree_print.h"

#define MARGIN "        "
#define SHARE_WIDTH 9
#define TIME_WIDTH 12
#define MAX_INDENTS 12
#define MIN_NAME_WIDTH 12

static size_t shares_width(const struct tree *tree)
{
	size_t width = 0;

	vec_for_each(sum, &tree->hist->summary->events)
		width += sum->is_wait ? TIME_WIDTH : SHARE_WIDTH;
	return width;
}

static void print_time(struct u128 ns, FILE *out)
{
	fprintf(out, " %*s", TIME_WIDTH - 1,
		u128_is_zero(ns) ? "0" : time_text(u128_to_double(ns)));
}

static void print_shares(const struct tree *tree, const struct tree_node *node, FILE *out)
{
	const struct summary *summary = tree->hist->summary;

	for (size_t i = 0; i < summary->events.len; i++) {
		struct u128 whole = summary->events.at[i].count;

		if (summary->events.at[i].is_wait)
			print_time(tree_weigh(tree, node, i).count, out);
		else if (!histogram_was_counted(tree->hist, tree->line, i) || u128_is_zero(whole))
			fprintf(out, "%*s", SHARE_WIDTH, "-");
		else
			fprintf(out, "%*.2f%%", SHARE_WIDTH - 1,
				u128_percent(tree_weigh(tree, node, i).count, whole));
	}
}

/* @open tells which forks have a branch to come. Past the last indent, a number counts them. */
static size_t print_indent(const bool *open, u32 forks, bool begins_branch, FILE *out)
{
	u32 bars = MIN(forks - begins_branch, MAX_INDENTS + 0U);
	size_t width = fprintf(out, "  ");

	for (u32 i = 0; i < bars; i++)
		width += fprintf(out, open[i] ? "|  " : "   ");
	if (forks > MAX_INDENTS)
		width += fprintf(out, "[%u] %s", forks, begins_branch ? "" : "   ");
	return width;
}

/* @room is 0 for no limit. */
static void print_location(const struct tree *tree, const struct location *location, size_t room,
			   FILE *out)
{
	const struct dict *dict = tree->hist->config->dict;
	char *name = mem_printf("%s%s%s%s", dict_string(dict, location->symbol),
				location->inlined ? INLINED_MARK : "",
				location->srcline ? "  " : "",
				dict_string(dict, location->srcline));
	char *printable = text_printable(name);
	char *shown = terminal_shorten(printable, room ?: SIZE_MAX);

	fprintf(out, "%s\n", shown);
	free(shown);
	free(printable);
	free(name);
}

static void print_node(const struct tree *tree, const struct tree_node *node, const bool *open,
		       size_t columns, FILE *out)
{
	const struct location *location = locations_at(&tree->hist->locations, node->location);
	const char *twig = node->is_last ? "`- " : "|- ";
	size_t used = strlen(MARGIN) + shares_width(tree);

	if (node->skipped) {
		fprintf(out, MARGIN "%*s", (int)shares_width(tree), "");
		print_indent(open, node->forks, false, out);
		fprintf(out, "... %u frames ...\n", node->skipped);
	}
	fputs(MARGIN, out);
	print_shares(tree, node, out);
	used += print_indent(open, node->forks, node->has_siblings, out);
	used += fprintf(out, "%s", node->has_siblings ? twig : "");
	print_location(tree, location, columns ? MAX(columns, used + MIN_NAME_WIDTH) - used : 0,
		       out);
}

void tree_print_text(const struct tree *tree, FILE *out)
{
	size_t columns = terminal_of(out).columns;
	bool open[MAX_INDENTS] = {};

	vec_for_each(node, &tree->nodes) {
		if (node->has_siblings && node->forks <= MAX_INDENTS)
			open[node->forks - 1] = !node->is_last;
		print_node(tree, node, open, columns, out);
	}
	if (tree->nodes.len)
		fputc('\n', out);
}

static void add_columns(const struct tree *tree, struct result_table *results)
{
	result_table_add_column(results, NULL, "depth", true);
	result_table_add_column(results, NULL, "dso", false);
	result_table_add_column(results, NULL, "symbol", false);
	if (tree->hist->locations.detail.srcline)
		result_table_add_column(results, NULL, "srcline", false);
	result_table_add_column(results, NULL, "inlined", true);
	vec_for_each(sum, &tree->hist->summary->events) {
		result_table_add_column(results, sum->title, sum->is_wait ? "waits" : "samples",
					true);
		result_table_add_column(results, sum->title, "count", true);
		result_table_add_column(results, sum->title, "percent", true);
	}
}

static void add_node(const struct tree *tree, const struct tree_node *node,
		     struct result_table *results)
{
	const struct histogram *hist = tree->hist;
	const struct location *location = locations_at(&hist->locations, node->location);

	result_table_add(results, "%u", node->depth);
	result_table_add(results, "%s", dict_string(hist->config->dict, location->dso));
	result_table_add(results, "%s", dict_string(hist->config->dict, location->symbol));
	if (hist->locations.detail.srcline)
		result_table_add(results, "%s", dict_string(hist->config->dict, location->srcline));
	result_table_add(results, "%s", location->inlined ? "true" : "false");
	for (size_t i = 0; i < hist->summary->events.len; i++) {
		struct tree_weight weight = tree_weigh(tree, node, i);
		bool counted = histogram_was_counted(hist, tree->line, i);

		result_table_add_count(results, counted, weight.samples);
		result_table_add_count(results, counted, weight.count);
		result_table_add_percent(results, false, counted, weight.count,
					 hist->summary->events.at[i].count);
	}
}

void tree_print_json(const struct tree *tree, FILE *out)
{
	struct result_table results = {};

	add_columns(tree, &results);
	vec_for_each(node, &tree->nodes)
		add_node(tree, node, &results);
	fputs(", \"tree\": ", out);
	result_table_print_json(&results, out);
	result_table_free(&results);
}
