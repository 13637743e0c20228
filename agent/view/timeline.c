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
	u32 tag; /* a string that stands for it among the intake's keys */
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
	struct table steps;
	struct chronology chronology;
	struct summary whole; /* keeps the events that were only counted */
	key_vec keys;
};

struct timeline *timeline_new(u64 step_ns)
{
	struct timeline *timeline = mem_new(struct timeline);

	timeline->step_ns = step_ns;
	table_init(&timeline->steps, sizeof(struct step_key), sizeof(struct step));
	vec_push(&timeline->keys, (struct key){ KEY_TAG, mem_strdup("step"), 0 });
	vec_push(&timeline->keys, (struct key){ KEY_SYMBOL, mem_strdup("symbol"), 0 });
	return timeline;
}

static struct step *step_at(const struct timeline *timeline, u32 number)
{
	return table_at(&timeline->steps, number);
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	for (u32 i = 0; i < timeline->steps.len; i++) {
		summary_free(&step_at(timeline, i)->summary);
		free(step_at(timeline, i)->top);
	}
	table_free(&timeline->steps);
	chronology_free(&timeline->chronology);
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
	u32 number = table_add(&timeline->steps, &key), events[WINDOW_MAX_EVENTS];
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
	chronology_add(&timeline->chronology, dict, window, dates);
	dates_widen(&step->uptimes, &uptimes);
	summary_add_window(&step->summary, window, dates, events);
	summary_add_window(&timeline->whole, window, dates, events);
	return step->tag;
}

void timeline_attach(struct timeline *timeline, struct intake_config *config)
{
	config->keys = &timeline->keys;
	config->tag_window = take_window;
	config->tag_context = timeline;
}

static struct step *step_of(const struct timeline *timeline, const struct tally *tally,
			    const struct line *line)
{
	return step_at(timeline,
		       strtoul(dict_string(tally->config->dict, line->values[0]), NULL, 10));
}

