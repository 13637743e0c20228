// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <string.h>

#include "base/strtab.h"
#include "base/text.h"
#include "base/units.h"
#include "event/generic.h"
#include "view/catalog_check.h"
#include "metric/references.h"
#include "measure/metric_scope.h"

struct checker {
	struct catalog_check *check;
	struct catalog *catalog;
	struct strtab events; /* that the files define, in lower case */
	json_t *cores; /* each core.json, under its path */
};

PRINTF_LIKE(3, 4)
static void add_line(string_vec *lines, const json_t *entry, const char *format, ...)
{
	char *place = entry_place(entry), *what;
	va_list args;

	va_start(args, format);
	what = mem_vprintf(format, args);
	va_end(args);
	vec_push(lines, mem_printf("%s: %s", place, what));
	free(place);
	free(what);
}

static void read_file(struct checker *checker, const char *file)
{
	json_t *json = entries_salvage(file, &checker->check->faults);

	checker->check->nr_files++;
	if (json_is_object(json)) {
		json_object_set_nocheck(checker->cores, file, json);
	} else {
		catalog_add_standards(checker->catalog, json);
		json_array_extend(checker->check->entries, json);
	}
	json_decref(json);
}

static bool is_core(const struct checker *checker, const char *name)
{
	const struct core *core = catalog_core(checker->catalog, name);
	bool found = core && core->facts;
	const char *file;
	json_t *facts;

	json_object_foreach(checker->cores, file, facts) {
		char *folder = catalog_folder_of(file);

		found |= !strcasecmp(folder, name);
		free(folder);
	}
	return found;
}

static void check_cores(const struct checker *checker)
{
	static const char *const links[] = { "Extends", "Architecture" };
	const char *file;
	json_t *facts;

	json_object_foreach(checker->cores, file, facts)
		array_for_each(link, links)
			if (entry_text(facts, *link) && !is_core(checker, entry_text(facts, *link)))
				vec_push(&checker->check->faults,
					 mem_printf("%s: %s: there is no core '%s'", file, *link,
						    entry_text(facts, *link)));
}

/* "task-clock" parses, as the difference of two events that no core has. */
static void check_dashes(string_vec *faults, const json_t *entry, const char *field)
{
	const char *text = entry_text(entry, field) ?: "";
	struct generic_event generic;

	for (size_t at = 0, len; text[at]; at += len ?: 1) {
		char *word;

		for (len = 0; isalnum((u8)text[at + len]) ||
			      (text[at + len] && strchr("_.-\\", text[at + len]));)
			len++;
		if (!memchr(text + at, '-', len))
			continue;
		word = mem_strndup(text + at, len);
		if (generic_find(word, &generic))
			add_line(
				faults, entry,
				"%s: column %zu: %s is a subtraction; in JSON, write each dash as \\\\-",
				field, at + 1, word);
		free(word);
	}
}

static void check_metric(struct catalog_check *check, const json_t *entry)
{
	static const char *const fields[] = { "MetricExpr", "MetricThreshold", "ScaleUnit" };
	struct error err;

	check->nr_metrics++;
	array_for_each(field, fields) {
		if (metric_check_field(entry, *field, &err))
			vec_push(&check->faults, mem_strdup(err.cause));
		else
			check_dashes(&check->faults, entry, *field);
	}
}

static void check_event(struct checker *checker, const json_t *entry)
{
	char *lower = text_lower(mem_strdup(entry_name(entry)));
	string_vec *faults = &checker->check->faults;
	const char *unit;
	double scale;

	checker->check->nr_events++;
	strtab_add(&checker->events, lower);
	free(lower);
	if (!entry_has_code(entry))
		add_line(faults, entry, "EventCode: missing");
	if (!parse_scale(entry_text(entry, "ScaleUnit") ?: "1", &scale, &unit))
		add_line(faults, entry, "ScaleUnit: column 1: expected a number and a unit");
}

/* An entry is sound if it is so on any core. */
static bool complete(const struct catalog *catalog, json_t *entry)
{
	bool found = catalog_complete(catalog, NULL, entry);

	vec_for_each(core, &catalog->cores)
		found = found || catalog_complete(catalog, *core, entry);
	return found;
}

static bool is_event(void *context, const char *name)
{
	const struct checker *checker = context;
	char *lower = text_lower(mem_strdup(name));
	bool is_given = strtab_find(&checker->events, lower) != ID_TABLE_ABSENT;
	struct generic_event generic;

	free(lower);
	return is_given || generic_find(name, &generic) || metric_scope_is_time(name) ||
	       catalog_core_of(checker->catalog, name);
}

void check_paths(struct catalog_check *check, struct catalog *catalog, const name_vec *paths)
{
	struct checker checker = { check, catalog, .cores = mem_check(json_object()) };
	json_t *entry;
	size_t i;

	check->entries = mem_check(json_array());
	strtab_init(&checker.events);
	vec_for_each(path, paths) {
		string_vec files = {};

		catalog_find_files(*path, &files);
		if (!files.len)
			vec_push(&check->faults, mem_printf("%s: it holds no .json files", *path));
		vec_for_each(file, &files)
			read_file(&checker, *file);
		string_vec_free(&files);
	}
	check_cores(&checker);
	json_array_foreach(check->entries, i, entry) {
		if (!complete(catalog, entry))
			add_line(&check->faults, entry,
				 "ArchStdEvent: unknown; also name the file that defines it");
		else if (entry_text(entry, "MetricName"))
			check_metric(check, entry);
		else
			check_event(&checker, entry);
	}
	references_check(check->entries, is_event, &checker, &check->faults);
	strtab_free(&checker.events);
	json_decref(checker.cores);
}

void check_on_machine(const struct catalog_check *check, const struct machine *machine,
		      string_vec *notes)
{
	struct metric_scope scope = { .machine = machine, .mode = "" };
	const char *title = machine->clusters.at->title;
	const json_t *entry;
	size_t i;

	metric_scope_init(&scope);
	json_array_foreach(check->entries, i, entry) {
		const struct metric *metric;
		struct error err;

		if (!entry_text(entry, "MetricName") || entry_is_system(entry))
			continue;
		metric = metric_bind(scope.metrics, entry_name(entry), &err);
		if (!metric)
			add_line(notes, entry, "not available on the %s: %s", title, err.cause);
		else if (!entry_text(metric->entry, "File"))
			add_line(notes, entry,
				 "not available on the %s, which keeps the built-in metric", title);
	}
	metric_scope_free(&scope);
}

void check_free(struct catalog_check *check)
{
	string_vec_free(&check->faults);
	json_decref(check->entries);
}
