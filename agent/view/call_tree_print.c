// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "view/call_tree_print.h"

#define MARGIN "        "
#define SHARE_WIDTH 9
#define MAX_INDENTS 12
#define MIN_NAME_WIDTH 12

static void print_shares(const struct tree *tree, const struct tree_node *node, FILE *out)
{
	const struct summary *summary = tree->tally->summary;

	for (size_t i = 0; i < summary->events.len; i++) {
		struct u128 whole = summary->events.at[i].count;

		if (!tally_was_counted(tree->tally, tree->line, i) || u128_is_zero(whole))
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
static void print_site(const struct tree *tree, const struct site *site, size_t room, FILE *out)
{
	const struct dict *dict = tree->tally->config->dict;
	char *name = mem_printf("%s%s%s%s", dict_string(dict, site->symbol),
				site->inlined ? INLINED_MARK : "", site->srcline ? "  " : "",
				dict_string(dict, site->srcline));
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
	const struct site *site = sites_at(&tree->tally->sites, node->site);
	const char *twig = node->is_last ? "`- " : "|- ";
	size_t used = strlen(MARGIN) + tree->tally->summary->events.len * SHARE_WIDTH;

	if (node->skipped) {
		fprintf(out, MARGIN "%*s", (int)tree->tally->summary->events.len * SHARE_WIDTH, "");
		print_indent(open, node->forks, false, out);
		fprintf(out, "... %u frames ...\n", node->skipped);
	}
	fputs(MARGIN, out);
	print_shares(tree, node, out);
	used += print_indent(open, node->forks, node->has_siblings, out);
	used += fprintf(out, "%s", node->has_siblings ? twig : "");
	print_site(tree, site, columns ? MAX(columns, used + MIN_NAME_WIDTH) - used : 0, out);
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

static void add_columns(const struct tree *tree, struct sheet *sheet)
{
	sheet_add_column(sheet, NULL, "depth", true);
	sheet_add_column(sheet, NULL, "dso", false);
	sheet_add_column(sheet, NULL, "symbol", false);
	if (tree->tally->sites.detail.srcline)
		sheet_add_column(sheet, NULL, "srcline", false);
	sheet_add_column(sheet, NULL, "inlined", true);
	vec_for_each(sum, &tree->tally->summary->events) {
		sheet_add_column(sheet, sum->title, "samples", true);
		sheet_add_column(sheet, sum->title, "count", true);
		sheet_add_column(sheet, sum->title, "percent", true);
	}
}

static void add_node(const struct tree *tree, const struct tree_node *node, struct sheet *sheet)
{
	const struct tally *tally = tree->tally;
	const struct site *site = sites_at(&tally->sites, node->site);

	sheet_add(sheet, "%u", node->depth);
	sheet_add(sheet, "%s", dict_string(tally->config->dict, site->dso));
	sheet_add(sheet, "%s", dict_string(tally->config->dict, site->symbol));
	if (tally->sites.detail.srcline)
		sheet_add(sheet, "%s", dict_string(tally->config->dict, site->srcline));
	sheet_add(sheet, "%s", site->inlined ? "true" : "false");
	for (size_t i = 0; i < tally->summary->events.len; i++) {
		struct tree_weight weight = tree_weigh(tree, node, i);
		bool counted = tally_was_counted(tally, tree->line, i);

		sheet_add_count(sheet, counted, weight.samples);
		sheet_add_count(sheet, counted, weight.count);
		sheet_add_percent(sheet, false, counted, weight.count,
				  tally->summary->events.at[i].count);
	}
}

void tree_print_json(const struct tree *tree, FILE *out)
{
	struct sheet sheet = {};

	add_columns(tree, &sheet);
	vec_for_each(node, &tree->nodes)
		add_node(tree, node, &sheet);
	fputs(", \"tree\": ", out);
	sheet_print_json(&sheet, out);
	sheet_free(&sheet);
}
