/* SPDX-License-Identifier: GPL-2.0 */
/* output/result_table.h: a table of results, printed as text, CSV or JSON. Names in it stay text. */
#ifndef OUTPUT_RESULT_TABLE_H
#define OUTPUT_RESULT_TABLE_H

#include <stdio.h>

#include "base/u128.h"
#include "base/vec.h"
#include "output/terminal.h"

enum format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON
};

struct sheet_column {
	char *group; /* may be NULL; CSV and JSON call the column "group:name" */
	char *name;
	bool numeric;
};

/* Prints more about row number @row. */
typedef void sheet_sequel(void *context, size_t row, FILE *out);

#define SHEET_BLANK U32_MAX

/* A zeroed sheet is empty. */
struct sheet {
	VEC(struct sheet_column) columns;
	VEC(char) texts;
	u32_vec cells; /* row by row: where each begins in @texts, or SHEET_BLANK */
	name_vec tints; /* of the first rows; NULL for none */
	/* May be NULL. It adds lines below a row of text, and members to a JSON object. */
	sheet_sequel *sequel;
	void *context;
};

/* All columns come before any cell. */
void sheet_add_column(struct sheet *sheet, const char *group, const char *name, bool numeric);
PRINTF_LIKE(2, 3) void sheet_add(struct sheet *sheet, const char *format, ...);
void sheet_add_text(struct sheet *sheet, const char *text);
/* "-" in text, empty in CSV, null in JSON. */
void sheet_add_blank(struct sheet *sheet);
/* A blank unless it is @known. */
void sheet_add_count(struct sheet *sheet, bool known, struct u128 count);
/* A blank unless it is @known and has a @whole. Text gets two decimals and a sign, the rest four. */
void sheet_add_percent(struct sheet *sheet, bool as_text, bool known, struct u128 part,
		       struct u128 whole);
/* A metric's value between two marks, with at least four digits; or "n/a", which is null in JSON. */
void sheet_add_value(struct sheet *sheet, const char *before, double value, const char *after);
/* Gives the row that is about to be added a colour, where there are colours. */
void sheet_tint_row(struct sheet *sheet, const char *tint);
void sheet_free(struct sheet *sheet);

/* NULL for a blank. */
static inline const char *sheet_cell(const struct sheet *sheet, size_t index)
{
	return sheet->cells.at[index] == SHEET_BLANK ? NULL :
						       sheet->texts.at + sheet->cells.at[index];
}

/* Each line begins with @margin. On a terminal, names are shortened until the lines fit. */
void sheet_print_text(const struct sheet *sheet, const char *margin, FILE *out);
/* The same, for text that will reach @terminal by way of @out. */
void sheet_print_for(const struct sheet *sheet, struct terminal terminal, const char *margin,
		     FILE *out);
void sheet_print_csv(const struct sheet *sheet, bool with_header, FILE *out);
/* An array of objects. Numbers keep all their digits. */
void sheet_print_json(const struct sheet *sheet, FILE *out);

/* The objects alone, for an array that has *@printed already. */
void sheet_print_json_rows(const struct sheet *sheet, size_t *printed, FILE *out);
void print_json_string(const char *text, FILE *out);

#endif
