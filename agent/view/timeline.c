// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "view/report_header.h"
#include "query/row_metrics.h"
#include "view/timeline.h"
#include "query/board_statistics.h"

#define TOP_FUNCTIONS 3
/* Windows that follow each other meet exactly, unless the collector was restarted. */
#define MIN_GAP_NS NS_PER_S

/* A clock with no battery gives the same dates again. */
struct step_key {
	s64 index;
	u32 board;
	u32 boot;
};

struct step {
	struct step_key key;
	u32 tag; /* a string that stands for it among the sums' keys */
	struct boot boot; /* zeroed for an import */
	const char *board;
	struct dates uptimes;
	struct u128 samples;
	struct summary summary;
	char *top;
	unsigned int nr_top;
};

struct timeline {
	u64 step_ns;
	struct id_table steps;
	struct boot_order boot_order;
	struct summary whole; /* keeps the events that were only counted */
	sort_key_vec keys;
};

struct timeline *timeline_new(u64 step_ns)
{
	struct timeline *timeline = mem_new(struct timeline);

	timeline->step_ns = step_ns;
	id_table_init(&timeline->steps, sizeof(struct step_key), sizeof(struct step));
	vec_push(&timeline->keys, (struct sort_key){ KEY_TAG, mem_strdup("step"), 0 });
	vec_push(&timeline->keys, (struct sort_key){ KEY_SYMBOL, mem_strdup("symbol"), 0 });
	return timeline;
}

static struct step *step_at(const struct timeline *timeline, u32 number)
{
	return id_table_at(&timeline->steps, number);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	for (u32 i = 0; i < timeline->steps.len; i++) {
		summary_free(&step_at(timeline, i)->summary);
		free(step_at(timeline, i)->top);
	}
	id_table_free(&timeline->steps);
	boot_order_free(&timeline->boot_order);
	summary_free(&timeline->whole);
	keys_free(&timeline->keys);
	free(timeline);
}

/* A window belongs to the step that holds its middle, however long it is. */
static u32 take_window(void *context, struct dict *dict, const struct window *window,
		       const struct dates *dates)
{
	struct timeline *timeline = context;
	struct dates uptimes = { true, (s64)window->start_ns, (s64)window->end_ns };
	struct step_key key = {
		.index = dates_middle_ns(dates->known ? dates : &uptimes) / (s64)timeline->step_ns,
		.board = dict_find_property(dict, window->origin, "board"),
		.boot = dict_find_property(dict, window->origin, "boot"),
	};
	u32 number = id_table_add(&timeline->steps, &key), events[WINDOW_MAX_EVENTS];
	struct step *step = step_at(timeline, number);
	char tag[16];

	if (!timeline->whole.dict)
		summary_init(&timeline->whole, dict, false);
	if (!step->tag) {
		snprintf(tag, sizeof(tag), "%u", number);
		step->tag = dict_add_string(dict, tag);
		step->board = dict_string(dict, identity_of(dict, window, "board"));
		summary_init(&step->summary, dict, false);
	}
	boot_order_add(&timeline->boot_order, dict, window, dates);
	dates_widen(&step->uptimes, &uptimes);
	summary_add_window(&step->summary, window, dates, events);
	summary_add_window(&timeline->whole, window, dates, events);
	return step->tag;
}

void timeline_attach(struct timeline *timeline, struct stack_sums_config *config)
{
	config->keys = &timeline->keys;
	config->tag_window = take_window;
	config->tag_context = timeline;
}

static struct step *step_of(const struct timeline *timeline, const struct histogram *hist,
			    const struct line *line)
{
	return step_at(timeline,
		       strtoul(dict_string(hist->config->dict, line->values[0]), NULL, 10));
}

