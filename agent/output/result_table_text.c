// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "output/result_table.h"

#define GAP 2
/* In a file, one very long name pushes its own line out, rather than every line. */
#define MAX_PADDED_WIDTH 60
#define MIN_NAME_WIDTH 8

/* The column after the last one that shares a heading with column @first. */
static size_t group_end(const struct result_table *results, size_t first)
{
	const struct result_table_column *columns = results->columns.at;
	size_t end = first + 1;

	while (end < results->columns.len && columns[first].group && columns[end].group &&
	       !strcmp(columns[first].group, columns[end].group))
		end++;
	return end;
}

static size_t span_width(const size_t *widths, size_t first, size_t end)
{
	size_t width = (end - first - 1) * GAP;

	while (first < end)
		width += widths[first++];
	return width;
}

static size_t *measure(const struct result_table *results, size_t max_width)
{
	size_t count = results->columns.len, *widths = mem_zalloc(count, sizeof(*widths));

	for (size_t i = 0; i < count; i++) {
		widths[i] = text_width(results->columns.at[i].name);
		for (size_t cell = i; cell < results->cells.len; cell += count) {
			size_t width = text_width(result_table_cell(results, cell) ?: "-");

			widths[i] = MAX(widths[i], MIN(width, max_width));
		}
	}
	for (size_t first = 0; first < count; first = group_end(results, first)) {
		size_t span = span_width(widths, first, group_end(results, first));
		size_t heading = text_width(results->columns.at[first].group ?: "");

		widths[first] += heading > span ? heading - span : 0;
	}
	return widths;
}

/* The last column, which names the row most closely, gives way last. Numbers never do. */
static void narrow(const struct result_table *results, size_t *widths, size_t room)
{
	size_t count = results->columns.len;

	while (span_width(widths, 0, count) > room) {
		size_t widest = 0, most = 0;

		for (size_t i = 0; i < count; i++) {
			size_t claim = i + 1 < count ? 2 * widths[i] : widths[i];

			if (!results->columns.at[i].numeric && widths[i] > MIN_NAME_WIDTH &&
			    claim > most) {
				widest = i;
				most = claim;
			}
		}
		if (!most)
			return;
		widths[widest]--;
	}
}

struct pen {
	const struct result_table *results;
	struct terminal terminal;
	const char *margin;
	size_t *widths;
	FILE *out;
	size_t owed; /* padding waits for the next text, so that no line ends in spaces */
	bool tinted;
};

static void begin_line(struct pen *pen, const char *colour)
{
	pen->owed = 0;
	pen->tinted = colour && pen->terminal.colour;
	fputs(pen->margin, pen->out);
	if (pen->tinted)
		fputs(colour, pen->out);
}

static void end_line(const struct pen *pen)
{
	fputs(pen->tinted ? TERMINAL_PLAIN "\n" : "\n", pen->out);
}

static void print_padded(struct pen *pen, const char *text, size_t width, bool to_right)
{
	char *shortened = pen->terminal.columns ? terminal_shorten(text, width) : NULL;
	size_t padding = width - MIN(width, text_width(text));

	pen->owed += to_right ? padding : 0;
	if (*text) {
		for (; pen->owed; pen->owed--)
			putc_unlocked(' ', pen->out);
		fputs(shortened ?: text, pen->out);
	}
	pen->owed += (to_right ? 0 : padding) + GAP;
	free(shortened);
}

static void print_headings(struct pen *pen)
{
	const struct result_table *results = pen->results;
	const struct result_table_column *columns = results->columns.at;
	bool grouped = false;

	vec_for_each(column, &results->columns)
		grouped |= !!column->group;
	if (grouped) {
		begin_line(pen, TERMINAL_BOLD);
		for (size_t i = 0; i < results->columns.len; i = group_end(results, i))
			print_padded(pen, columns[i].group ?: "",
				     span_width(pen->widths, i, group_end(results, i)), true);
		end_line(pen);
	}

	begin_line(pen, TERMINAL_BOLD);
	for (size_t i = 0; i < results->columns.len; i++)
		print_padded(pen, columns[i].name, pen->widths[i], columns[i].numeric);
	end_line(pen);
}

void result_table_print_for(const struct result_table *results, struct terminal terminal,
			    const char *margin, FILE *out)
{
	struct pen pen = { .results = results, .terminal = terminal, .margin = margin, .out = out };
	size_t count = results->columns.len;

	pen.widths = measure(results, MAX(terminal.columns, MAX_PADDED_WIDTH));
	if (terminal.columns > strlen(margin) && count)
		narrow(results, pen.widths, terminal.columns - strlen(margin));
	print_headings(&pen);
	for (size_t row = 0; row * count < results->cells.len; row++) {
		begin_line(&pen, row < results->colours.len ? results->colours.at[row] : NULL);
		for (size_t i = 0; i < count; i++)
			print_padded(&pen, result_table_cell(results, row * count + i) ?: "-",
				     pen.widths[i], results->columns.at[i].numeric);
		end_line(&pen);
		if (results->print_detail)
			results->print_detail(results->context, row, out);
	}
	free(pen.widths);
}

void result_table_print_text(const struct result_table *results, const char *margin, FILE *out)
{
	result_table_print_for(results, terminal_of(out), margin, out);
}
