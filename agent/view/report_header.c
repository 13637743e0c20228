// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "view/report_header.h"
#include "output/terminal.h"
#include "query/board_statistics.h"

#define MAX_VALUES_SHOWN 4

static const struct {
	const char *key;
	const char *title;
} shown_facts[] = {
	{ "board", "Board" },	{ "model", "Model" },	    { "core", "Core" },
	{ "kernel", "Kernel" }, { "firmware", "Firmware" }, { "source", "Source" },
};

static void print_line(const char *title, const char *text, FILE *out)
{
	char *printable = text_printable(text), *first = mem_printf("# %-9s ", title);

	terminal_wrap(first, "#           ", printable, out);
	free(first);
	free(printable);
}

/* These append nothing where there is nothing to tell. */
static void append_fact(char **text, const struct summary *summary, const char *key)
{
	name_vec values = {};

	summary_facts(summary, key, &values);
	for (size_t i = 0; i < MIN(values.len, MAX_VALUES_SHOWN); i++)
		text_append(text, "%s%s", *text ? ", " : "", values.at[i]);
	if (values.len > MAX_VALUES_SHOWN)
		text_append(text, " and %zu more", values.len - MAX_VALUES_SHOWN);
	vec_free(&values);
}

static double duration_s(const struct summary *summary)
{
	return u128_to_double(summary->duration_ns) / 1e9;
}

static void append_duration(char **text, const struct summary *summary)
{
	char *span = coverage_text(&summary->coverage);

	if (!u128_is_zero(summary->duration_ns))
		text_append(text, "%s%.3f s%s%s", *text ? ", " : "", duration_s(summary),
			    span ? ", from " : "", span ?: "");
	free(span);
}

/* Frees *@text, for the next line. */
static void flush_line(const char *title, char **text, FILE *out)
{
	if (*text)
		print_line(title, *text, out);
	free(*text);
	*text = NULL;
}

void header_print_brief(const struct summary *summary, const char *title, FILE *out)
{
	char *text = NULL;

	text_append(&text, "%s samples", u128_text(summary->truncation.samples));
	append_fact(&text, summary, "firmware");
	append_duration(&text, summary);
	flush_line(title, &text, out);
}

static void print_vitals(const struct summary *summary, FILE *out)
{
	char *text = NULL;

	for (const struct vital *vital = vitals; vital->name; vital++)
		if (!isnan(vital_value(vital, summary)))
			text_append(&text, "%s%s %.1f %s", text ? ", " : "", vital->name,
				    vital_value(vital, summary), vital->unit);
	flush_line("Averages", &text, out);
}

static void add_period(struct sheet *sheet, const struct event_sum *sum, bool as_text)
{
	if (as_text && sum->min_period != sum->max_period) {
		sheet_add(sheet, "%llu..%llu", sum->min_period, sum->max_period);
		return;
	}
	for (int i = 0; i < (as_text ? 1 : 2); i++) {
		if (sum->max_period)
			sheet_add(sheet, "%llu", i ? sum->max_period : sum->min_period);
		else
			sheet_add_blank(sheet);
	}
}

static void add_event(struct sheet *sheet, const struct event_sum *sum, bool sampled, bool as_text)
{
	double running = event_running_percent(sum);

	sheet_add(sheet, "%s", sum->title);
	add_period(sheet, sum, as_text);
	sheet_add_count(sheet, sampled, sum->samples);
	sheet_add_count(sheet, sampled, sum->count);
	sheet_add_count(sheet, running > 0, sum->counted);
	sheet_add_count(sheet, true, sum->lost);
	sheet_add_count(sheet, true, sum->throttled);
	if (running < 0)
		sheet_add_blank(sheet);
	else
		sheet_add(sheet, as_text ? "%.1f%%" : "%.4f", running);
}

static void fill_events(struct sheet *sheet, const struct summary *summary, bool as_text)
{
	static const char *const sums[] = { "samples", "count",	    "counted",
					    "lost",    "throttled", "running" };

	sheet_add_column(sheet, NULL, "event", false);
	sheet_add_column(sheet, NULL, as_text ? "period" : "min_period", true);
	if (!as_text)
		sheet_add_column(sheet, NULL, "max_period", true);
	array_for_each(name, sums)
		sheet_add_column(sheet, NULL, *name, true);

	vec_for_each(sum, &summary->events)
		add_event(sheet, sum, event_was_counted(sum), as_text);
	vec_for_each(sum, &summary->unsampled)
		add_event(sheet, sum, false, as_text);
}

static void warn_of_event(const struct event_sum *sum, struct warnings *warnings)
{
	double running = event_running_percent(sum);
	struct u128 taken = sum->recorded;

	u128_add(&taken, sum->lost);
	if (!u128_is_zero(sum->lost))
		warn(warnings,
		     "%s: lost %s of %s samples (%.2f%%), because the agent fell behind%s",
		     sum->title, u128_text(sum->lost), u128_text(taken),
		     u128_percent(sum->lost, taken),
		     sum->max_period || u128_is_zero(sum->throttled) ?
			     "" :
			     " or they followed throttling");
	if (!u128_is_zero(sum->throttled))
		warn(warnings, "%s: throttled %s times, because samples came too fast", sum->title,
		     u128_text(sum->throttled));
	if (!event_was_counted(sum))
		warn(warnings, "%s: not counted, because it never got a counter", sum->title);
	else if (running >= 0 && running < WHOLE_TIME_PERCENT)
		warn(warnings,
		     "%s: multiplexed%s; its counts are for the %.1f%% of the time that it ran",
		     sum->title, sum->partial ? ", or its threads ran on other cores" : "",
		     running);
}