/* Also finds the top functions of the steps that have none yet. Lines come the largest first. */
static void add_samples(struct timeline *timeline, const struct stack_sums *sums, size_t event)
{
	struct u128 *totals = mem_zalloc(timeline->steps.len, sizeof(*totals));
	struct histogram hist;

	histogram_init(&hist, sums, &(struct histogram_options){ .lead_event = event });
	vec_for_each(line, &hist.lines) {
		struct step *step = step_of(timeline, &hist, line);

		u128_add(&step->samples, line->cells[event].samples);
		if (!step->nr_top)
			u128_add(&totals[step - step_at(timeline, 0)], line->cells[event].count);
	}
	vec_for_each(line, &hist.lines) {
		struct step *step = step_of(timeline, &hist, line);
		struct u128 count = line->cells[event].count;
		struct u128 total = totals[step - step_at(timeline, 0)];

		if (step->nr_top == TOP_FUNCTIONS || u128_is_zero(count) || u128_is_zero(total))
			continue;
		text_append(&step->top, "%s%s %.0f%%", step->nr_top++ ? ", " : "",
			    dict_string(hist.config->dict, line->values[1]),
			    u128_percent(count, total));
	}
	histogram_free(&hist);
	free(totals);
}

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	int order = strcmp(a->board, b->board) ?: COMPARE(a->key.board, b->key.board);

	order = order ?: COMPARE(b->boot.later, a->boot.later);
	order = order ?: COMPARE(a->key.boot, b->key.boot);
	return order ?: COMPARE(a->key.index, b->key.index);
}

static void sort_steps(struct timeline *timeline)
{
	boot_order_finish(&timeline->boot_order);
	for (u32 i = 0; i < timeline->steps.len; i++) {
		struct step *step = step_at(timeline, i);
		const struct boot *boot = boot_order_find(&timeline->boot_order, step->key.boot);

		if (boot)
			step->boot = *boot;
	}
	qsort(step_at(timeline, 0), timeline->steps.len, sizeof(struct step), compare_steps);
}

/* Whole seconds do only if they tell every step's start from its end. */
static int choose_decimals(const struct timeline *timeline)
{
	for (u32 i = 0; i < timeline->steps.len; i++) {
		const struct dates *uptimes = &step_at(timeline, i)->uptimes;

		if (uptimes->end_ns && uptimes->end_ns - uptimes->start_ns < (s64)NS_PER_S)
			return 3;
	}
	return timeline->step_ns % NS_PER_S ? 3 : 0;
}

struct printer {
	const struct timeline *timeline;
	struct row_metrics *metrics;
	bool as_text;
	bool several_boards;
	int decimals; /* of times */
	struct result_table results;
};

/* A program may count on the columns; a person is better off without an empty one. */
static bool shows_statistic(const struct printer *printer, const struct board_statistic *statistic)
{
	return !printer->as_text ||
	       !isnan(board_statistic_value(statistic, &printer->timeline->whole));
}

static void add_columns(struct printer *printer)
{
	struct result_table *results = &printer->results;

	if (printer->several_boards || !printer->as_text)
		result_table_add_column(results, NULL, "board", false);
	result_table_add_column(results, NULL, "start", false);
	if (!printer->as_text)
		result_table_add_column(results, NULL, "end", false);
	result_table_add_column(results, NULL, "seconds", true);
	result_table_add_column(results, NULL, "boot", true);
	for (const struct board_statistic *statistic = board_statistics; statistic->name;
	     statistic++)
		if (shows_statistic(printer, statistic))
			result_table_add_column(
				results, printer->as_text ? statistic->name : NULL,
				printer->as_text ? statistic->unit : statistic->name, true);
	vec_for_each(choice, &row_metrics_menu(printer->metrics)->chosen)
		result_table_add_column(results, NULL, choice->title, true);
	if (printer->as_text)
		result_table_add_column(results, NULL, "samples", true);
	result_table_add_column(results, NULL, "note", false);
	result_table_add_column(results, NULL, "top", false);
	if (!printer->as_text)
		result_table_add_column(results, NULL, "samples", true);
}

static void add_time(struct printer *printer, const struct step *step, enum edge edge)
{
	char buffer[DATE_TEXT_BYTES];
	const char *time = coverage_edge(&step->summary.coverage, edge, printer->decimals, buffer);

	if (time)
		result_table_add(&printer->results, "%s", time);
	else
		result_table_add_blank(&printer->results);
}

