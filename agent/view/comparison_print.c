// SPDX-License-Identifier: GPL-2.0
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "view/comparison_print.h"
#include "view/report_header.h"
#include "output/terminal.h"

static const char *const side_names[SIDES] = { "old", "new" };

static const struct stack_sums_config *config_of(const struct comparison *comparison)
{
	return &comparison->both_sums->config;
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
	const struct stack_sums_config *config = config_of(comparison);
	char *name = NULL;

	for (size_t i = 0; line->values && i < config->keys->len; i++)
		if (line->values[i] != ID_NONE)
			text_append(&name, "%s%s", name ? " " : "",
				    dict_string(config->dict, line->values[i]));
	return name ?: mem_strdup("the total");
}

static void add_key_columns(const struct comparison *comparison, struct result_table *results)
{
	vec_for_each(key, config_of(comparison)->keys)
		result_table_add_column(results, NULL, key->name, false);
}

static void add_keys(const struct comparison *comparison, const struct compared_line *line,
		     struct result_table *results)
{
	const struct stack_sums_config *config = config_of(comparison);

	for (size_t i = 0; i < config->keys->len; i++) {
		if (!line->values)
			result_table_add(results, "%s", i ? "" : "[total]");
		else if (line->values[i] == ID_NONE)
			result_table_add_blank(results);
		else
			result_table_add(results, "%s", dict_string(config->dict, line->values[i]));
	}
}

static void add_number(struct result_table *results, double value)
{
	if (isnan(value))
		result_table_add_blank(results);
	else
		result_table_add(results, "%.4f", value);
}

static void add_plain_columns(const struct comparison *comparison, bool with_keys,
			      struct result_table *results)
{
	if (with_keys)
		add_key_columns(comparison, results);
	result_table_add_column(results, NULL, "event", false);
	array_for_each(side, side_names)
		result_table_add_column(results, "samples", *side, true);
	for (int measure = 0; measure < nr_measures(comparison); measure++) {
		char *name = measure_name(comparison, measure);

		array_for_each(side, side_names)
			result_table_add_column(results, name, *side, true);
		result_table_add_column(results, name, "significant", true);
		free(name);
	}
	result_table_add_column(results, NULL, "points", true);
}

static void add_plain_row(const struct comparison *comparison, const struct compared_event *event,
			  const struct compared_line *line, struct result_table *results)
{
	if (line->values)
		add_keys(comparison, line, results);
	result_table_add(results, "%s", event->sums[SIDE_OLD]->title);
	array_for_each(samples, line->samples)
		result_table_add_count(results, !event->sums[SIDE_OLD]->is_wait, *samples);
	for (int measure = 0; measure < nr_measures(comparison); measure++) {
		array_for_each(value, line->changes[measure].values)
			add_number(results, *value);
		result_table_add(results, "%s",
				 line->changes[measure].significant ? "true" : "false");
	}
	add_number(results, line->points);
}

static void fill_plain(const struct comparison *comparison, double percent_limit,
		       struct result_table *results)
{
	add_plain_columns(comparison, true, results);
	vec_for_each(event, &comparison->events)
		vec_for_each(line, &event->lines)
			if (is_shown(line, percent_limit))
				add_plain_row(comparison, event, line, results);
}

void comparison_print_members(const struct comparison *comparison, double percent_limit, FILE *out)
{
	struct result_table totals = {}, rows = {};

	for (int side = 0; side < SIDES; side++) {
		const struct summary *summary = &comparison->both_sums[side].summary;

		fprintf(out, "\"%s\": {\n", side_names[side]);
		report_header_print_json(summary, out);
		fprintf(out, "\"windows\": %llu\n},\n", summary->windows);
	}
	add_plain_columns(comparison, false, &totals);
	vec_for_each(event, &comparison->events)
		add_plain_row(comparison, event, &event->total, &totals);
	fill_plain(comparison, percent_limit, &rows);
	fputs("\"totals\": ", out);
	result_table_print_json(&totals, out);
	fputs(",\n\"rows\": ", out);
	result_table_print_json(&rows, out);
	result_table_free(&totals);
	result_table_free(&rows);
}

