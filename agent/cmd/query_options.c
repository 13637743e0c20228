// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/progress.h"
#include "cmd/query_options.h"
#include "query/where_check.h"
#include "format/reader.h"

int readers_take_option(void *context, int option, const char *argument, struct error *err)
{
	struct readers *readers = context;

	switch (option) {
	case 'i':
		vec_push(&readers->paths, argument);
		return 0;
	case 'k':
		if (readers->kernel)
			return error_set(err, -EINVAL, "-k is given twice");
		readers->kernel = argument;
		return 0;
	case OPTION_CATALOG:
		vec_push(&readers->catalog_paths, argument);
		return 0;
	case OPTION_WHERE:
		return selection_add(&readers->selection, argument, err);
	case OPTION_SINCE:
		return moment_parse(&readers->selection.since, argument, err);
	case OPTION_UNTIL:
		return moment_parse(&readers->selection.until, argument, err);
	case OPTION_SYSROOT:
		return add_sysroot(&readers->sysroots, argument, err);
	default: /* --stdio, out of perf's habit */
		return 0;
	}
}

int readers_take_operands(struct readers *readers, int argc, char **argv, struct error *err)
{
	while (optind < argc)
		vec_push(&readers->paths, argv[optind++]);
	if (!readers->paths.len)
		vec_push(&readers->paths, DEFAULT_RECORDING);
	return selection_check(&readers->selection, err);
}

int readers_check_output(const struct readers *readers, const char *path, struct error *err)
{
	struct stat in, out;

	if (!path || stat(path, &out) || !S_ISREG(out.st_mode))
		return 0;
	vec_for_each(input, &readers->paths) {
		if (strcmp(*input, "-") != 0 ? stat(*input, &in) : fstat(STDIN_FILENO, &in))
			continue;
		if (in.st_dev == out.st_dev && in.st_ino == out.st_ino) {
			error_describe(err, -EINVAL, "-o %s is the recording itself", path);
			return error_advise(err, "Give the output another name.");
		}
	}
	return 0;
}

void readers_free(struct readers *readers)
{
	vec_free(&readers->paths);
	vec_free(&readers->sysroots);
	vec_free(&readers->catalog_paths);
	catalog_free(&readers->catalog);
	selection_free(&readers->selection);
	warnings_free(&readers->warnings);
}

int readers_begin(struct readers *readers, struct error *err)
{
	dict_init(&readers->dict);
	readers->namer = namer_new(&readers->dict, &readers->sysroots, &readers->warnings);
	if (readers->across_builds)
		namer_match_builds(readers->namer);
	if (load_catalog(&readers->catalog, &readers->catalog_paths, &readers->warnings, err))
		return err->code;
	return readers->kernel ? namer_set_kernel(readers->namer, readers->kernel, err) : 0;
}

int readers_end(struct readers *readers, int ret, const struct error *err)
{
	namer_finish(readers->namer);
	say_warnings(&readers->warnings);
	namer_free(readers->namer);
	dict_free(&readers->dict);
	return ret ? fail(err) : EXIT_SUCCESS;
}

static void show_progress(void *context, const char *job, double done)
{
	progress_show(&((struct readers *)context)->progress, job, done);
}

/* One reading of the recordings, in as many passes as it takes. */
struct passes {
	struct readers *readers;
	struct reader *reader;
	const struct reading_order *order;
	window_taker *take;
	bool took_any;
};

/* Stops at the first window for which @take returns other than 0, and returns that. */
static int read_all(struct reader *reader, window_taker *take, void *context, struct error *err)
{
	struct dates dates = {};
	struct window window;
	int ret;

	window_init(&window);
	reader_rewind(reader);
	while ((ret = reader_next(reader, &window, err)) > 0) {
		dates.known = reader_date(reader, &window, &dates.start_ns, &dates.end_ns) &&
			      clock_was_set(dates.start_ns, window.start_ns);
		ret = take(context, &window, &dates, err);
		if (ret)
			break;
	}
	window_free(&window);
	return ret;
}

static int add_to_chronology(void *context, const struct window *window, const struct dates *dates,
			     struct error *err)
{
	struct passes *passes = context;

	chronology_add(&passes->order->selection->chronology, &passes->readers->dict, window,
		       dates);
	return 0;
}

static int add_to_census(void *census, const struct window *window, const struct dates *dates,
			 struct error *err)
{
	return census_add(census, window, dates);
}

/* Returns 1 if all of the selection has matched, 0 if not, or an error. */
static int take_census(struct passes *passes, struct census *census, bool only_marked,
		       struct error *err)
{
	return reader_set_only_marked(passes->reader, only_marked, err) ?:
		       read_all(passes->reader, add_to_census, census, err);
}

