// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "output/result_table.h"

#define NO_VALUE "n/a"

void sheet_add_column(struct sheet *sheet, const char *group, const char *name, bool numeric)
{
	vec_push(&sheet->columns, (struct sheet_column){ group ? text_printable(group) : NULL,
							 text_printable(name), numeric });
}

void sheet_add_text(struct sheet *sheet, const char *text)
{
	char *escaped = text_is_plain(text) ? NULL : text_printable(text);
	size_t size = strlen(escaped ?: text) + 1, start = sheet->texts.len;

	vec_reserve(&sheet->texts, start + size);
	memcpy(sheet->texts.at + start, escaped ?: text, size);
	sheet->texts.len += size;
	vec_push(&sheet->cells, start);
	free(escaped);
}

void sheet_add(struct sheet *sheet, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = mem_vprintf(format, args);
	va_end(args);
	sheet_add_text(sheet, text);
	free(text);
}

void sheet_add_blank(struct sheet *sheet)
{
	vec_push(&sheet->cells, SHEET_BLANK);
}

void sheet_add_count(struct sheet *sheet, bool known, struct u128 count)
{
	if (known)
		sheet_add_text(sheet, u128_text(count));
	else
		sheet_add_blank(sheet);
}

void sheet_add_percent(struct sheet *sheet, bool as_text, bool known, struct u128 part,
		       struct u128 whole)
{
	if (!known || u128_is_zero(whole))
		sheet_add_blank(sheet);
	else if (as_text &&
		 u128_percent(part, whole) < 0.004) /* as most rows of a long table are */
		sheet_add_text(sheet, "0.00%");
	else
		sheet_add(sheet, as_text ? "%.2f%%" : "%.4f", u128_percent(part, whole));
}

void sheet_add_value(struct sheet *sheet, const char *before, double value, const char *after)
{
	if (isnan(value))
		sheet_add(sheet, NO_VALUE);
	else
		sheet_add(sheet, value != 0 && fabs(value) < 0.1 ? "%s%.4g%s" : "%s%.4f%s", before,
			  value, after);
}

void sheet_tint_row(struct sheet *sheet, const char *tint)
{
	while (sheet->tints.len < sheet->cells.len / sheet->columns.len)
		vec_push(&sheet->tints, NULL);
	vec_push(&sheet->tints, tint);
}

void sheet_free(struct sheet *sheet)
{
	vec_for_each(column, &sheet->columns) {
		free(column->group);
		free(column->name);
	}
	vec_free(&sheet->columns);
	vec_free(&sheet->texts);
	vec_free(&sheet->cells);
	vec_free(&sheet->tints);
}

static char *full_name(const struct sheet_column *column)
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

void sheet_print_csv(const struct sheet *sheet, bool with_header, FILE *out)
{
	size_t count = sheet->columns.len;

	for (size_t i = 0; with_header && i < count; i++) {
		char *name = full_name(&sheet->columns.at[i]);

		print_csv_field(name, false, i == count - 1, out);
		free(name);
	}
	for (size_t row = 0; row < sheet->cells.len; row += count)
		for (size_t i = 0; i < count; i++)
			print_csv_field(sheet_cell(sheet, row + i) ?: "",
					sheet->columns.at[i].numeric, i == count - 1, out);
}

void print_json_string(const char *text, FILE *out)
{
	char *printable = text_printable(text);
	json_t *string = mem_check(json_string(printable));

	json_dumpf(string, out, JSON_ENCODE_ANY);
	json_decref(string);
	free(printable);
}

static void print_json_member(const struct sheet_column *column, const char *cell, FILE *out)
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

void sheet_print_json_rows(const struct sheet *sheet, size_t *printed, FILE *out)
{
	for (size_t row = 0, cell = 0; cell < sheet->cells.len; row++) {
		fputs((*printed)++ ? ",\n  {" : "\n  {", out);
		for (size_t i = 0; i < sheet->columns.len; i++) {
			fputs(i ? ", " : "", out);
			print_json_member(&sheet->columns.at[i], sheet_cell(sheet, cell++), out);
		}
		if (sheet->sequel)
			sheet->sequel(sheet->context, row, out);
		fputc('}', out);
	}
}

void sheet_print_json(const struct sheet *sheet, FILE *out)
{
	fputc('[', out);
	sheet_print_json_rows(sheet, &(size_t){ 0 }, out);
	fputs("\n]", out);
}
