// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/progress.h"
#include "cmd/readers.h"
#include "store/reader.h"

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

static int read_all(struct reader *reader, window_taker *take, void *context, struct error *err)
{
	struct dates dates = {};
	struct window window;
	int ret;

	window_init(&window);
	reader_rewind(reader);
	while ((ret = reader_next(reader, &window, err)) > 0) {
		dates.known = reader_date(reader, &window, &dates.start_ns, &dates.end_ns);
		ret = take(context, &window, &dates, err);
		if (ret)
			break;
	}
	window_free(&window);
	return ret;
}

struct pass {
	struct readers *readers;
	struct selection *selection;
	window_taker *take;
	void *context;
};

static int survey(void *context, const struct window *window, const struct dates *dates,
		  struct error *err)
{
	struct pass *pass = context;

	selection_survey(pass->selection, &pass->readers->dict, window, dates);
	return 0;
}

static int take_selected(void *context, const struct window *window, const struct dates *dates,
			 struct error *err)
{
	struct pass *pass = context;
	struct readers *readers = pass->readers;
	struct place place = { &readers->dict, readers->namer, window, NULL, ID_NONE };

	if (!selection_takes_window(pass->selection, &place, dates, &readers->warnings))
		return 0;
	return pass->take(pass->context, window, dates, err);
}

int readers_read(struct readers *readers, const struct reading_order *order, struct error *err)
{
	struct reader_options options = { .only_marked = selection_names_marks(order->selection),
					  .only_ends = order->only_ends,
					  .show_progress = show_progress,
					  .context = readers };
	struct reader *reader =
		reader_open_with(order->paths, &options, &readers->dict, &readers->warnings, err);
	struct pass pass = { readers, order->selection, order->preview, order->context };
	int ret = reader ? 0 : err->code;

	if (!ret && selection_needs_survey(order->selection)) {
		ret = read_all(reader, survey, &pass, err);
		selection_end_survey(order->selection, &readers->dict);
	}
	if (!ret && order->preview)
		ret = read_all(reader, take_selected, &pass, err);
	pass.take = order->take;
	ret = ret ?: read_all(reader, take_selected, &pass, err);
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

	config->preview_window(config->tag_context, dates);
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