/* Also finds the top functions of the steps that have none yet. Lines come the largest first. */
static void add_samples(struct timeline *timeline, const struct intake *intake, size_t event)
{
	struct u128 *totals = mem_zalloc(timeline->steps.len, sizeof(*totals));
	struct tally tally;

	tally_init(&tally, intake, &(struct tally_options){ .lead_event = event });
	vec_for_each(line, &tally.lines) {
		struct step *step = step_of(timeline, &tally, line);

		u128_add(&step->samples, line->cells[event].samples);
		if (!step->nr_top)
			u128_add(&totals[step - step_at(timeline, 0)], line->cells[event].count);
	}
	vec_for_each(line, &tally.lines) {
		struct step *step = step_of(timeline, &tally, line);
		struct u128 count = line->cells[event].count;
		struct u128 total = totals[step - step_at(timeline, 0)];

		if (step->nr_top == TOP_FUNCTIONS || u128_is_zero(count) || u128_is_zero(total))
			continue;
		text_append(&step->top, "%s%s %.0f%%", step->nr_top++ ? ", " : "",
			    dict_string(tally.config->dict, line->values[1]),
			    u128_percent(count, total));
	}
	tally_free(&tally);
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
	chronology_finish(&timeline->chronology);
	for (u32 i = 0; i < timeline->steps.len; i++) {
		struct step *step = step_at(timeline, i);
		const struct boot *boot = chronology_find(&timeline->chronology, step->key.boot);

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

struct page {
	const struct timeline *timeline;
	struct row_metrics *metrics;
	bool as_text;
	bool several_boards;
	int decimals; /* of times */
	struct sheet sheet;
};

/* A program may count on the columns; a person is better off without an empty one. */
static bool shows_vital(const struct page *page, const struct vital *vital)
{
	return !page->as_text || !isnan(vital_value(vital, &page->timeline->whole));
}

static void add_columns(struct page *page)
{
	struct sheet *sheet = &page->sheet;

	if (page->several_boards || !page->as_text)
		sheet_add_column(sheet, NULL, "board", false);
	sheet_add_column(sheet, NULL, "start", false);
	if (!page->as_text)
		sheet_add_column(sheet, NULL, "end", false);
	sheet_add_column(sheet, NULL, "seconds", true);
	sheet_add_column(sheet, NULL, "boot", true);
	for (const struct vital *vital = vitals; vital->name; vital++)
		if (shows_vital(page, vital))
			sheet_add_column(sheet, page->as_text ? vital->name : NULL,
					 page->as_text ? vital->unit : vital->name, true);
	vec_for_each(choice, &row_metrics_menu(page->metrics)->chosen)
		sheet_add_column(sheet, NULL, choice->title, true);
	if (page->as_text)
		sheet_add_column(sheet, NULL, "samples", true);
	sheet_add_column(sheet, NULL, "note", false);
	sheet_add_column(sheet, NULL, "top", false);
	if (!page->as_text)
		sheet_add_column(sheet, NULL, "samples", true);
}

static void add_time(struct page *page, const struct step *step, enum edge edge)
{
	char buffer[DATE_TEXT_BYTES];
	const char *time = coverage_edge(&step->summary.coverage, edge, page->decimals, buffer);

	if (time)
		sheet_add(&page->sheet, "%s", time);
	else
		sheet_add_blank(&page->sheet);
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
static void add_note(struct page *page, const struct step *step, const struct step *before)
{
	bool follows = before && before->key.board == step->key.board;
	double duration_ns = u128_to_double(step->summary.duration_ns);
	double missing_ns = (double)(step->uptimes.end_ns - step->uptimes.start_ns) - duration_ns +
			    (follows ? gap_before_ns(step, before) : 0);
	char *note = NULL;

	if (follows && before->key.boot != step->key.boot)
		text_append(&note, "reboot");
	if (step->boot.id && missing_ns >= (double)MIN(MIN_GAP_NS, page->timeline->step_ns))
		text_append(&note, "%sgap of %.*f s", note ? ", " : "",
			    page->timeline->step_ns < NS_PER_S, missing_ns / 1e9);
	if (duration_ns > 1.5 * (double)page->timeline->step_ns)
		text_append(&note, "%scoarser than a step", note ? ", " : "");
	sheet_add(&page->sheet, "%s", note ?: "");
	free(note);
}

static void add_step(struct page *page, const struct step *step, const struct step *before)
{
	const struct summary *summary = &step->summary;
	struct sheet *sheet = &page->sheet;

	if (page->several_boards || !page->as_text)
		sheet_add(sheet, "%s", step->board);
	add_time(page, step, EDGE_START);
	if (!page->as_text)
		add_time(page, step, EDGE_END);
	sheet_add(sheet, page->as_text ? "%.1f" : "%.3f",
		  u128_to_double(summary->duration_ns) / 1e9);
	sheet_add_count(sheet, step->boot.number, u128_from(step->boot.number));
	for (const struct vital *vital = vitals; vital->name; vital++) {
		if (!shows_vital(page, vital))
			continue;
		if (isnan(vital_value(vital, summary)))
			sheet_add_blank(sheet);
		else
			sheet_add(sheet, page->as_text ? "%.1f" : "%.4f",
				  vital_value(vital, summary));
	}
	vec_for_each(choice, &row_metrics_menu(page->metrics)->chosen)
		sheet_add_value(sheet, "", row_metrics_total(page->metrics, choice, summary), "");
	if (page->as_text)
		sheet_add_count(sheet, true, step->samples);
	add_note(page, step, before);
	sheet_add(sheet, "%s", step->top ?: "");
	if (!page->as_text)
		sheet_add_count(sheet, true, step->samples);
}

int timeline_print(struct timeline *timeline, const struct intake *intake,
		   const struct catalog *catalog, const name_vec *metric_lists, enum format format,
		   FILE *out, struct error *err)
{
	struct page page = { .timeline = timeline, .as_text = format == FORMAT_TEXT };
	u32 count = timeline->steps.len;

	page.metrics = row_metrics_for_totals(&timeline->whole, &intake->config, catalog,
					      metric_lists, err);
	if (!page.metrics)
		return err->code;
	if (count) {
		for (size_t event = 0; event < intake->summary.events.len; event++)
			add_samples(timeline, intake, event);
		sort_steps(timeline);
		page.decimals = choose_decimals(timeline);
		page.several_boards = step_at(timeline, 0)->key.board !=
				      step_at(timeline, count - 1)->key.board;
	}
	add_columns(&page);
	for (u32 i = 0; i < count; i++)
		add_step(&page, step_at(timeline, i), i ? step_at(timeline, i - 1) : NULL);
	header_print_with(&intake->summary, &page.sheet, format, intake->config.warnings, out);
	sheet_free(&page.sheet);
	row_metrics_free(page.metrics);
	return 0;
}
