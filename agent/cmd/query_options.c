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
		return time_spec_parse(&readers->selection.since, argument, err);
	case OPTION_UNTIL:
		return time_spec_parse(&readers->selection.until, argument, err);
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
	readers->symbolizer =
		symbolizer_new(&readers->dict, &readers->sysroots, &readers->warnings);
	if (readers->across_builds)
		symbolizer_match_builds(readers->symbolizer);
	if (load_catalog(&readers->catalog, &readers->catalog_paths, &readers->warnings, err))
		return err->code;
	return readers->kernel ? symbolizer_set_kernel(readers->symbolizer, readers->kernel, err) :
				 0;
}

int readers_end(struct readers *readers, int ret, const struct error *err)
{
	symbolizer_finish(readers->symbolizer);
	say_warnings(&readers->warnings);
	symbolizer_free(readers->symbolizer);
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

static int add_to_boot_order(void *context, const struct window *window, const struct dates *dates,
			     struct error *err)
{
	struct passes *passes = context;

	boot_order_add(&passes->order->selection->boot_order, &passes->readers->dict, window,
		       dates);
	return 0;
}

static int add_to_check(void *check, const struct window *window, const struct dates *dates,
			struct error *err)
{
	return where_check_add(check, window, dates);
}

/* Returns 1 if all of the selection has matched, 0 if not, or an error. */
static int run_check(struct passes *passes, struct where_check *check, bool only_marked,
		     struct error *err)
{
	return reader_set_only_marked(passes->reader, only_marked, err) ?:
		       read_all(passes->reader, add_to_check, check, err);
}

/*
 * Warns of what matches nothing. Returns 1 if that may have changed the selection, 0 or an error.
 */
static int check_selection(struct passes *passes, struct error *err)
{
	struct selection *selection = passes->order->selection;
	struct readers *readers = passes->readers;
	struct where_check *check = where_check_new(selection, &readers->dict, readers->symbolizer);
	bool marks = selection_names_marks(selection), again;
	int ret = run_check(passes, check, marks, err);

	/* A label that is called "mark" is on windows that are not marked. */
	if (marks && (!ret || ret == -ENODATA))
		ret = run_check(passes, check, false, err);
	again = !ret && (where_check_switch_keys(check) || marks);
	if (again) {
		where_check_free(check);
		check = where_check_new(selection, &readers->dict, readers->symbolizer);
		ret = run_check(passes, check, selection_names_marks(selection), err);
	}
	if (!ret)
		where_check_warn(check, &readers->warnings);
	where_check_free(check);
	return ret < 0 ? ret : again;
}

static int take_selected(void *context, const struct window *window, const struct dates *dates,
			 struct error *err)
{
	struct passes *passes = context;
	struct readers *readers = passes->readers;
	struct place place = { &readers->dict, readers->symbolizer, window, NULL, ID_NONE };

	if (!selection_takes_window(passes->order->selection, &place, dates, &readers->warnings))
		return 0;
	passes->took_any = true;
	symbolizer_note_window(readers->symbolizer, window);
	return passes->take(passes->order->context, window, dates, err);
}

static int read_selected(struct passes *passes, struct error *err)
{
	int ret;

	symbolizer_begin_side(passes->readers->symbolizer);
	passes->take = passes->order->preview;
	ret = passes->take ? read_all(passes->reader, take_selected, passes, err) : 0;
	passes->take = passes->order->take;
	return ret ?: read_all(passes->reader, take_selected, passes, err);
}

static int run_passes(struct passes *passes, struct error *err)
{
	struct selection *selection = passes->order->selection;
	int ret;

	if (selection_needs_boot_order(selection)) {
		if (read_all(passes->reader, add_to_boot_order, passes, err))
			return err->code;
		boot_order_finish(&selection->boot_order);
	}
	if (where_check_is_needed(selection))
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

static int preview_for_sums(void *context, const struct window *window, const struct dates *dates,
			    struct error *err)
{
	const struct stack_sums_config *config = &((struct stack_sums *)context)->config;

	config->preview_window(config->tag_context, config->dict, window, dates);
	return 0;
}

static int add_to_sums(void *context, const struct window *window, const struct dates *dates,
		       struct error *err)
{
	stack_sums_add(context, window, dates);
	return 0;
}

void readers_init_sums(struct readers *readers, struct stack_sums *sums,
		       struct stack_sums_config config, const struct selection *selection)
{
	config.dict = &readers->dict;
	config.symbolizer = readers->symbolizer;
	config.selection = selection;
	config.warnings = &readers->warnings;
	stack_sums_init(sums, &config);
}

int readers_fill(struct readers *readers, struct stack_sums *sums, const name_vec *paths,
		 struct selection *selection, struct error *err)
{
	struct reading_order order = { paths,	    selection, NULL,
				       add_to_sums, sums,      !sums->config.callers };

	if (sums->config.preview_window)
		order.preview = preview_for_sums;
	return readers_read(readers, &order, err) ?: stack_sums_finish(sums, err);
}

int readers_run(struct readers *readers, struct stack_sums_config config, stack_sums_viewer *view,
		void *context)
{
	struct stack_sums sums;
	struct error err;
	int ret = readers_begin(readers, &err);

	readers_init_sums(readers, &sums, config, &readers->selection);
	ret = ret ?: readers_fill(readers, &sums, &readers->paths, &readers->selection, &err);
	id_table_seal(&readers->dict.tables[DICT_FRAME]);
	id_table_seal(&readers->dict.tables[DICT_STACK]);
	ret = ret ?: view(context, &sums, &err);
	stack_sums_free(&sums);
	return readers_end(readers, ret, &err);
}