/* Three digits, as in 12.3M, or a time. */
static void add_rate(struct result_table *results, double value, bool is_time)
{
	const char *prefix = " kMGTPE";

	if (is_time && !isnan(value)) {
		result_table_add_text(results, value ? time_text(value) : "0");
		return;
	}
	for (; value >= 999.5 && prefix[1]; prefix++)
		value /= 1000;
	if (isnan(value))
		result_table_add_blank(results);
	else
		result_table_add(results, "%.3g%.*s", value, *prefix != ' ', prefix);
}

static void add_text_change(struct result_table *results, const struct change *change,
			    bool is_share, bool is_time)
{
	double old = change->values[SIDE_OLD], new = change->values[SIDE_NEW];
	char mark = change->significant ? '*' : ' ';

	if (is_share) {
		array_for_each(share, change->values)
			result_table_add(results, isnan(*share) ? "-" : "%.2f", *share);
		result_table_add(results, isnan(new - old) ? "- " : "%+.2f%c", new - old, mark);
		return;
	}
	add_rate(results, old, is_time);
	add_rate(results, new, is_time);
	if (old > 0 && !isnan(new))
		result_table_add(results, "%+.0f%%%c", 100 * (new - old) / old, mark);
	else
		result_table_add(results, "%s%c", old == 0 ? "new" : "-", mark);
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
			 const struct compared_line *line, struct result_table *results)
{
	if (line->changes[comparison->deciding].significant)
		result_table_colour_row(results, line->points < 0 ? TERMINAL_GREEN : TERMINAL_RED);
	for (int measure = 0; measure < MEASURES; measure++)
		if (text_shows(comparison, event, measure))
			add_text_change(results, &line->changes[measure], measure == MEASURE_SHARE,
					event->sums[SIDE_OLD]->is_wait);
	add_keys(comparison, line, results);
}

static void print_text_event(const struct comparison *comparison,
			     const struct compared_event *event, double percent_limit, FILE *out)
{
	struct result_table results = {};

	for (int measure = 0; measure < MEASURES; measure++) {
		char *name = measure_name(comparison, measure);
		char *group = mem_printf("%s %s", event->sums[SIDE_OLD]->title, name);

		if (text_shows(comparison, event, measure)) {
			array_for_each(side, side_names)
				result_table_add_column(&results, group, *side, true);
			result_table_add_column(&results, group, "change ", true);
		}
		free(group);
		free(name);
	}
	add_key_columns(comparison, &results);
	add_text_row(comparison, event, &event->total, &results);
	vec_for_each(line, &event->lines)
		if (is_shown(line, percent_limit))
			add_text_row(comparison, event, line, &results);
	fputc('\n', out);
	result_table_print_text(&results, "", out);
	result_table_free(&results);
}

static void warn_of_side(const struct comparison *comparison, enum side side)
{
	struct warnings notes = {};

	report_header_warn(&comparison->both_sums[side].summary, &notes);
	vec_for_each(note, &notes.texts)
		warn(config_of(comparison)->warnings, "%s: %s", side_names[side], *note);
	warnings_free(&notes);
}

void comparison_print(const struct comparison *comparison, enum format format, double percent_limit,
		      FILE *out)
{
	struct result_table rows = {};

	if (format == FORMAT_JSON) {
		fputs("{\n", out);
		comparison_print_members(comparison, percent_limit, out);
		fputs("\n}\n", out);
		return;
	}
	for (int side = 0; side < SIDES; side++) {
		warn_of_side(comparison, side);
		if (format == FORMAT_TEXT)
			report_header_print_brief(&comparison->both_sums[side].summary,
						  side == SIDE_OLD ? "Old" : "New", out);
	}
	if (format == FORMAT_CSV) {
		fill_plain(comparison, percent_limit, &rows);
		result_table_print_csv(&rows, true, out);
		result_table_free(&rows);
		return;
	}
	fputs("# * marks a change that exceeds sampling noise\n", out);
	vec_for_each(event, &comparison->events)
		if (event->lines.len || !event->sums[SIDE_OLD]->is_wait)
			print_text_event(comparison, event, percent_limit, out);
}