void header_warn(const struct summary *summary, struct warnings *warnings)
{
	name_vec notes = {};

	summary_facts(summary, "note", &notes);
	vec_for_each(note, &notes)
		warn(warnings, "%s", *note);
	vec_free(&notes);
	vec_for_each(sum, &summary->events) {
		warn_of_event(sum, warnings);
		thinning_warn(&sum->thinning, MAX(u128_to_double(sum->count), 1),
			      summary->shows_callers, summary->shows_threads, warnings);
	}
	truncation_warn(&summary->truncation, warnings);
}

void header_print_text(const struct summary *summary, FILE *out)
{
	struct warnings notes = {};
	struct sheet events = {};
	char *text = NULL;

	array_for_each(fact, shown_facts) {
		append_fact(&text, summary, fact->key);
		flush_line(fact->title, &text, out);
	}
	append_duration(&text, summary);
	flush_line("Duration", &text, out);
	print_vitals(summary, out);
	vec_for_each(counter, &summary->counters) {
		const char *name = dict_string(summary->dict, counter->name);

		if (!vital_owns_counter(name))
			text_append(&text, "%s grew by %s", name, u128_text(counter->growth));
		flush_line("Counter", &text, out);
	}
	header_warn(summary, &notes);
	vec_for_each(note, &notes.texts)
		print_line("Note", *note, out);
	warnings_free(&notes);

	fputs("#\n", out);
	fill_events(&events, summary, true);
	sheet_print_text(&events, "# ", out);
	sheet_free(&events);
	fputc('\n', out);
}

static void print_json_list(const char *key, const char *const *values, size_t count, FILE *out)
{
	fprintf(out, "\"%s\": [", key);
	for (size_t i = 0; i < count; i++) {
		fputs(i ? ", " : "", out);
		print_json_string(values[i], out);
	}
	fputs("],\n", out);
}

/* @text may be NULL, and needs no escapes. */
static void print_json_time(const char *key, const char *text, FILE *out)
{
	if (text)
		fprintf(out, "\"%s\": \"%s\",\n", key, text);
	else
		fprintf(out, "\"%s\": null,\n", key);
}

static void print_json_coverage(const struct coverage *coverage, FILE *out)
{
	char buffer[DATE_TEXT_BYTES], *span = coverage_text(coverage);

	print_json_time("start", coverage_edge(coverage, EDGE_START, 0, buffer), out);
	print_json_time("end", coverage_edge(coverage, EDGE_END, 0, buffer), out);
	print_json_time("span", span, out);
	free(span);
}

static void print_json_sheet(const char *key, struct sheet *sheet, FILE *out)
{
	fprintf(out, "\"%s\": ", key);
	sheet_print_json(sheet, out);
	fputs(",\n", out);
	sheet_free(sheet);
}

void header_print_json(const struct summary *summary, FILE *out)
{
	struct warnings notes = {};
	struct sheet sheet = {};

	array_for_each(fact, shown_facts) {
		name_vec values = {};

		summary_facts(summary, fact->key, &values);
		print_json_list(fact->key, values.at, values.len, out);
		vec_free(&values);
	}
	if (u128_is_zero(summary->duration_ns))
		fputs("\"duration\": null,\n", out);
	else
		fprintf(out, "\"duration\": %.9f,\n", duration_s(summary));
	print_json_coverage(&summary->coverage, out);

	header_warn(summary, &notes);
	print_json_list("notes", (const char *const *)notes.texts.at, notes.texts.len, out);
	warnings_free(&notes);

	sheet_add_column(&sheet, NULL, "name", false);
	sheet_add_column(&sheet, NULL, "growth", true);
	vec_for_each(counter, &summary->counters) {
		sheet_add(&sheet, "%s", dict_string(summary->dict, counter->name));
		sheet_add_count(&sheet, true, counter->growth);
	}
	print_json_sheet("counters", &sheet, out);
	truncation_fill_sheet(&summary->truncation, &sheet);
	print_json_sheet("truncated", &sheet, out);
	fill_events(&sheet, summary, false);
	print_json_sheet("events", &sheet, out);
}

void header_print_with(const struct summary *summary, const struct sheet *rows, enum format format,
		       struct warnings *warnings, FILE *out)
{
	if (format == FORMAT_TEXT) {
		header_print_text(summary, out);
		sheet_print_text(rows, "", out);
	} else if (format == FORMAT_CSV) {
		header_warn(summary, warnings);
		sheet_print_csv(rows, true, out);
	} else {
		fputs("{\n", out);
		header_print_json(summary, out);
		fputs("\"rows\": ", out);
		sheet_print_json(rows, out);
		fputs("\n}\n", out);
	}
}
