// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "base/units.h"
#include "board/statistics.h"
#include "collect/textfile.h"
#include "collect/window_metrics.h"

enum family {
	EVENTS,
	SAMPLES,
	LOST,
	THROTTLED,
	COUNTERS,
	METRICS,
	FAMILIES
};

static const struct {
	const char *name;
	const char *help;
} families[FAMILIES] = {
	[EVENTS] = { "events_total", "Events, extrapolated where they shared a counter." },
	[SAMPLES] = { "samples_total", "Samples that were recorded." },
	[LOST] = { "lost_samples_total", "Samples that were lost because a buffer was full." },
	[THROTTLED] = { "throttles_total", "Times that sampling was throttled." },
	[COUNTERS] = { "user_units_total", "The growth of a file given with --counter." },
	[METRICS] = { "metric", "A metric's value over the last window." },
};

void textfile_free(struct textfile *textfile)
{
	vec_for_each(sample, &textfile->samples)
		free(sample->label);
	vec_free(&textfile->samples);
	free(textfile->identity);
}

static char *make_label(const char *name, const char *value)
{
	char *printable = text_printable(value), *label = mem_printf("%s=\"", name);

	for (const char *at = printable; *at; at++)
		text_append(&label, "%s%c", strchr("\\\"", *at) ? "\\" : "", *at);
	text_append(&label, "\"");
	free(printable);
	return label;
}

static double *value_of(struct textfile *textfile, enum family family, const char *name)
{
	char *label = make_label(family < COUNTERS ? "event" : "name", name);

	vec_for_each(sample, &textfile->samples) {
		if (sample->family == families[family].name && !strcmp(sample->label, label)) {
			free(label);
			return &sample->value;
		}
	}
	vec_push(&textfile->samples, (struct textfile_sample){ families[family].name, label, 0 });
	return &vec_last(&textfile->samples)->value;
}

static void add_counts(struct textfile *textfile, const struct dict *dict,
		       const struct window *window)
{
	vec_for_each(event, &window->events) {
		const char *meaning = dict_string(dict, event->meaning);
		const struct window_event *first = window->events.at;
		double count = window_event_count(dict, window, meaning, NULL);

		while (first->meaning != event->meaning)
			first++;
		if (first == event && !isnan(count) &&
		    !window_event_is_wait(window, dict, event - window->events.at))
			*value_of(textfile, EVENTS, meaning) += count;
	}
	vec_for_each(total, &window->totals) {
		const char *meaning = dict_string(dict, window->events.at[total->event].meaning);

		*value_of(textfile, LOST, meaning) += (double)total->lost;
		if (window_event_is_wait(window, dict, total->event))
			continue;
		*value_of(textfile, SAMPLES, meaning) += (double)total->recorded;
		*value_of(textfile, THROTTLED, meaning) += (double)total->throttled;
	}
}

static void set_identity(struct textfile *textfile, const struct dict *dict, u32 origin)
{
	static const char *const keys[] = { "board", "firmware", "kernel", "source" };

	free(textfile->identity);
	textfile->identity = NULL;
	array_for_each(key, keys) {
		u32 value = !strcmp(*key, "firmware") ?
				    dict_find_property(dict, origin, "label:firmware") :
				    ID_NONE;
		char *label = make_label(
			*key, dict_string(dict, value ?: dict_find_property(dict, origin, *key)));

		text_append(&textfile->identity, "%s%s", key == keys ? "" : ",", label);
		free(label);
	}
}

void textfile_add(struct textfile *textfile, const struct dict *dict, const struct window *window,
		  const struct metric_plan *metrics)
{
	add_counts(textfile, dict, window);
	vec_for_each(counter, &window->counters) {
		const char *name = dict_string(dict, counter->name);

		if (!text_starts_with(name, "board:") && !text_starts_with(name, "collector:"))
			*value_of(textfile, COUNTERS, name) += (double)counter->growth;
	}
	vec_for_each(sample, &textfile->samples)
		if (sample->family == families[METRICS].name)
			sample->value = NAN;
	for (size_t i = 0; metrics && i < metrics->list.len; i++)
		*value_of(textfile, METRICS, metrics->list.at[i].title) =
			window_metric_value(dict, window, &metrics->list.at[i]);
	set_identity(textfile, dict, window->origin);
	textfile->current = false;
}

static void print_heading(const char *name, const char *help, FILE *out)
{
	fprintf(out, "# HELP fieldprof_%s %s\n# TYPE fieldprof_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

static void print_one(const char *name, const char *help, double value, FILE *out)
{
	print_heading(name, help, out);
	fprintf(out, "fieldprof_%s %.15g\n", name, value);
}

static void print_health(const struct textfile_health *health, FILE *out)
{
	const struct folder_health *folder = health->folder;

	print_one("sampling", "Whether samples are being taken.", health->sampling, out);
	print_one("storing", "Whether the folder can be written.", !folder->trouble.code, out);
	print_one("folder_bytes", "The size of the collector's folder.", (double)folder->used_bytes,
		  out);
	print_one("quota_bytes", "The quota of the collector's folder.",
		  (double)folder->quota_bytes, out);
	print_one("written_bytes_total", "Bytes written to the collector's folder.",
		  (double)folder->written_bytes, out);
	print_one("dropped_samples_total", "Samples of windows that could not be written.",
		  (double)folder->dropped_samples, out);
	print_one("cpu_seconds_total", "The collector's own CPU time.",
		  (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9, out);
	print_one("resident_bytes", "The collector's own memory.",
		  (double)level_of_rss_kib("").sum * 1024, out);
}

static void print_windows(const struct textfile *textfile, FILE *out)
{
	array_for_each(family, families) {
		print_heading(family->name, family->help, out);
		vec_for_each(sample, &textfile->samples)
			if (sample->family == family->name && !isnan(sample->value))
				fprintf(out, "fieldprof_%s{%s} %.15g\n", family->name,
					sample->label, sample->value);
	}
	if (!textfile->identity)
		return;
	print_heading("info", "Where the samples come from.", out);
	fprintf(out, "fieldprof_info{%s} 1\n", textfile->identity);
}

static int replace_file(const struct textfile *textfile, const char *path,
			const struct textfile_health *health, struct error *err)
{
	char *temporary = mem_printf("%s.new", path);
	FILE *out;
	bool failed;

	/* The folder may be another user's, who could have put a link there. */
	unlink(temporary);
	out = fopen(temporary, "wxe");
	failed = !out;
	if (out) {
		print_windows(textfile, out);
		print_health(health, out);
		failed = fchmod(fileno(out), 0644) || ferror(out);
		failed |= fclose(out) != 0;
	}
	failed = failed || rename(temporary, path);
	if (failed) {
		error_describe_errno(err, "cannot write %s", path);
		unlink(temporary);
	}
	free(temporary);
	return failed ? err->code : 0;
}

int textfile_update(struct textfile *textfile, const char *path,
		    const struct textfile_health *health, struct error *err)
{
	if (textfile->current && textfile->sampling == health->sampling)
		return 0;
	textfile->current = true;
	textfile->sampling = health->sampling;
	return replace_file(textfile, path, health, err);
}