/* How long a board was off is known only if its clock was right on both sides. */
static double gap_before_ns(const struct step *step, const struct step *before)
{
	const struct boot *boot = &step->boot, *earlier = &before->boot;
	double gap_ns = (double)(step->uptimes.start_ns - before->uptimes.end_ns);

	if (boot->id != earlier->id && !(boot->believed && earlier->believed))
		return 0;
	return fmax(gap_ns + (double)(boot->date_ns - earlier->date_ns), 0);
}

/* Time that is missing before the step or within it. */
static void add_note(struct printer *printer, const struct step *step, const struct step *before)
{
	bool follows = before && before->key.board == step->key.board;
	double duration_ns = u128_to_double(step->summary.duration_ns);
	double missing_ns = (double)(step->uptimes.end_ns - step->uptimes.start_ns) - duration_ns +
			    (follows ? gap_before_ns(step, before) : 0);
	char *note = NULL;

	if (follows && before->key.boot != step->key.boot)
		text_append(&note, "reboot");
	if (step->boot.id && missing_ns >= (double)MIN(MIN_GAP_NS, printer->timeline->step_ns))
		text_append(&note, "%sgap of %.*f s", note ? ", " : "",
			    printer->timeline->step_ns < NS_PER_S, missing_ns / 1e9);
	if (duration_ns > 1.5 * (double)printer->timeline->step_ns)
		text_append(&note, "%scoarser than a step", note ? ", " : "");
	result_table_add(&printer->results, "%s", note ?: "");
	free(note);
}

static void add_step(struct printer *printer, const struct step *step, const struct step *before)
{
	const struct summary *summary = &step->summary;
	struct result_table *results = &printer->results;

	if (printer->several_boards || !printer->as_text)
		result_table_add(results, "%s", step->board);
	add_time(printer, step, EDGE_START);
	if (!printer->as_text)
		add_time(printer, step, EDGE_END);
	result_table_add(results, printer->as_text ? "%.1f" : "%.3f",
			 u128_to_double(summary->duration_ns) / 1e9);
	result_table_add_count(results, step->boot.number, u128_from(step->boot.number));
	for (const struct board_statistic *statistic = board_statistics; statistic->name;
	     statistic++) {
		if (!shows_statistic(printer, statistic))
			continue;
		if (isnan(board_statistic_value(statistic, summary)))
			result_table_add_blank(results);
		else
			result_table_add(results, printer->as_text ? "%.1f" : "%.4f",
					 board_statistic_value(statistic, summary));
	}
	vec_for_each(choice, &row_metrics_menu(printer->metrics)->chosen)
		result_table_add_value(results, "",
				       row_metrics_total(printer->metrics, choice, summary), "");
	if (printer->as_text)
		result_table_add_count(results, true, step->samples);
	add_note(printer, step, before);
	result_table_add(results, "%s", step->top ?: "");
	if (!printer->as_text)
		result_table_add_count(results, true, step->samples);
}

int timeline_print(struct timeline *timeline, const struct stack_sums *sums,
		   const struct catalog *catalog, const name_vec *metric_lists, enum format format,
		   FILE *out, struct error *err)
{
	struct printer printer = { .timeline = timeline, .as_text = format == FORMAT_TEXT };
	u32 count = timeline->steps.len;

	printer.metrics =
		row_metrics_for_totals(&timeline->whole, &sums->config, catalog, metric_lists, err);
	if (!printer.metrics)
		return err->code;
	if (count) {
		for (size_t event = 0; event < sums->summary.events.len; event++)
			add_samples(timeline, sums, event);
		sort_steps(timeline);
		printer.decimals = choose_decimals(timeline);
		printer.several_boards = step_at(timeline, 0)->key.board !=
					 step_at(timeline, count - 1)->key.board;
	}
	add_columns(&printer);
	for (u32 i = 0; i < count; i++)
		add_step(&printer, step_at(timeline, i), i ? step_at(timeline, i - 1) : NULL);
	report_header_print_with(&sums->summary, &printer.results, format, sums->config.warnings,
				 out);
	result_table_free(&printer.results);
	row_metrics_free(printer.metrics);
	return 0;
}
