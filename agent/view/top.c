// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "view/report_header.h"
#include "view/top.h"
#include "query/row_metrics.h"

#define ROWS_WITHOUT_SCREEN 20
/* The first line, the note, and two of headings. */
#define HEAD_LINES 4
#define SHARE_WIDTH 7

struct top_table {
	const struct top_options *options;
	const struct summary *summary;
	struct histogram hist;
	struct row_metrics *metrics;
	struct result_table results;
	FILE *out;
};

/* Frees @text. */
static void print_line(const struct top_table *top, char *text)
{
	size_t columns = top->options->terminal.columns;
	char *printable = text_printable(text);
	const char *end = text_after(printable, columns ?: U32_MAX);

	fprintf(top->out, "%.*s\n", (int)(end - printable), printable);
	free(printable);
	free(text);
}

static char *describe_lead(const struct event_sum *lead)
{
	if (lead->is_wait)
		return mem_strdup(time_text(u128_to_double(lead->count)));
	return mem_printf("%s sample%s", u128_text(lead->samples),
			  text_plural(u128_to_double(lead->samples)));
}

static void print_head(const struct top_table *top)
{
	const struct summary *summary = top->summary;
	const struct event_sum *lead = &summary->events.at[top->hist.options.lead_event];
	struct warnings *warnings = top->options->sums.warnings;
	struct warnings notes = {};
	char *amount = describe_lead(lead);
	name_vec sources = {};

	summary_facts(summary, "source", &sources);
	print_line(top, mem_printf("%s: %s in %.1f s, %s %s; source %s", lead->title, amount,
				   u128_to_double(summary->duration_ns) / 1e9,
				   u128_text(lead->is_wait ? summary_lost_switches(summary) :
							     lead->lost),
				   lead->is_wait ? "switches lost" : "lost",
				   sources.len ? *sources.at : "unknown"));
	report_header_warn(summary, &notes);
	if (!notes.texts.len && warnings->texts.len)
		warn(&notes, "%s", *warnings->texts.at);
	print_line(top, mem_strdup(notes.texts.len ? *notes.texts.at : ""));
	warnings_free(&notes);
	vec_free(&sources);
	free(amount);
}

/* Every wait ends in the kernel, so only the time with children tells functions apart. */
static bool has_self(const struct top_table *top, size_t event)
{
	return !top->hist.options.children || !top->summary->events.at[event].is_wait;
}

static bool has_children(const struct top_table *top, size_t event)
{
	return top->hist.options.children &&
	       (event == top->hist.options.lead_event || !has_self(top, event));
}

static void add_columns(struct top_table *top)
{
	const event_sum_vec *events = &top->summary->events;
	/* Half of a narrow screen is for the names. */
	size_t room = (top->options->terminal.columns ?: U32_MAX) / 2 / events->len;

	for (size_t i = 0; i < events->len; i++) {
		char *title = terminal_shorten(events->at[i].title, MAX(room, SHARE_WIDTH));

		if (has_self(top, i))
			result_table_add_column(&top->results, title, "self", true);
		if (has_children(top, i))
			result_table_add_column(&top->results, title, "children", true);
		free(title);
	}
	vec_for_each(choice, &row_metrics_menu(top->metrics)->chosen)
		result_table_add_column(&top->results, choice->title, choice->metric->unit, true);
	vec_for_each(key, top->options->sums.keys)
		result_table_add_column(&top->results, NULL, key->name, false);
}

static void add_amount(struct top_table *top, const struct line *line, size_t event,
		       struct u128 count)
{
	const struct event_sum *sum = &top->summary->events.at[event];

	if (sum->is_wait)
		result_table_add_time(&top->results, true, count);
	else
		result_table_add_percent(&top->results, true,
					 histogram_was_counted(&top->hist, line, event), count,
					 sum->count);
}

static void add_row(struct top_table *top, const struct line *line)
{
	const struct stack_sums_config *config = &top->options->sums;

	for (size_t i = 0; i < top->summary->events.len; i++) {
		if (has_self(top, i))
			add_amount(top, line, i, line->cells[i].count);
		if (has_children(top, i))
			add_amount(top, line, i, line->cells[i].children);
	}
	vec_for_each(choice, &row_metrics_menu(top->metrics)->chosen) {
		struct row_value result = row_metrics_value(top->metrics, choice, line);

		result_table_add_value(&top->results, result.uncertain ? "~" : "", result.value,
				       result.alarming ? "!" : "");
	}
	for (size_t i = 0; i < config->keys->len; i++)
		result_table_add(&top->results, "%s", dict_string(config->dict, line->values[i]));
}

static void print_all(struct top_table *top)
{
	const struct top_options *options = top->options;
	size_t lines = options->terminal.lines, fixed = HEAD_LINES + !!options->footer;
	size_t room = lines ? lines - MIN(lines, fixed) : ROWS_WITHOUT_SCREEN;
	size_t rows = MIN(room, top->hist.lines.len);

	print_head(top);
	add_columns(top);
	for (size_t i = 0; i < rows; i++)
		add_row(top, &top->hist.lines.at[i]);
	result_table_print_for(&top->results, options->terminal, "", top->out);
	for (; options->footer && rows < room; rows++)
		fputc('\n', top->out);
	if (options->footer)
		print_line(top, mem_strdup(options->footer));
	result_table_free(&top->results);
}

int top_print(const struct window *window, const struct top_options *options, FILE *out,
	      struct error *err)
{
	struct top_table top = { .options = options, .out = out };
	struct stack_sums sums;

	stack_sums_init(&sums, &options->sums);
	stack_sums_add(&sums, window, &(struct dates){});
	summary_finish(&sums.summary);
	top.summary = &sums.summary;
	histogram_init(&top.hist, &sums,
		       &(struct histogram_options){ .children = options->sums.callers,
						    .lead_event = options->lead_event %
								  sums.summary.events.len });
	top.metrics = row_metrics_new(&top.hist, options->catalog, options->metric_lists, err);
	if (top.metrics)
		print_all(&top);
	row_metrics_free(top.metrics);
	histogram_free(&top.hist);
	stack_sums_free(&sums);
	return top.metrics ? 0 : err->code;
}
