// SPDX-License-Identifier: GPL-2.0
/* Prints a listing: in sections for people, and as one table for programs. */
#include <string.h>

#include "base/text.h"
#include "view/event_listing.h"

/* One very long name pushes its own line out, rather than every line. */
#define MAX_PADDED_WIDTH 44

static const char *const column_names[ITEM_FIELDS] = {
	"kind",	  "source",	"name", "code",	       "aliases",
	"groups", "expression", "unit", "description", "unavailable",
};

static const char *field(const struct listing_item *item, enum item_field which)
{
	return item->fields[which] ?: "";
}

static bool is_metric(const struct listing_item *item)
{
	return !strcmp(field(item, ITEM_KIND), "metric");
}

static bool share_section(const struct listing_item *a, const struct listing_item *b)
{
	return is_metric(a) == is_metric(b) &&
	       !strcmp(field(a, ITEM_SOURCE), field(b, ITEM_SOURCE));
}

static int column_width(const struct listing_item *item, const struct listing_item *end,
			enum item_field which)
{
	size_t width = 0;

	for (; item < end; item++)
		width = MAX(width, MIN(text_width(field(item, which)), MAX_PADDED_WIDTH));
	return (int)width;
}

static void append_padded(char **line, const char *text, int width)
{
	if (width)
		text_append(line, "%s%*s  ", text, MAX(width - (int)text_width(text), 0), "");
}

static void print_section(const struct listing_item *item, const struct listing_item *end,
			  FILE *out)
{
	enum item_field second = is_metric(item) ? ITEM_GROUPS : ITEM_CODE;
	int name_width = column_width(item, end, ITEM_NAME);
	int second_width = column_width(item, end, second);

	fprintf(out, "%s%s%s\n", is_metric(item) ? "Metrics" : "Events",
		item->fields[ITEM_SOURCE] ? ": " : "", field(item, ITEM_SOURCE));
	for (; item < end; item++) {
		char *line = NULL;

		append_padded(&line, field(item, ITEM_NAME), name_width);
		append_padded(&line, field(item, second), second_width);
		text_append(&line, "%s", field(item, ITEM_DESCRIPTION));
		if (item->fields[ITEM_UNIT])
			text_append(&line, " [%s]", field(item, ITEM_UNIT));
		if (item->fields[ITEM_ALIASES])
			text_append(&line, " (also %s)", field(item, ITEM_ALIASES));
		fprintf(out, "%c %s\n", item->fields[ITEM_UNAVAILABLE] ? '!' : ' ',
			text_trim(line));
		free(line);
		if (item->fields[ITEM_EXPRESSION])
			fprintf(out, "      = %s\n", field(item, ITEM_EXPRESSION));
		if (item->fields[ITEM_UNAVAILABLE] && is_metric(item))
			fprintf(out, "      %s\n", field(item, ITEM_UNAVAILABLE));
	}
}

static void print_text(const struct listing *listing, FILE *out)
{
	const struct listing_item *items = listing->items.at;
	bool marked = false;

	for (size_t first = 0, end = 0; first < listing->items.len; first = end) {
		while (end < listing->items.len && share_section(&items[first], &items[end]))
			marked |= !!items[end++].fields[ITEM_UNAVAILABLE];
		if (first)
			fputc('\n', out);
		print_section(items + first, items + end, out);
	}
	if (marked)
		fputs("\n! cannot be counted here\n", out);
}

void listing_print(const struct listing *listing, enum format format, FILE *out)
{
	struct result_table results = {};

	if (format == FORMAT_TEXT) {
		print_text(listing, out);
		return;
	}
	array_for_each(name, column_names)
		result_table_add_column(&results, NULL, *name, false);
	vec_for_each(item, &listing->items) {
		array_for_each(text, item->fields) {
			if (*text)
				result_table_add(&results, "%s", *text);
			else
				result_table_add_blank(&results);
		}
	}
	if (format == FORMAT_CSV) {
		result_table_print_csv(&results, true, out);
	} else {
		result_table_print_json(&results, out);
		fputc('\n', out);
	}
	result_table_free(&results);
}
