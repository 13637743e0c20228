// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "measure/stat_display.h"

struct page {
	const struct display *display;
	const struct counts *counts;
	bool as_text;
	struct sheet sheet;
	int cpu;
};

static void add_columns(struct page *page)
{
	const struct display *display = page->display;
	struct sheet *sheet = &page->sheet;

	if (!page->as_text || display->intervals)
		sheet_add_column(sheet, NULL, "time", true);
	if (!page->as_text || display->per_cpu)
		sheet_add_column(sheet, NULL, "cpu", true);
	sheet_add_column(sheet, NULL, "name", false);
	sheet_add_column(sheet, NULL, "value", true);
	sheet_add_column(sheet, NULL, "unit", false);
	sheet_add_column(sheet, NULL, "running", true);
	if (page->as_text)
		sheet_add_column(sheet, NULL, "", false);
	if (display->format == FORMAT_JSON) {
		sheet_add_column(sheet, NULL, "estimated", true);
		sheet_add_column(sheet, NULL, "over_threshold", true);
	}
}

static void begin_row(struct page *page, const char *name)
{
	if (!page->as_text || page->display->intervals)
		sheet_add(&page->sheet, page->as_text ? "%.3f" : "%.9f", page->counts->end_s);
	if (page->display->per_cpu)
		sheet_add(&page->sheet, "%d", page->cpu);
	else if (!page->as_text)
		sheet_add_blank(&page->sheet);
	sheet_add(&page->sheet, "%s", name);
}

static void end_row(struct page *page, const char *unit, const struct reading *reading)
{
	bool estimated = reading->estimated && !isnan(reading->value);
	struct sheet *sheet = &page->sheet;

	sheet_add(sheet, "%s", unit);
	sheet_add(sheet, page->as_text ? "%.1f%%" : "%.4f", reading->running_percent);
	if (page->as_text)
		sheet_add(sheet, "%s%s%s", estimated ? "estimate" : "",
			  estimated && reading->alarming ? ", " : "",
			  reading->alarming ? "over its threshold" : "");
	if (page->display->format == FORMAT_JSON) {
		sheet_add(sheet, "%s", estimated ? "true" : "false");
		sheet_add(sheet, "%s", reading->alarming ? "true" : "false");
	}
}

static bool counts_on(const event_vec *events, const char *meaning, const struct cluster *cluster)
{
	vec_for_each(event, events)
		if (event->pmu == cluster->pmu && !strcmp(event->meaning, meaning))
			return true;
	return false;
}

/* The kinds of core that count the event, to free(); or NULL if all that are measured do. */
static char *list_kinds(const struct page *page, const struct event *event)
{
	const struct counts *counts = page->counts;
	bool everywhere = true;
	char *kinds = NULL;

	vec_for_each(cluster, &page->display->machine->clusters) {
		if (counts_on(counts->events, event->meaning, cluster))
			text_append(&kinds, "%s%s", kinds ? "+" : "",
				    cluster->core ? cluster->core->name : cluster->pmu);
		else if (cpuset_overlap(&cluster->cpus, &counts->scope->cpus))
			everywhere = false;
	}
	if (!everywhere)
		return kinds;
	free(kinds);
	return NULL;
}

/* NULL if an earlier event stands for this one. A raw code has a row for each kind of core. */
static char *event_title(const struct page *page, const struct event *event, const char *kinds)
{
	bool ambiguous = false;

	vec_for_each(other, page->counts->events) {
		bool same = !strcmp(other->meaning, event->meaning);

		if (same && other < event)
			return NULL;
		ambiguous |= !same && !strcmp(other->name, event->name);
	}
	if (ambiguous)
		return mem_printf("%s/%s/", *event->core ? event->core : event->pmu, event->name);
	if (kinds && !page->display->per_cpu && !strchr(event->name, '/'))
		return mem_printf("%s/%s/", kinds, event->name);
	return mem_strdup(event->name);
}

static void add_event(struct page *page, const struct event *event, const char *title,
		      bool on_some_kinds)
{
	const struct counts *counts = page->counts;
	struct reading reading = reading_of_event(counts, event->meaning, page->cpu);

	/* With counters for all, the rest of a thread's time was spent on other kinds of core. */
	if (on_some_kinds && counts->scope->tids.len &&
	    events_fit(page->display->machine, counts->events, &(event_vec){}))
		reading.estimated = false;
	if (!reading.present && page->display->per_cpu)
		return;
	begin_row(page, title);
	if (event->scale != 1 || isnan(reading.value))
		sheet_add_value(&page->sheet, "", reading.value * event->scale, "");
	else if (reading.estimated)
		sheet_add(&page->sheet, "%.0f", reading.value);
	else
		sheet_add_count(&page->sheet, true, reading.count);
	end_row(page, event->unit, &reading);
}

static void add_rows(struct page *page)
{
	vec_for_each(event, page->counts->events) {
		char *kinds = list_kinds(page, event), *title = event_title(page, event, kinds);

		if (title)
			add_event(page, event, title, kinds);
		free(title);
		free(kinds);
	}
	vec_for_each(gauge, &page->display->gauges->list) {
		struct reading reading = reading_of_gauge(page->counts, gauge, page->cpu);

		if (!reading.present && page->display->per_cpu)
			continue;
		begin_row(page, gauge->title);
		sheet_add_value(&page->sheet, "", reading.value, "");
		end_row(page, gauge->metric->unit, &reading);
	}
}

static void fill_page(struct page *page)
{
	struct cpuset cpus = {};

	add_columns(page);
	if (!page->display->per_cpu) {
		page->cpu = READING_ALL_CPUS;
		add_rows(page);
		return;
	}
	vec_for_each(total, page->counts->totals)
		if (total->cpu >= 0 && total->enabled_ns)
			cpuset_add(&cpus, total->cpu);
	for_each_cpu(cpu, &cpus) {
		page->cpu = cpu;
		add_rows(page);
	}
}

void display_counts(struct display *display, const struct counts *counts, const char *source)
{
	struct page page = { display, counts, display->format == FORMAT_TEXT, {}, 0 };
	FILE *out = display->out;

	fill_page(&page);
	if (page.as_text) {
		if (!display->begun)
			fprintf(out, "# Source    %s\n", source);
		if (!display->intervals)
			fprintf(out, "# Duration  %.3f s\n", counts->duration_s);
		fputc('\n', out);
		sheet_print_text(&page.sheet, "", out);
	} else if (display->format == FORMAT_CSV) {
		sheet_print_csv(&page.sheet, !display->begun, out);
	} else {
		if (!display->begun)
			fprintf(out, "{\n\"source\": \"%s\",\n\"rows\": [", source);
		sheet_print_json_rows(&page.sheet, &display->rows_printed, out);
	}
	display->begun = true;
	sheet_free(&page.sheet);
}

void display_end(struct display *display, const struct warnings *notes)
{
	if (display->format != FORMAT_JSON || !display->begun)
		return;
	fputs("\n],\n\"notes\": [", display->out);
	for (size_t i = 0; i < notes->texts.len; i++) {
		fputs(i ? ", " : "", display->out);
		print_json_string(notes->texts.at[i], display->out);
	}
	fputs("]\n}\n", display->out);
}
