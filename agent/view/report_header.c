// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "view/incident_notes.h"
#include "view/incident_table.h"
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
		text_append(text, "%s%.*f s%s%s", *text ? ", " : "",
			    MAX(3, coverage_decimals(&summary->coverage)), duration_s(summary),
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

void report_header_print_brief(const struct summary *summary, const char *title, FILE *out)
{
	char *text = NULL;

	text_append(&text, "%s sample%s", u128_text(summary->truncation.samples),
		    text_plural(u128_to_double(summary->truncation.samples)));
	append_fact(&text, summary, "firmware");
	append_duration(&text, summary);
	flush_line(title, &text, out);
}

static void print_statistics(const struct summary *summary, FILE *out)
{
	char *text = NULL;

	for (const struct board_statistic *statistic = board_statistics; statistic->name;
	     statistic++)
		if (!isnan(board_statistic_value(statistic, summary)))
			text_append(&text, "%s%s %.1f %s", text ? ", " : "", statistic->name,
				    board_statistic_value(statistic, summary), statistic->unit);
	flush_line("Averages", &text, out);
}

static void add_period(struct result_table *results, const struct event_sum *sum, bool as_text)
{
	if (as_text && sum->min_period != sum->max_period) {
		result_table_add(results, "%llu..%llu", sum->min_period, sum->max_period);
		return;
	}
	for (int i = 0; i < (as_text ? 1 : 2); i++) {
		if (sum->max_period)
			result_table_add(results, "%llu", i ? sum->max_period : sum->min_period);
		else
			result_table_add_blank(results);
	}
}

/* It has no samples to lose or throttle, and needs no counter. */
static void add_wait_sums(struct result_table *results, const struct event_sum *sum, bool as_text)
{
	result_table_add_blank(results);
	result_table_add_time(results, as_text, sum->count);
	result_table_add_time(results, as_text, sum->counted);
	for (int i = 0; i < 3; i++)
		result_table_add_blank(results);
}

static void add_event(struct result_table *results, const struct event_sum *sum, bool sampled,
		      bool as_text)
{
	double running = event_running_percent(sum);

	result_table_add(results, "%s", sum->title);
	add_period(results, sum, as_text);
	if (sum->is_wait) {
		add_wait_sums(results, sum, as_text);
		return;
	}
	result_table_add_count(results, sampled, sum->samples);
	result_table_add_count(results, sampled, sum->count);
	result_table_add_count(results, running > 0, sum->counted);
	result_table_add_count(results, true, sum->lost);
	result_table_add_count(results, true, sum->throttled);
	if (running < 0)
		result_table_add_blank(results);
	else
		result_table_add(results, as_text ? "%.1f%%" : "%.4f", running);
}

static void fill_events(struct result_table *results, const struct summary *summary, bool as_text)
{
	static const char *const sums[] = { "samples", "count",	    "counted",
					    "lost",    "throttled", "running" };

	result_table_add_column(results, NULL, "event", false);
	result_table_add_column(results, NULL, as_text ? "period" : "min_period", true);
	if (!as_text)
		result_table_add_column(results, NULL, "max_period", true);
	array_for_each(name, sums)
		result_table_add_column(results, NULL, *name, true);

	vec_for_each(sum, &summary->events)
		add_event(results, sum, event_was_counted(sum), as_text);
	vec_for_each(sum, &summary->unsampled)
		add_event(results, sum, false, as_text);
}

static void warn_of_event(const struct event_sum *sum, bool had_switches, struct warnings *warnings)
{
	double running = event_running_percent(sum);
	struct u128 taken = sum->recorded;

	u128_add(&taken, sum->lost);
	if (!u128_is_zero(sum->lost))
		warn(warnings,
		     "%s: lost %s of %s sample%s (%.2f%%), because fieldprof could not read them "
		     "fast enough%s%s",
		     sum->title, u128_text(sum->lost), u128_text(taken),
		     text_plural(u128_to_double(taken)), u128_percent(sum->lost, taken),
		     sum->max_period || u128_is_zero(sum->throttled) ?
			     "" :
			     " or they followed throttling",
		     had_switches ?
			     "; where the PMU's interrupt is an NMI, the module also loses those that come while it records a context switch" :
			     "");
	if (!u128_is_zero(sum->throttled))
		warn(warnings, "%s: throttled %s time%s, because samples came too fast", sum->title,
		     u128_text(sum->throttled), text_plural(u128_to_double(sum->throttled)));
	if (!event_was_counted(sum))
		warn(warnings, "%s: not counted, because it never got a counter", sum->title);
	else if (running >= 0 && running < WHOLE_TIME_PERCENT)
		warn(warnings,
		     "%s: multiplexed%s; its counts are for the %.1f%% of the time that it ran",
		     sum->title, sum->partial ? ", or its threads ran on other cores" : "",
		     running);
}

static void warn_of_waits(const struct summary *summary, struct warnings *warnings)
{
	struct u128 lost = summary_lost_switches(summary);

	if (!u128_is_zero(lost))
		warn(warnings,
		     "lost %s record%s of context switches, because fieldprof could not read them "
		     "fast enough; the waits around them are missing or inexact",
		     u128_text(lost), text_plural(u128_to_double(lost)));
	if (summary->lacks_delays)
		warn(warnings,
		     "sleep and scheduling delay are not told apart, so a blocked thread's time "
		     "lasts until it has a CPU again; the module tells them apart on a kernel with "
		     "CONFIG_SCHED_INFO (from CONFIG_SCHEDSTATS) or with tracepoints, and so does the perf source for root, with tracefs mounted");
	if (!u128_is_zero(summary->dormant_ns))
		warn(warnings,
		     "left out %s of sleep by threads that hardly ever run; '--where "
		     "context=dormant' or '--where comm=NAME' shows it",
		     time_text(u128_to_double(summary->dormant_ns)));
}

static void warn_of_windows(const struct summary *summary, struct warnings *warnings)
{
	name_vec notes = {};

	summary_facts(summary, "note", &notes);
	vec_for_each(note, &notes)
		warn(warnings, "%s", *note);
	vec_free(&notes);
	vec_for_each(sum, &summary->events) {
		if (!sum->is_wait)
			warn_of_event(sum, summary->has_switches, warnings);
		thinning_warn(&sum->thinning, MAX(u128_to_double(sum->count), 1),
			      sum->is_wait ? sum->title : NULL, summary->shows_callers,
			      summary->shows_threads, warnings);
	}
	warn_of_waits(summary, warnings);
	truncation_warn(&summary->truncation, warnings);
}

void report_header_warn(const struct summary *summary, struct warnings *warnings)
{
	incident_notes_warn(summary, false, warnings);
	warn_of_windows(summary, warnings);
}

void report_header_print_facts(const struct summary *summary, FILE *out)
{
	struct warnings notes = {};
	char *text = NULL;

	array_for_each(fact, shown_facts) {
		append_fact(&text, summary, fact->key);
		flush_line(fact->title, &text, out);
	}
	append_duration(&text, summary);
	flush_line("Duration", &text, out);
	print_statistics(summary, out);
	vec_for_each(counter, &summary->counters) {
		const char *name = dict_string(summary->dict, counter->name);

		if (!board_statistic_owns_counter(name))
			text_append(&text, "%s grew by %s", name, u128_text(counter->growth));
		flush_line("Counter", &text, out);
	}
	text = incident_notes_of_marks(summary);
	flush_line("Marks", &text, out);
	incident_notes_warn(summary, true, &notes);
	warn_of_windows(summary, &notes);
	vec_for_each(note, &notes.texts)
		print_line("Note", *note, out);
	warnings_free(&notes);
}

void report_header_print_text(const struct summary *summary, FILE *out)
{
	struct result_table events = {};

	report_header_print_facts(summary, out);
	fputs("#\n", out);
	fill_events(&events, summary, true);
	result_table_print_text(&events, "# ", out);
	result_table_free(&events);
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

	print_json_time("start",
			coverage_edge(coverage, EDGE_START, coverage_decimals(coverage), buffer),
			out);
	print_json_time(
		"end", coverage_edge(coverage, EDGE_END, coverage_decimals(coverage), buffer), out);
	print_json_time("span", span, out);
	free(span);
}

static void print_json_table(const char *key, struct result_table *results, FILE *out)
{
	fprintf(out, "\"%s\": ", key);
	result_table_print_json(results, out);
	fputs(",\n", out);
	result_table_free(results);
}

void report_header_print_json(const struct summary *summary, FILE *out)
{
	struct warnings notes = {};
	struct result_table results = {};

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

	report_header_warn(summary, &notes);
	print_json_list("notes", (const char *const *)notes.texts.at, notes.texts.len, out);
	warnings_free(&notes);
	if (summary->has_waits || summary->shows_waits)
		fprintf(out,
			"\"scheduling\": {\"delays\": %s, \"lost_switches\": %s, \"dormant_ns\": %s},\n",
			summary->lacks_delays ? "false" : "true",
			u128_text(summary_lost_switches(summary)), u128_text(summary->dormant_ns));

	result_table_add_column(&results, NULL, "name", false);
	result_table_add_column(&results, NULL, "growth", true);
	vec_for_each(counter, &summary->counters) {
		result_table_add(&results, "%s", dict_string(summary->dict, counter->name));
		result_table_add_count(&results, true, counter->growth);
	}
	print_json_table("counters", &results, out);
	if (summary->incidents.len) {
		incident_table_fill(&results, &summary->incidents, summary->dict);
		print_json_table("incidents", &results, out);
	}
	truncation_fill_table(&summary->truncation, &results);
	print_json_table("truncated", &results, out);
	fill_events(&results, summary, false);
	print_json_table("events", &results, out);
}

void report_header_print_with(const struct summary *summary, const struct result_table *rows,
			      enum format format, struct warnings *warnings, FILE *out)
{
	if (format == FORMAT_TEXT) {
		report_header_print_text(summary, out);
		result_table_print_text(rows, "", out);
	} else if (format == FORMAT_CSV) {
		report_header_warn(summary, warnings);
		result_table_print_csv(rows, true, out);
	} else {
		fputs("{\n", out);
		report_header_print_json(summary, out);
		fputs("\"rows\": ", out);
		result_table_print_json(rows, out);
		fputs("\n}\n", out);
	}
}
