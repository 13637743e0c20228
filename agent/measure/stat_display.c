// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "measure/stat_display.h"

struct printer {
	const struct display *display;
	const struct counts *counts;
	bool as_text;
	struct result_table results;
	int cpu;
};

static void add_columns(struct printer *printer)
{
	const struct display *display = printer->display;
	struct result_table *results = &printer->results;

	if (!printer->as_text || display->intervals)
		result_table_add_column(results, NULL, "time", true);
	if (!printer->as_text || display->per_cpu)
		result_table_add_column(results, NULL, "cpu", true);
	result_table_add_column(results, NULL, "name", false);
	result_table_add_column(results, NULL, "value", true);
	result_table_add_column(results, NULL, "unit", false);
	result_table_add_column(results, NULL, "running", true);
	if (printer->as_text)
		result_table_add_column(results, NULL, "", false);
	if (display->format == FORMAT_JSON) {
		result_table_add_column(results, NULL, "estimated", true);
		result_table_add_column(results, NULL, "over_threshold", true);
	}
}

static void begin_row(struct printer *printer, const char *name)
{
	if (!printer->as_text || printer->display->intervals)
		result_table_add(&printer->results, printer->as_text ? "%.3f" : "%.9f",
				 printer->counts->end_s);
	if (printer->display->per_cpu)
		result_table_add(&printer->results, "%d", printer->cpu);
	else if (!printer->as_text)
		result_table_add_blank(&printer->results);
	result_table_add(&printer->results, "%s", name);
}

static void end_row(struct printer *printer, const char *unit, const struct reading *reading)
{
	bool estimated = reading->estimated && !isnan(reading->value);
	struct result_table *results = &printer->results;

	result_table_add(results, "%s", unit);
	result_table_add(results, printer->as_text ? "%.1f%%" : "%.4f", reading->running_percent);
	if (printer->as_text)
		result_table_add(results, "%s%s%s", estimated ? "estimate" : "",
				 estimated && reading->alarming ? ", " : "",
				 reading->alarming ? "over its threshold" : "");
	if (printer->display->format == FORMAT_JSON) {
		result_table_add(results, "%s", estimated ? "true" : "false");
		result_table_add(results, "%s", reading->alarming ? "true" : "false");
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
static char *list_kinds(const struct printer *printer, const struct event *event)
{
	const struct counts *counts = printer->counts;
	bool everywhere = true;
	char *kinds = NULL;

	vec_for_each(cluster, &printer->display->machine->clusters) {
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
static char *event_title(const struct printer *printer, const struct event *event,
			 const char *kinds)
{
	bool ambiguous = false;

	vec_for_each(other, printer->counts->events) {
		bool same = !strcmp(other->meaning, event->meaning);

		if (same && other < event)
			return NULL;
		ambiguous |= !same && !strcmp(other->name, event->name);
	}
	if (ambiguous)
		return mem_printf("%s/%s/", *event->core ? event->core : event->pmu, event->name);
	if (kinds && !printer->display->per_cpu && !strchr(event->name, '/'))
		return mem_printf("%s/%s/", kinds, event->name);
	return mem_strdup(event->name);
}

static void add_event(struct printer *printer, const struct event *event, const char *title,
		      bool on_some_kinds)
{
	const struct counts *counts = printer->counts;
	struct reading reading = reading_of_event(counts, event->meaning, printer->cpu);

	/* With counters for all, the rest of a thread's time was spent on other kinds of core. */
	if (on_some_kinds && counts->scope->tids.len &&
	    events_fit(printer->display->machine, counts->events, &(event_vec){}))
		reading.estimated = false;
	if (!reading.present && printer->display->per_cpu)
		return;
	begin_row(printer, title);
	if (event->scale != 1 || isnan(reading.value))
		result_table_add_value(&printer->results, "", reading.value * event->scale, "");
	else if (reading.estimated)
		result_table_add(&printer->results, "%.0f", reading.value);
	else
		result_table_add_count(&printer->results, true, reading.count);
	end_row(printer, event->unit, &reading);
}

static void add_rows(struct printer *printer)
{
	vec_for_each(event, printer->counts->events) {
		char *kinds = list_kinds(printer, event),
		     *title = event_title(printer, event, kinds);

		if (title)
			add_event(printer, event, title, kinds);
		free(title);
		free(kinds);
	}
	vec_for_each(planned, &printer->display->metrics->list) {
		struct reading reading = reading_of_metric(printer->counts, planned, printer->cpu);

		if (!reading.present && printer->display->per_cpu)
			continue;
		begin_row(printer, planned->title);
		result_table_add_value(&printer->results, "", reading.value, "");
		end_row(printer, planned->metric->unit, &reading);
	}
}

static void fill_page(struct printer *printer)
{
	struct cpuset cpus = {};

	add_columns(printer);
	if (!printer->display->per_cpu) {
		printer->cpu = READING_ALL_CPUS;
		add_rows(printer);
		return;
	}
	vec_for_each(total, printer->counts->totals)
		if (total->cpu >= 0 && total->enabled_ns)
			cpuset_add(&cpus, total->cpu);
	for_each_cpu(cpu, &cpus) {
		printer->cpu = cpu;
		add_rows(printer);
	}
}

void display_counts(struct display *display, const struct counts *counts, const char *source)
{
	struct printer printer = { display, counts, display->format == FORMAT_TEXT, {}, 0 };
	FILE *out = display->out;

	fill_page(&printer);
	if (printer.as_text) {
		if (!display->begun)
			fprintf(out, "# Source    %s\n", source);
		if (!display->intervals)
			fprintf(out, "# Duration  %.3f s\n", counts->duration_s);
		fputc('\n', out);
		result_table_print_text(&printer.results, "", out);
	} else if (display->format == FORMAT_CSV) {
		result_table_print_csv(&printer.results, !display->begun, out);
	} else {
		if (!display->begun)
			fprintf(out, "{\n\"source\": \"%s\",\n\"rows\": [", source);
		result_table_print_json_rows(&printer.results, &display->rows_printed, out);
	}
	display->begun = true;
	result_table_free(&printer.results);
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
