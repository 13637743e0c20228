// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "view/report_header.h"
#include "query/row_metrics.h"
#include "view/timeline.h"
#include "view/timeline_incidents.h"
#include "view/timeline_lines.h"
#include "query/board_statistics.h"

#define TOP_FUNCTIONS 3
/* Windows that follow each other meet exactly, unless the collector was restarted. */
#define MIN_GAP_NS NS_PER_S

/* A clock with no battery gives the same dates again. */
struct step_key {
	s64 index;
	u32 board;
	u32 boot;
	u64 turn; /* see find_step() */
};

struct step {
	struct step_key key;
	u32 tag; /* a string that stands for it among the sums' keys */
	struct boot boot; /* zeroed for an import */
	const char *board;
	struct dates uptimes;
	u64 filled_by; /* the stream of a window that nearly fills it, or 0 */
	bool lacks_running; /* these two are of some window */
	bool lacks_waits;
	struct summary summary;
	const struct timeline_line *lines;
	size_t nr_lines;
};

struct timeline {
	struct timeline_options options;
	bool any_running; /* these two are of some window */
	bool any_waits;
	struct id_table steps;
	struct id_table marked; /* see new_time_ns() */
	struct boot_order boot_order;
	struct summary whole; /* keeps the events that were only counted */
	sort_key_vec keys;
};

struct timeline *timeline_new(const struct timeline_options *options)
{
	struct timeline *timeline = mem_new(struct timeline);

	timeline->options = *options;
	id_table_init(&timeline->steps, sizeof(struct step_key), sizeof(struct step));
	id_table_init(&timeline->marked, 2 * sizeof(u64), 2 * sizeof(u64));
	vec_push(&timeline->keys, (struct sort_key){ KEY_TAG, mem_strdup("step"), 0 });
	vec_for_each(key, options->keys)
		vec_push(&timeline->keys,
			 (struct sort_key){ key->kind, mem_strdup(key->name), key->needs });
	if (!keys_have(options->keys, KEY_SYMBOL))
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
	for (u32 i = 0; i < timeline->steps.len; i++)
		summary_free(&step_at(timeline, i)->summary);
	id_table_free(&timeline->steps);
	id_table_free(&timeline->marked);
	boot_order_free(&timeline->boot_order);
	summary_free(&timeline->whole);
	keys_free(&timeline->keys);
	free(timeline);
}

/*
 * A window belongs to the step that holds its middle, however long it is. Windows that are about as
 * long as a step drift against the steps, so each has one of its own rather than two sharing one.
 */
static u32 find_step(struct timeline *timeline, const struct dict *dict,
		     const struct window *window, const struct dates *dates)
{
	u64 step_ns = timeline->options.step_ns;
	bool fills = window->end_ns - window->start_ns > step_ns / 4 * 3;
	struct step_key key = {
		.index = dates_middle_ns(dates) / (s64)step_ns,
		.board = dict_find_property(dict, window->origin, "board"),
		.boot = dict_find_property(dict, window->origin, "boot"),
	};
	u32 number = id_table_add(&timeline->steps, &key);

	if (fills && window->id.stream &&
	    step_at(timeline, number)->filled_by == window->id.stream) {
		key.turn = window->start_ns;
		number = id_table_add(&timeline->steps, &key);
	}
	if (fills)
		step_at(timeline, number)->filled_by = window->id.stream;
	return number;
}

static void note_times(struct timeline *timeline, struct step *step, const struct dict *dict,
		       const struct window *window)
{
	bool running =
		stack_sums_know_times(timeline->options.keys, timeline->options.selection, window);
	bool waits = running || window_find_event(window, dict, BLOCKED_NAME) >= 0;

	step->lacks_running |= !running;
	step->lacks_waits |= !waits;
	timeline->any_running |= running;
	timeline->any_waits |= waits;
}

/* Marks that overlap each bring the same window. */
static u64 new_time_ns(struct timeline *timeline, const struct dict *dict,
		       const struct window *window)
{
	u64 key[] = { window->id.stream, window->start_ns };

	if (dict_find_property(dict, window->origin, "mark") &&
	    !id_table_add_new(&timeline->marked, key))
		return 0;
	return window->end_ns - window->start_ns;
}

