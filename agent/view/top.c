// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "view/report_header.h"
#include "view/top.h"
#include "query/row_metrics.h"

#define ROWS_WITHOUT_SCREEN 20
/* The first line, the note, and two of headings. */
#define HEAD_LINES 4
#define SHARE_WIDTH 7

struct live {
	const struct top_options *options;
	const struct summary *summary;
	struct histogram hist;
	struct row_metrics *metrics;
	struct result_table results;
	FILE *out;
};

/* Frees @text. */
static void print_line(const struct live *live, char *text)
{
	size_t columns = live->options->terminal.columns;
	char *printable = text_printable(text);
	const char *end = text_after(printable, columns ?: U32_MAX);

	fprintf(live->out, "%.*s\n", (int)(end - printable), printable);
	free(printable);
	free(text);
}

static void print_head(const struct live *live)
{
	const struct summary *summary = live->summary;
	const struct event_sum *lead = &summary->events.at[live->hist.options.lead_event];
	struct warnings *warnings = live->options->sums.warnings;
	struct warnings notes = {};
	name_vec sources = {};

	summary_facts(summary, "source", &sources);
	print_line(live,
		   mem_printf("%s: %s samples in %.1f s, %s lost; source %s", lead->title,
			      u128_text(lead->samples), u128_to_double(summary->duration_ns) / 1e9,
			      u128_text(lead->lost), sources.len ? *sources.at : "unknown"));
	report_header_warn(summary, &notes);
	if (!notes.texts.len && warnings->texts.len)
		warn(&notes, "%s", *warnings->texts.at);
	print_line(live, mem_strdup(notes.texts.len ? *notes.texts.at : ""));
	warnings_free(&notes);
	vec_free(&sources);
}

static bool has_children(const struct live *live, size_t event)
{
	return live->hist.options.children && event == live->hist.options.lead_event;
}

static void add_columns(struct live *live)
{
	const event_sum_vec *events = &live->summary->events;
	/* Half of a narrow screen is for the names. */
	size_t room = (live->options->terminal.columns ?: U32_MAX) / 2 / events->len;

	for (size_t i = 0; i < events->len; i++) {
		char *title = terminal_shorten(events->at[i].title, MAX(room, SHARE_WIDTH));

		result_table_add_column(&live->results, title, "self", true);
		if (has_children(live, i))
			result_table_add_column(&live->results, title, "children", true);
		free(title);
	}
	vec_for_each(choice, &row_metrics_menu(live->metrics)->chosen)
		result_table_add_column(&live->results, choice->title, choice->metric->unit, true);
	vec_for_each(key, live->options->sums.keys)
		result_table_add_column(&live->results, NULL, key->name, false);
}

static void add_row(struct live *live, const struct line *line)
{
	const struct stack_sums_config *config = &live->options->sums;

	for (size_t i = 0; i < live->summary->events.len; i++) {
		bool counted = histogram_was_counted(&live->hist, line, i);
		struct u128 whole = live->summary->events.at[i].count;

		result_table_add_percent(&live->results, true, counted, line->cells[i].count,
					 whole);
		if (has_children(live, i))
			result_table_add_percent(&live->results, true, counted,
						 line->cells[i].children, whole);
	}
	vec_for_each(choice, &row_metrics_menu(live->metrics)->chosen) {
		struct row_value result = row_metrics_value(live->metrics, choice, line);

		result_table_add_value(&live->results, result.uncertain ? "~" : "", result.value,
				       result.alarming ? "!" : "");
	}
	for (size_t i = 0; i < config->keys->len; i++)
		result_table_add(&live->results, "%s", dict_string(config->dict, line->values[i]));
}

static void print_all(struct live *live)
{
	const struct top_options *options = live->options;
	size_t lines = options->terminal.lines, fixed = HEAD_LINES + !!options->footer;
	size_t room = lines ? lines - MIN(lines, fixed) : ROWS_WITHOUT_SCREEN;
	size_t rows = MIN(room, live->hist.lines.len);

	print_head(live);
	add_columns(live);
	for (size_t i = 0; i < rows; i++)
		add_row(live, &live->hist.lines.at[i]);
	result_table_print_for(&live->results, options->terminal, "", live->out);
	for (; options->footer && rows < room; rows++)
		fputc('\n', live->out);
	if (options->footer)
		print_line(live, mem_strdup(options->footer));
	result_table_free(&live->results);
}

int top_print(const struct window *window, const struct top_options *options, FILE *out,
	      struct error *err)
{
	struct live live = { .options = options, .out = out };
	struct stack_sums sums;

	stack_sums_init(&sums, &options->sums);
	stack_sums_add(&sums, window, &(struct dates){});
	summary_finish(&sums.summary);
	live.summary = &sums.summary;
	histogram_init(&live.hist, &sums,
		       &(struct histogram_options){ .children = options->sums.callers,
						    .lead_event = options->lead_event %
								  sums.summary.events.len });
	live.metrics = row_metrics_new(&live.hist, options->catalog, options->metric_lists, err);
	if (live.metrics)
		print_all(&live);
	row_metrics_free(live.metrics);
	histogram_free(&live.hist);
	stack_sums_free(&sums);
	return live.metrics ? 0 : err->code;
}