/* Warns of what matches nothing. Returns 1 if that may have changed the selection, 0 or an error. */
static int check_selection(struct passes *passes, struct error *err)
{
	struct selection *selection = passes->order->selection;
	struct readers *readers = passes->readers;
	struct census *census = census_new(selection, &readers->dict, readers->namer);
	bool marks = selection_names_marks(selection), again;
	int ret = take_census(passes, census, marks, err);

	/* A label that is called "mark" is on windows that are not marked. */
	if (marks && (!ret || ret == -ENODATA))
		ret = take_census(passes, census, false, err);
	again = !ret && (census_switch_keys(census) || marks);
	if (again) {
		census_free(census);
		census = census_new(selection, &readers->dict, readers->namer);
		ret = take_census(passes, census, selection_names_marks(selection), err);
	}
	if (!ret)
		census_warn(census, &readers->warnings);
	census_free(census);
	return ret < 0 ? ret : again;
}

static int take_selected(void *context, const struct window *window, const struct dates *dates,
			 struct error *err)
{
	struct passes *passes = context;
	struct readers *readers = passes->readers;
	struct place place = { &readers->dict, readers->namer, window, NULL, ID_NONE };

	if (!selection_takes_window(passes->order->selection, &place, dates, &readers->warnings))
		return 0;
	passes->took_any = true;
	namer_note_window(readers->namer, window);
	return passes->take(passes->order->context, window, dates, err);
}

static int read_selected(struct passes *passes, struct error *err)
{
	int ret;

	namer_begin_side(passes->readers->namer);
	passes->take = passes->order->preview;
	ret = passes->take ? read_all(passes->reader, take_selected, passes, err) : 0;
	passes->take = passes->order->take;
	return ret ?: read_all(passes->reader, take_selected, passes, err);
}

static int run_passes(struct passes *passes, struct error *err)
{
	struct selection *selection = passes->order->selection;
	int ret;

	if (selection_needs_chronology(selection)) {
		if (read_all(passes->reader, add_to_chronology, passes, err))
			return err->code;
		chronology_finish(&selection->chronology);
	}
	if (census_is_needed(selection))
		return check_selection(passes, err) < 0 ? err->code : read_selected(passes, err);

	/* Such a selection has matched if it takes any window, which saves a pass. */
	ret = read_selected(passes, err);
	if (ret || passes->took_any)
		return ret;
	ret = check_selection(passes, err);
	return ret > 0 ? read_selected(passes, err) : ret;
}

int readers_read(struct readers *readers, const struct reading_order *order, struct error *err)
{
	struct reader_options options = { .only_ends = order->only_ends,
					  .show_progress = show_progress,
					  .context = readers };
	struct reader *reader =
		reader_open_with(order->paths, &options, &readers->dict, &readers->warnings, err);
	struct passes passes = { .readers = readers, .reader = reader, .order = order };
	int ret = reader ? run_passes(&passes, err) : err->code;

	if (reader)
		reader_close(reader);
	progress_clear(&readers->progress);
	say_warnings(&readers->warnings);
	return ret;
}

static int preview_for_intake(void *context, const struct window *window, const struct dates *dates,
			      struct error *err)
{
	const struct intake_config *config = &((struct intake *)context)->config;

	config->preview_window(config->tag_context, config->dict, window, dates);
	return 0;
}

static int add_to_intake(void *context, const struct window *window, const struct dates *dates,
			 struct error *err)
{
	intake_add(context, window, dates);
	return 0;
}

void readers_init_intake(struct readers *readers, struct intake *intake,
			 struct intake_config config, const struct selection *selection)
{
	config.dict = &readers->dict;
	config.namer = readers->namer;
	config.selection = selection;
	config.warnings = &readers->warnings;
	intake_init(intake, &config);
}

int readers_fill(struct readers *readers, struct intake *intake, const name_vec *paths,
		 struct selection *selection, struct error *err)
{
	struct reading_order order = { paths,	      selection, NULL,
				       add_to_intake, intake,	 !intake->config.callers };

	if (intake->config.preview_window)
		order.preview = preview_for_intake;
	return readers_read(readers, &order, err) ?: intake_finish(intake, err);
}

int readers_run(struct readers *readers, struct intake_config config, intake_viewer *view,
		void *context)
{
	struct intake intake;
	struct error err;
	int ret = readers_begin(readers, &err);

	readers_init_intake(readers, &intake, config, &readers->selection);
	ret = ret ?: readers_fill(readers, &intake, &readers->paths, &readers->selection, &err);
	table_seal(&readers->dict.tables[DICT_FRAME]);
	table_seal(&readers->dict.tables[DICT_STACK]);
	ret = ret ?: view(context, &intake, &err);
	intake_free(&intake);
	return readers_end(readers, ret, &err);
}
