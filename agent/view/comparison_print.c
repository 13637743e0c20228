// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "view/comparison_print.h"
#include "view/report_header.h"
#include "output/terminal.h"

static const char *const side_names[SIDES] = { "old", "new" };

static const struct intake_config *config_of(const struct comparison *comparison)
{
	return &comparison->intakes->config;
}

static int nr_measures(const struct comparison *comparison)
{
	return config_of(comparison)->per_counter ? MEASURES : MEASURE_PER_UNIT;
}

static char *measure_name(const struct comparison *comparison, enum measure_kind measure)
{
	if (measure == MEASURE_PER_UNIT)
		return mem_printf("per_%s", config_of(comparison)->per_counter);
	return mem_strdup(measure == MEASURE_SHARE ? "percent" : "per_second");
}

static bool is_shown(const struct compared_line *line, double percent_limit)
{
	const double *shares = line->changes[MEASURE_SHARE].values;

	array_for_each(change, line->changes)
		if (change->significant)
			return true;
	return shares[SIDE_OLD] >= percent_limit || shares[SIDE_NEW] >= percent_limit;
}

char *comparison_line_name(const struct comparison *comparison, const struct compared_line *line)
{
	const struct intake_config *config = config_of(comparison);
	char *name = NULL;

	for (size_t i = 0; line->values && i < config->keys->len; i++)
		if (line->values[i] != ID_NONE)
			text_append(&name, "%s%s", name ? " " : "",
				    dict_string(config->dict, line->values[i]));
	return name ?: mem_strdup("the total");
}

static void add_key_columns(const struct comparison *comparison, struct sheet *sheet)
{
	vec_for_each(key, config_of(comparison)->keys)
		sheet_add_column(sheet, NULL, key->name, false);
}

static void add_keys(const struct comparison *comparison, const struct compared_line *line,
		     struct sheet *sheet)
{
	const struct intake_config *config = config_of(comparison);

	for (size_t i = 0; i < config->keys->len; i++) {
		if (!line->values)
			sheet_add(sheet, "%s", i ? "" : "[total]");
		else if (line->values[i] == ID_NONE)
			sheet_add_blank(sheet);
		else
			sheet_add(sheet, "%s", dict_string(config->dict, line->values[i]));
	}
}

static void add_number(struct sheet *sheet, double value)
{
	if (isnan(value))
		sheet_add_blank(sheet);
	else
		sheet_add(sheet, "%.4f", value);
}

static void add_plain_columns(const struct comparison *comparison, bool with_keys,
			      struct sheet *sheet)
{
	if (with_keys)
		add_key_columns(comparison, sheet);
	sheet_add_column(sheet, NULL, "event", false);
	array_for_each(side, side_names)
		sheet_add_column(sheet, "samples", *side, true);
	for (int measure = 0; measure < nr_measures(comparison); measure++) {
		char *name = measure_name(comparison, measure);

		array_for_each(side, side_names)
			sheet_add_column(sheet, name, *side, true);
		sheet_add_column(sheet, name, "significant", true);
		free(name);
	}
	sheet_add_column(sheet, NULL, "points", true);
}

static void add_plain_row(const struct comparison *comparison, const struct compared_event *event,
			  const struct compared_line *line, struct sheet *sheet)
{
	if (line->values)
		add_keys(comparison, line, sheet);
	sheet_add(sheet, "%s", event->sums[SIDE_OLD]->title);
	array_for_each(samples, line->samples)
		sheet_add_count(sheet, true, *samples);
	for (int measure = 0; measure < nr_measures(comparison); measure++) {
		array_for_each(value, line->changes[measure].values)
			add_number(sheet, *value);
		sheet_add(sheet, "%s", line->changes[measure].significant ? "true" : "false");
	}
	add_number(sheet, line->points);
}

static void fill_plain(const struct comparison *comparison, double percent_limit,
		       struct sheet *sheet)
{
	add_plain_columns(comparison, true, sheet);
	vec_for_each(event, &comparison->events)
		vec_for_each(line, &event->lines)
			if (is_shown(line, percent_limit))
				add_plain_row(comparison, event, line, sheet);
}

void comparison_print_members(const struct comparison *comparison, double percent_limit, FILE *out)
{
	struct sheet totals = {}, rows = {};

	for (int side = 0; side < SIDES; side++) {
		const struct summary *summary = &comparison->intakes[side].summary;

		fprintf(out, "\"%s\": {\n", side_names[side]);
		header_print_json(summary, out);
		fprintf(out, "\"windows\": %llu\n},\n", summary->windows);
	}
	add_plain_columns(comparison, false, &totals);
	vec_for_each(event, &comparison->events)
		add_plain_row(comparison, event, &event->total, &totals);
	fill_plain(comparison, percent_limit, &rows);
	fputs("\"totals\": ", out);
	sheet_print_json(&totals, out);
	fputs(",\n\"rows\": ", out);
	sheet_print_json(&rows, out);
	sheet_free(&totals);
	sheet_free(&rows);
}

