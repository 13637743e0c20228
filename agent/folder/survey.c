// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "base/units.h"
#include "format/reader.h"
#include "folder/retention.h"
#include "folder/survey.h"

bool folder_is_locked(const char *path)
{
	return directory_is_locked(path);
}

/* The order of boots does not depend on the clock. A recording of 'record' has only its dates. */
static bool is_before(const struct folder_time *a, const struct folder_time *b)
{
	if (a->date_ns && b->date_ns && !(a->boot_number && b->boot_number))
		return a->date_ns < b->date_ns;
	return (COMPARE(a->boot_number, b->boot_number) ?:
			COMPARE(a->boottime_ns, b->boottime_ns)) < 0;
}

static void add_times(struct folder_survey *survey, const struct reader *reader,
		      const struct dict *dict, const struct window *window, bool is_first)
{
	const char *number =
		dict_string(dict, dict_find_property(dict, window->origin, "boot_number"));
	struct folder_time start = { .boottime_ns = window->start_ns };
	struct folder_time end = { .boottime_ns = window->end_ns };

	if (parse_u64(number, &start.boot_number))
		end.boot_number = start.boot_number;
	if (reader_date(reader, window, &start.date_ns, &end.date_ns) &&
	    !clock_was_set(start.date_ns, window->start_ns))
		start.date_ns = end.date_ns = 0;
	if (is_first || is_before(&start, &survey->first))
		survey->first = start;
	if (is_first || is_before(&survey->last, &end))
		survey->last = end;
}

static bool is_unmerged(const char *path)
{
	struct file_name name;

	return file_name_parse(&name, text_basename(path)) && name.kind == FILE_KIND_MINUTES;
}

static int add_windows(struct folder_survey *survey, struct reader *reader,
		       struct incidents *incidents, u64 *unmerged_ns, struct error *err)
{
	const struct dict *dict = incidents->dict;
	struct window window;
	struct id_table boots;
	int ret;

	id_table_init(&boots, sizeof(u32), sizeof(u32));
	window_init(&window);
	while ((ret = reader_next(reader, &window, err)) > 0) {
		u32 boot = dict_find_property(dict, window.origin, "boot");

		if (boot >= ID_FIRST_FREE) {
			add_times(survey, reader, dict, &window, !boots.len);
			id_table_add(&boots, &boot);
		}
		survey->nr_windows++;
		survey->held_ns += window.end_ns - window.start_ns;
		if (is_unmerged(reader_path(reader)))
			*unmerged_ns += window.end_ns - window.start_ns;
		survey->recorded_samples += window_samples(&window, dict);
		vec_for_each(total, &window.totals)
			survey->lost_samples += total->lost;
		vec_for_each(counter, &window.counters)
			if (!strcmp(dict_string(dict, counter->name), HELD_BACK_COUNTER))
				survey->marks_held_back += counter->growth;
		incidents_see_window(incidents, &window);
	}
	survey->nr_boots = boots.len;
	window_free(&window);
	id_table_free(&boots);
	return ret;
}

static int read_windows(const char *path, struct folder_survey *survey, struct incidents *incidents,
			u64 *unmerged_ns, struct error *err)
{
	static const struct reader_options options = { .only_totals = true, .may_be_empty = true };
	const name_vec paths = { .at = &path, .len = 1 };
	struct reader *reader = reader_open(&paths, &options, incidents->dict, NULL, err);
	int ret;

	if (!reader)
		return err->code;
	ret = add_windows(survey, reader, incidents, unmerged_ns, err) ?:
		      incidents_find(incidents, reader, err);
	reader_close(reader);
	return ret;
}

int folder_survey_with(const char *path, struct folder_survey *survey, struct incidents *incidents,
		       struct error *err)
{
	u64 unmerged_bytes = 0, unmerged_ns = 0;
	struct directory dir;
	int ret;

	directory_init(&dir, path);
	ret = directory_inspect(&dir, err);
	*survey = (struct folder_survey){ .used_bytes = dir.used_bytes, .nr_files = dir.files.len };
	vec_for_each(file, &dir.files) {
		survey->nr_marks += file_kind_is_mark(file->name.kind);
		if (file->name.kind == FILE_KIND_MINUTES)
			unmerged_bytes += file->size;
	}
	directory_free(&dir);

	ret = ret ?: read_windows(path, survey, incidents, &unmerged_ns, err);
	if (unmerged_ns)
		survey->bytes_per_day = (double)unmerged_bytes * NS_PER_DAY / (double)unmerged_ns;
	return ret;
}

int folder_survey(const char *path, struct folder_survey *survey, struct error *err)
{
	struct incidents incidents;
	struct dict dict;
	int ret;

	dict_init(&dict);
	incidents_init(&incidents, &dict);
	ret = folder_survey_with(path, survey, &incidents, err);
	incidents_free(&incidents);
	dict_free(&dict);
	return ret;
}
