/* SPDX-License-Identifier: GPL-2.0 */
/*
 * output/result_table.h: a table of results, printed as text, CSV or JSON. Names in it stay text.
 */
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

struct result_table_column {
	char *group; /* may be NULL; CSV and JSON call the column "group:name" */
	char *name;
	bool numeric;
};

/* Prints more about row number @row. */
typedef void result_table_print_detail(void *context, size_t row, FILE *out);

#define RESULT_TABLE_BLANK U32_MAX

/* A zeroed table is empty. */
struct result_table {
	VEC(struct result_table_column) columns;
	VEC(char) texts;
	u32_vec cells; /* row by row: where each begins in @texts, or RESULT_TABLE_BLANK */
	name_vec colours; /* of the first rows; NULL for none */
	/* May be NULL. It adds lines below a row of text, and members to a JSON object. */
	result_table_print_detail *print_detail;
	void *context;
};

/* All columns come before any cell. */
void result_table_add_column(struct result_table *results, const char *group, const char *name,
			     bool numeric);
PRINTF_LIKE(2, 3) void result_table_add(struct result_table *results, const char *format, ...);
void result_table_add_text(struct result_table *results, const char *text);
/* "-" in text, empty in CSV, null in JSON. */
void result_table_add_blank(struct result_table *results);
/* A blank unless it is @known. */
void result_table_add_count(struct result_table *results, bool known, struct u128 count);
/*
 * A blank unless it is @known and has a @whole. Text gets two decimals and a sign, the rest four.
 */
void result_table_add_percent(struct result_table *results, bool as_text, bool known,
			      struct u128 part, struct u128 whole);
/* Text gets what time_text() gives, and the rest nanoseconds. */
void result_table_add_time(struct result_table *results, bool as_text, struct u128 ns);
/*
 * A metric's value between two marks, with at least four digits; or "n/a", which is null in JSON.
 */
void result_table_add_value(struct result_table *results, const char *before, double value,
			    const char *after);
/* Gives the row that is about to be added a colour, where there are colours. */
void result_table_colour_row(struct result_table *results, const char *colour);
void result_table_free(struct result_table *results);

#define TIME_TEXT_BYTES 48

const char *time_format(double ns, char buffer[TIME_TEXT_BYTES]);

/* "0.042 ms", "30.012 ms" or "3.001 s", until the end of the enclosing block. */
#define time_text(ns) time_format((double)(ns), (char[TIME_TEXT_BYTES]){})

/* NULL for a blank. */
static inline const char *result_table_cell(const struct result_table *results, size_t index)
{
	return results->cells.at[index] == RESULT_TABLE_BLANK ?
		       NULL :
		       results->texts.at + results->cells.at[index];
}

/* Each line begins with @margin. On a terminal, names are shortened until the lines fit. */
void result_table_print_text(const struct result_table *results, const char *margin, FILE *out);
/* The same, for text that will reach @terminal by way of @out. */
void result_table_print_for(const struct result_table *results, struct terminal terminal,
			    const char *margin, FILE *out);
void result_table_print_csv(const struct result_table *results, bool with_header, FILE *out);
/* An array of objects. Numbers keep all their digits. */
void result_table_print_json(const struct result_table *results, FILE *out);

/* The objects alone, for an array that has *@printed already. */
void result_table_print_json_rows(const struct result_table *results, size_t *printed, FILE *out);
void print_json_string(const char *text, FILE *out);

#endif