/* Three digits, as in 12.3M. */
static void add_rate(struct sheet *sheet, double value)
{
	const char *prefix = " kMGTPE";

	for (; value >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	if (isnan(value))
		sheet_add_blank(sheet);
	else
		sheet_add(sheet, "%.3g%.*s", value, *prefix != ' ', prefix);
}

static void add_text_change(struct sheet *sheet, const struct change *change, bool is_share)
{
	double old = change->values[SIDE_OLD], new = change->values[SIDE_NEW];
	char mark = change->significant ? '*' : ' ';

	if (is_share) {
		array_for_each(share, change->values)
			sheet_add(sheet, isnan(*share) ? "-" : "%.2f", *share);
		sheet_add(sheet, isnan(new - old) ? "- " : "%+.2f%c", new - old, mark);
		return;
	}
	add_rate(sheet, old);
	add_rate(sheet, new);
	if (old > 0 && !isnan(new))
		sheet_add(sheet, "%+.0f%%%c", 100 * (new - old) / old, mark);
	else
		sheet_add(sheet, "%s%c", old == 0 ? "new" : "-", mark);
}

/* Events a second make way for events a unit, so that names have room in 80 columns. */
static bool text_shows(const struct comparison *comparison, const struct compared_event *event,
		       enum measure_kind measure)
{
	const double *values = event->total.changes[measure].values;

	return measure == MEASURE_SHARE || measure == comparison->deciding ||
	       (comparison->deciding == MEASURE_SHARE &&
		!isnan(values[SIDE_OLD] + values[SIDE_NEW]));
}

static void add_text_row(const struct comparison *comparison, const struct compared_event *event,
			 const struct compared_line *line, struct sheet *sheet)
{
	if (line->changes[comparison->deciding].significant)
		sheet_tint_row(sheet, line->points < 0 ? TERMINAL_GREEN : TERMINAL_RED);
	for (int measure = 0; measure < MEASURES; measure++)
		if (text_shows(comparison, event, measure))
			add_text_change(sheet, &line->changes[measure], measure == MEASURE_SHARE);
	add_keys(comparison, line, sheet);
}

static void print_text_event(const struct comparison *comparison,
			     const struct compared_event *event, double percent_limit, FILE *out)
{
	struct sheet sheet = {};

	for (int measure = 0; measure < MEASURES; measure++) {
		char *name = measure_name(comparison, measure);
		char *group = mem_printf("%s %s", event->sums[SIDE_OLD]->title, name);

		if (text_shows(comparison, event, measure)) {
			array_for_each(side, side_names)
				sheet_add_column(&sheet, group, *side, true);
			sheet_add_column(&sheet, group, "change ", true);
		}
		free(group);
		free(name);
	}
	add_key_columns(comparison, &sheet);
	add_text_row(comparison, event, &event->total, &sheet);
	vec_for_each(line, &event->lines)
		if (is_shown(line, percent_limit))
			add_text_row(comparison, event, line, &sheet);
	fputc('\n', out);
	sheet_print_text(&sheet, "", out);
	sheet_free(&sheet);
}

static void warn_of_side(const struct comparison *comparison, enum side side)
{
	struct warnings notes = {};

	header_warn(&comparison->intakes[side].summary, &notes);
	vec_for_each(note, &notes.texts)
		warn(config_of(comparison)->warnings, "%s: %s", side_names[side], *note);
	warnings_free(&notes);
}

void comparison_print(const struct comparison *comparison, enum format format, double percent_limit,
		      FILE *out)
{
	struct sheet rows = {};

	if (format == FORMAT_JSON) {
		fputs("{\n", out);
		comparison_print_members(comparison, percent_limit, out);
		fputs("\n}\n", out);
		return;
	}
	for (int side = 0; side < SIDES; side++) {
		warn_of_side(comparison, side);
		if (format == FORMAT_TEXT)
			header_print_brief(&comparison->intakes[side].summary,
					   side == SIDE_OLD ? "Old" : "New", out);
	}
	if (format == FORMAT_CSV) {
		fill_plain(comparison, percent_limit, &rows);
		sheet_print_csv(&rows, true, out);
		sheet_free(&rows);
		return;
	}
	fputs("# * marks a change that exceeds sampling noise\n", out);
	vec_for_each(event, &comparison->events)
		print_text_event(comparison, event, percent_limit, out);
}