static u32 take_window(void *context, struct dict *dict, const struct window *window,
		       const struct dates *dates)
{
	struct timeline *timeline = context;
	struct dates uptimes = { true, (s64)window->start_ns, (s64)window->end_ns };
	u32 number = find_step(timeline, dict, window, dates->known ? dates : &uptimes);
	u32 events[WINDOW_MAX_EVENTS];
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
	note_times(timeline, step, dict, window);
	dates_widen(&step->uptimes, &uptimes);
	/* Only metrics need all of a summary, which is most of a step's memory. */
	if (timeline->options.keys->len) {
		coverage_add(&step->summary.coverage, dict, window, dates);
		u128_add(&step->summary.duration_ns,
			 u128_from(new_time_ns(timeline, dict, window)));
	} else {
		summary_add_window(&step->summary, window, dates, events);
	}
	summary_add_window(&timeline->whole, window, dates, events);
	return step->tag;
}

void timeline_attach(struct timeline *timeline, struct stack_sums_config *config)
{
	config->keys = &timeline->keys;
	config->timed_keys = timeline->options.keys;
	config->step_ns = timeline->options.step_ns;
	/* That is for blocked_in, and must not move a wait to another row. */
	config->own_waits = timeline->options.keys->len;
	vec_for_each(key, timeline->options.keys)
		config->own_waits &= !key_is_of_frame(key);
	config->tag_window = take_window;
	config->tag_context = timeline;
}

static void give_out_lines(struct timeline *timeline, const struct timeline_lines *lines)
{
	vec_for_each(line, &lines->all) {
		struct step *step = step_at(timeline, line->step);

		if (!step->nr_lines++)
			step->lines = line;
	}
}

static int compare_steps(const void *left, const void *right)
{
	const struct step *a = left, *b = right;
	int order = strcmp(a->board, b->board) ?: COMPARE(a->key.board, b->key.board);

	order = order ?: COMPARE(b->boot.later, a->boot.later);
	order = order ?: COMPARE(a->key.boot, b->key.boot);
	order = order ?: COMPARE(a->key.index, b->key.index);
	return order ?: COMPARE(a->uptimes.start_ns, b->uptimes.start_ns);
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
	if (timeline->whole.coverage.is_traced)
		return coverage_decimals(&timeline->whole.coverage);
	for (u32 i = 0; i < timeline->steps.len; i++) {
		const struct dates *uptimes = &step_at(timeline, i)->uptimes;

		if (uptimes->end_ns && uptimes->end_ns - uptimes->start_ns < (s64)NS_PER_S)
			return 3;
	}
	return timeline->options.step_ns % NS_PER_S ? 3 : 0;
}

struct printer {
	const struct timeline *timeline;
	struct row_metrics *metrics;
	bool as_text;
	bool several_boards;
	bool shows_boots;
	bool shows_top; /* these two are of a timeline with keys */
	bool shows_waits_in;
	int decimals; /* of times */
	struct step_incidents *incidents; /* by step */
	struct result_table results;
};

/* A program may count on the columns; a person is better off without an empty one. */
static bool shows_statistic(const struct printer *printer, const struct board_statistic *statistic)
{
	return !printer->as_text ||
	       !isnan(board_statistic_value(statistic, &printer->timeline->whole));
}

static void add_step_columns(struct printer *printer)
{
	struct result_table *results = &printer->results;

	if (printer->several_boards || !printer->as_text)
		result_table_add_column(results, NULL, "board", false);
	result_table_add_column(results, NULL, "start", false);
	if (!printer->as_text)
		result_table_add_column(results, NULL, "end", false);
	result_table_add_column(results, NULL, "seconds", true);
	if (printer->shows_boots)
		result_table_add_column(results, NULL, "boot", true);
}

/* Text has the unit below the name. */
static void add_column_in(struct printer *printer, const char *name, const char *unit,
			  const char *for_programs)
{
	result_table_add_column(&printer->results, printer->as_text ? name : NULL,
				printer->as_text ? unit : for_programs, true);
}

static void add_times_columns(struct printer *printer)
{
	if (printer->timeline->any_running) {
		add_column_in(printer, "on_cpu", "%", "on_cpu");
		add_column_in(printer, "running", "ms", "running_ms");
	}
	if (printer->timeline->any_waits) {
		add_column_in(printer, "runnable", "ms", "runnable_ms");
		add_column_in(printer, "blocked", "ms", "blocked_ms");
	}
}

static void add_plain_columns(struct printer *printer)
{
	struct result_table *results = &printer->results;

	add_step_columns(printer);
	for (const struct board_statistic *statistic = board_statistics; statistic->name;
	     statistic++)
		if (shows_statistic(printer, statistic))
			add_column_in(printer, statistic->name, statistic->unit, statistic->name);
	vec_for_each(choice, &row_metrics_menu(printer->metrics)->chosen)
		result_table_add_column(results, NULL, choice->title, true);
	add_times_columns(printer);
	if (printer->as_text)
		result_table_add_column(results, NULL, "samples", true);
	result_table_add_column(results, NULL, "note", false);
	result_table_add_column(results, NULL, "top", false);
	if (!printer->as_text)
		result_table_add_column(results, NULL, "samples", true);
}

