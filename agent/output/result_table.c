// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "output/result_table.h"

#define NO_VALUE "n/a"

void result_table_add_column(struct result_table *results, const char *group, const char *name,
			     bool numeric)
{
	vec_push(&results->columns,
		 (struct result_table_column){ group ? text_printable(group) : NULL,
					       text_printable(name), numeric });
}

void result_table_add_text(struct result_table *results, const char *text)
{
	char *escaped = text_is_plain(text) ? NULL : text_printable(text);
	size_t size = strlen(escaped ?: text) + 1, start = results->texts.len;

	vec_reserve(&results->texts, start + size);
	memcpy(results->texts.at + start, escaped ?: text, size);
	results->texts.len += size;
	vec_push(&results->cells, start);
	free(escaped);
}

void result_table_add(struct result_table *results, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = mem_vprintf(format, args);
	va_end(args);
	result_table_add_text(results, text);
	free(text);
}

void result_table_add_blank(struct result_table *results)
{
	vec_push(&results->cells, RESULT_TABLE_BLANK);
}

void result_table_add_count(struct result_table *results, bool known, struct u128 count)
{
	if (known)
		result_table_add_text(results, u128_text(count));
	else
		result_table_add_blank(results);
}

void result_table_add_percent(struct result_table *results, bool as_text, bool known,
			      struct u128 part, struct u128 whole)
{
	if (!known || u128_is_zero(whole))
		result_table_add_blank(results);
	else if (as_text &&
		 u128_percent(part, whole) < 0.004) /* as most rows of a long table are */
		result_table_add_text(results, "0.00%");
	else
		result_table_add(results, as_text ? "%.2f%%" : "%.4f", u128_percent(part, whole));
}

const char *time_format(double ns, char buffer[TIME_TEXT_BYTES])
{
	bool is_long = ns >= 999999500;

	snprintf(buffer, TIME_TEXT_BYTES, "%.3f %s", ns / (is_long ? 1e9 : 1e6),
		 is_long ? "s" : "ms");
	return buffer;
}

void result_table_add_time(struct result_table *results, bool as_text, struct u128 ns)
{
	result_table_add_text(results, as_text && !u128_is_zero(ns) ?
					       time_text(u128_to_double(ns)) :
					       u128_text(ns));
}

void result_table_add_value(struct result_table *results, const char *before, double value,
			    const char *after)
{
	if (isnan(value))
		result_table_add(results, NO_VALUE);
	else
		result_table_add(results, value != 0 && fabs(value) < 0.1 ? "%s%.4g%s" : "%s%.4f%s",
				 before, value, after);
}

void result_table_colour_row(struct result_table *results, const char *colour)
{
	while (results->colours.len < results->cells.len / results->columns.len)
		vec_push(&results->colours, NULL);
	vec_push(&results->colours, colour);
}

void result_table_free(struct result_table *results)
{
	vec_for_each(column, &results->columns) {
		free(column->group);
		free(column->name);
	}
	vec_free(&results->columns);
	vec_free(&results->texts);
	vec_free(&results->cells);
	vec_free(&results->colours);
}

static char *full_name(const struct result_table_column *column)
{
	return mem_printf("%s%s%s", column->group ?: "", column->group ? ":" : "", column->name);
}

static void print_csv_field(const char *text, bool numeric, bool last, FILE *out)
{
	bool quoted = strpbrk(text, ",\"");

	if (quoted)
		fputc('"', out);
	/* A spreadsheet would run it as a formula. */
	if (!numeric && *text && strchr("=+-@", *text))
		fputc('\'', out);
	for (; *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
	fputc(last ? '\n' : ',', out);
}

void result_table_print_csv(const struct result_table *results, bool with_header, FILE *out)
{
	size_t count = results->columns.len;

	for (size_t i = 0; with_header && i < count; i++) {
		char *name = full_name(&results->columns.at[i]);

		print_csv_field(name, false, i == count - 1, out);
		free(name);
	}
	for (size_t row = 0; row < results->cells.len; row += count)
		for (size_t i = 0; i < count; i++)
			print_csv_field(result_table_cell(results, row + i) ?: "",
					results->columns.at[i].numeric, i == count - 1, out);
}

void print_json_string(const char *text, FILE *out)
{
	char *printable = text_printable(text);
	json_t *string = mem_check(json_string(printable));

	json_dumpf(string, out, JSON_ENCODE_ANY);
	json_decref(string);
	free(printable);
}

static void print_json_member(const struct result_table_column *column, const char *cell, FILE *out)
{
	char *name = full_name(column);

	print_json_string(name, out);
	fputs(": ", out);
	if (!cell || column->numeric)
		fputs(cell && strcmp(cell, NO_VALUE) != 0 ? cell : "null", out);
	else
		print_json_string(cell, out);
	free(name);
}

void result_table_print_json_rows(const struct result_table *results, size_t *printed, FILE *out)
{
	for (size_t row = 0, cell = 0; cell < results->cells.len; row++) {
		fputs((*printed)++ ? ",\n  {" : "\n  {", out);
		for (size_t i = 0; i < results->columns.len; i++) {
			fputs(i ? ", " : "", out);
			print_json_member(&results->columns.at[i],
					  result_table_cell(results, cell++), out);
		}
		if (results->print_detail)
			results->print_detail(results->context, row, out);
		fputc('}', out);
	}
}

void result_table_print_json(const struct result_table *results, FILE *out)
{
	fputc('[', out);
	result_table_print_json_rows(results, &(size_t){ 0 }, out);
	fputs("\n]", out);
}
