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
	const struct live_options *options;
	const struct summary *summary;
	struct tally tally;
	struct row_metrics *metrics;
	struct sheet sheet;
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
	const struct event_sum *lead = &summary->events.at[live->tally.options.lead_event];
	struct warnings *warnings = live->options->intake.warnings;
	struct warnings notes = {};
	name_vec sources = {};

	summary_facts(summary, "source", &sources);
	print_line(live,
		   mem_printf("%s: %s samples in %.1f s, %s lost; source %s", lead->title,
			      u128_text(lead->samples), u128_to_double(summary->duration_ns) / 1e9,
			      u128_text(lead->lost), sources.len ? *sources.at : "unknown"));
	header_warn(summary, &notes);
	if (!notes.texts.len && warnings->texts.len)
		warn(&notes, "%s", *warnings->texts.at);
	print_line(live, mem_strdup(notes.texts.len ? *notes.texts.at : ""));
	warnings_free(&notes);
	vec_free(&sources);
}

static bool has_children(const struct live *live, size_t event)
{
	return live->tally.options.children && event == live->tally.options.lead_event;
}

static void add_columns(struct live *live)
{
	const event_sum_vec *events = &live->summary->events;
	/* Half of a narrow screen is for the names. */
	size_t room = (live->options->terminal.columns ?: U32_MAX) / 2 / events->len;

	for (size_t i = 0; i < events->len; i++) {
		char *title = terminal_shorten(events->at[i].title, MAX(room, SHARE_WIDTH));

		sheet_add_column(&live->sheet, title, "self", true);
		if (has_children(live, i))
			sheet_add_column(&live->sheet, title, "children", true);
		free(title);
	}
	vec_for_each(choice, &row_metrics_menu(live->metrics)->chosen)
		sheet_add_column(&live->sheet, choice->title, choice->metric->unit, true);
	vec_for_each(key, live->options->intake.keys)
		sheet_add_column(&live->sheet, NULL, key->name, false);
}

static void add_row(struct live *live, const struct line *line)
{
	const struct intake_config *config = &live->options->intake;

	for (size_t i = 0; i < live->summary->events.len; i++) {
		bool counted = tally_was_counted(&live->tally, line, i);
		struct u128 whole = live->summary->events.at[i].count;

		sheet_add_percent(&live->sheet, true, counted, line->cells[i].count, whole);
		if (has_children(live, i))
			sheet_add_percent(&live->sheet, true, counted, line->cells[i].children,
					  whole);
	}
	vec_for_each(choice, &row_metrics_menu(live->metrics)->chosen) {
		struct row_value result = row_metrics_value(live->metrics, choice, line);

		sheet_add_value(&live->sheet, result.uncertain ? "~" : "", result.value,
				result.alarming ? "!" : "");
	}
	for (size_t i = 0; i < config->keys->len; i++)
		sheet_add(&live->sheet, "%s", dict_string(config->dict, line->values[i]));
}

static void print_all(struct live *live)
{
	const struct live_options *options = live->options;
	size_t lines = options->terminal.lines, fixed = HEAD_LINES + !!options->footer;
	size_t room = lines ? lines - MIN(lines, fixed) : ROWS_WITHOUT_SCREEN;
	size_t rows = MIN(room, live->tally.lines.len);

	print_head(live);
	add_columns(live);
	for (size_t i = 0; i < rows; i++)
		add_row(live, &live->tally.lines.at[i]);
	sheet_print_for(&live->sheet, options->terminal, "", live->out);
	for (; options->footer && rows < room; rows++)
		fputc('\n', live->out);
	if (options->footer)
		print_line(live, mem_strdup(options->footer));
	sheet_free(&live->sheet);
}

int live_print(const struct window *window, const struct live_options *options, FILE *out,
	       struct error *err)
{
	struct live live = { .options = options, .out = out };
	struct intake intake;

	intake_init(&intake, &options->intake);
	intake_add(&intake, window, &(struct dates){});
	summary_finish(&intake.summary);
	live.summary = &intake.summary;
	tally_init(&live.tally, &intake,
		   &(struct tally_options){ .children = options->intake.callers,
					    .lead_event = options->lead_event %
							  intake.summary.events.len });
	live.metrics = row_metrics_new(&live.tally, options->catalog, options->metric_lists, err);
	if (live.metrics)
		print_all(&live);
	row_metrics_free(live.metrics);
	tally_free(&live.tally);
	intake_free(&intake);
	return live.metrics ? 0 : err->code;
}