static void add_keyed_columns(struct printer *printer)
{
	const sort_key_vec *keys = printer->timeline->options.keys;
	struct result_table *results = &printer->results;

	add_step_columns(printer);
	vec_for_each(key, keys)
		result_table_add_column(results, NULL, key->name, false);
	add_times_columns(printer);
	result_table_add_column(results, NULL, "share", true);
	result_table_add_column(results, NULL, "samples", true);
	result_table_add_column(results, NULL, "note", false);
	if (printer->shows_top)
		result_table_add_column(results, NULL, "top", false);
	if (printer->shows_waits_in)
		result_table_add_column(results, NULL, "blocked_in", false);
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

/* Time that is missing before the step or within it, and what happened in it. */
static void add_note(struct printer *printer, const struct step *step, const struct step *before)
{
	bool follows = before && before->key.board == step->key.board;
	double duration_ns = u128_to_double(step->summary.duration_ns);
	double missing_ns = (double)(step->uptimes.end_ns - step->uptimes.start_ns) - duration_ns +
			    (follows ? gap_before_ns(step, before) : 0);
	u64 step_ns = printer->timeline->options.step_ns;
	const char *incidents = printer->incidents[step - step_at(printer->timeline, 0)].text;
	char *note = NULL;

	if (follows && before->key.boot != step->key.boot)
		text_append(&note, "reboot");
	if (step->boot.id && missing_ns >= (double)MIN(MIN_GAP_NS, step_ns))
		text_append(&note, "%sgap of %.*f s", note ? ", " : "",
			    step_ns < NS_PER_S / 10 ? printer->decimals : step_ns < NS_PER_S,
			    missing_ns / 1e9);
	if (duration_ns > 1.5 * (double)step_ns)
		text_append(&note, "%scoarser than a step", note ? ", " : "");
	if (incidents)
		text_append(&note, "%s%s", note ? ", " : "", incidents);
	result_table_add(&printer->results, "%s", note ?: "");
	free(note);
}

static void add_step_cells(struct printer *printer, const struct step *step)
{
	struct result_table *results = &printer->results;

	if (printer->several_boards || !printer->as_text)
		result_table_add(results, "%s", step->board);
	add_time(printer, step, EDGE_START);
	if (!printer->as_text)
		add_time(printer, step, EDGE_END);
	result_table_add(results, "%.*f", MAX(printer->decimals, printer->as_text ? 1 : 3),
			 u128_to_double(step->summary.duration_ns) / 1e9);
	if (printer->shows_boots)
		result_table_add_count(results, step->boot.number, u128_from(step->boot.number));
}

static double percent_of_step(const struct step *step, double ns)
{
	return ns ? 100 * ns / fmax(u128_to_double(step->summary.duration_ns), 1) : 0;
}

static void add_number(struct printer *printer, bool known, int decimals, double number)
{
	if (known)
		result_table_add(&printer->results, "%.*f", decimals + (printer->as_text ? 0 : 3),
				 number);
	else
		result_table_add_blank(&printer->results);
}

static void add_times(struct printer *printer, const struct step *step,
		      const struct group_times *times)
{
	if (printer->timeline->any_running) {
		add_number(printer, !step->lacks_running, 1,
			   percent_of_step(step, times->running_ns));
		add_number(printer, !step->lacks_running, 3, times->running_ns / 1e6);
	}
	if (printer->timeline->any_waits) {
		add_number(printer, !step->lacks_waits, 3, times->runnable_ns / 1e6);
		add_number(printer, !step->lacks_waits, 3, times->blocked_ns / 1e6);
	}
}

static void add_plain_step(struct printer *printer, const struct step *step,
			   const struct step *before)
{
	const struct timeline_line *line = step->lines ?: &(struct timeline_line){};
	const struct summary *summary = &step->summary;
	struct result_table *results = &printer->results;

	add_step_cells(printer, step);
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
	add_times(printer, step, &line->times);
	if (printer->as_text)
		result_table_add_count(results, true, line->samples);
	add_note(printer, step, before);
	result_table_add(results, "%s", line->top ?: "");
	if (!printer->as_text)
		result_table_add_count(results, true, line->samples);
}

static bool is_below_limit(const struct printer *printer, const struct step *step,
			   const struct timeline_line *line)
{
	double share = u128_is_zero(line->count) ? 0 : u128_percent(line->count, line->step_count);
	double ns = fmax(line->times.running_ns, line->times.runnable_ns);

	return fmax(share, percent_of_step(step, ns)) < printer->timeline->options.percent_limit;
}

/* Only its first row has the note. */
static void add_keyed_step(struct printer *printer, const struct step *step,
			   const struct step *before)
{
	const struct dict *dict = step->summary.dict;
	struct result_table *results = &printer->results;
	bool is_first = true;

	for (size_t i = 0; i < step->nr_lines; i++) {
		const struct timeline_line *line = &step->lines[i];

		if (is_below_limit(printer, step, line))
			continue;
		add_step_cells(printer, step);
		for (size_t key = 0; key < printer->timeline->options.keys->len; key++)
			if (line->values[key] == ID_NONE)
				result_table_add_blank(results);
			else
				result_table_add_text(results,
						      dict_string(dict, line->values[key]));
		add_times(printer, step, &line->times);
		result_table_add_percent(results, printer->as_text, true, line->count,
					 line->step_count);
		result_table_add_count(results, true, line->samples);
		if (is_first)
			add_note(printer, step, before);
		else
			result_table_add_text(results, "");
		if (printer->shows_top)
			result_table_add_text(results, line->top ?: "");
		if (printer->shows_waits_in)
			result_table_add_text(results, dict_string(dict, line->waits_in));
		is_first = false;
	}
}

static void choose_layout(struct printer *printer, const struct stack_sums *sums)
{
	const struct timeline *timeline = printer->timeline;
	u32 count = timeline->steps.len;

	printer->decimals = choose_decimals(timeline);
	printer->several_boards = count && step_at(timeline, 0)->key.board !=
						   step_at(timeline, count - 1)->key.board;
	printer->shows_boots = !printer->as_text || !timeline->options.keys->len;
	for (u32 i = 0; i < count; i++)
		printer->shows_boots |= step_at(timeline, i)->boot.number != 0;
	printer->shows_top = !keys_have(timeline->options.keys, KEY_SYMBOL);
	vec_for_each(sum, &sums->summary.events)
		printer->shows_waits_in |=
			printer->shows_top &&
			!strcmp(dict_string(sums->config.dict, sum->event.meaning), BLOCKED_NAME);
}

static void place_incidents(struct printer *printer, const struct summary *summary)
{
	const struct timeline *timeline = printer->timeline;

	printer->incidents = mem_zalloc(timeline->steps.len + 1, sizeof(*printer->incidents));
	for (u32 i = 0; i < timeline->steps.len; i++) {
		printer->incidents[i].boot = step_at(timeline, i)->key.boot;
		printer->incidents[i].uptimes = step_at(timeline, i)->uptimes;
	}
	timeline_incidents_place(printer->incidents, timeline->steps.len, summary,
				 timeline->options.selection);
}

int timeline_print(struct timeline *timeline, const struct stack_sums *sums,
		   const struct catalog *catalog, const name_vec *metric_lists, enum format format,
		   FILE *out, struct error *err)
{
	struct printer printer = { .timeline = timeline, .as_text = format == FORMAT_TEXT };
	size_t nr_keys = timeline->options.keys->len;
	struct timeline_lines lines;

	printer.metrics =
		row_metrics_for_totals(&timeline->whole, &sums->config, catalog, metric_lists, err);
	if (!printer.metrics)
		return err->code;
	timeline_lines_init(&lines, sums, timeline->steps.len, nr_keys,
			    nr_keys ? 1 : TOP_FUNCTIONS);
	give_out_lines(timeline, &lines);
	if (timeline->steps.len)
		sort_steps(timeline);
	choose_layout(&printer, sums);
	place_incidents(&printer, &sums->summary);
	(nr_keys ? add_keyed_columns : add_plain_columns)(&printer);
	for (u32 i = 0; i < timeline->steps.len; i++)
		(nr_keys ? add_keyed_step : add_plain_step)(&printer, step_at(timeline, i),
							    i ? step_at(timeline, i - 1) : NULL);
	report_header_print_with(&sums->summary, &printer.results, format, sums->config.warnings,
				 out);
	timeline_incidents_free(printer.incidents, timeline->steps.len);
	result_table_free(&printer.results);
	row_metrics_free(printer.metrics);
	timeline_lines_free(&lines);
	return 0;
}
