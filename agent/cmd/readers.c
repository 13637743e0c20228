// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>

#include "cmd/readers.h"
#include "store/reader.h"

static int add_sysroot(struct readers *readers, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return error_set(err, -EINVAL, "--sysroot takes a folder, and '%s' is none", path);
	vec_push(&readers->sysroots, path);
	return 0;
}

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
		return add_sysroot(readers, argument, err);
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

void readers_free(struct readers *readers)
{
	vec_free(&readers->paths);
	vec_free(&readers->sysroots);
	vec_free(&readers->catalog_paths);
	catalog_free(&readers->catalog);
	selection_free(&readers->selection);
	warnings_free(&readers->warnings);
}

static int next_window(struct reader *reader, struct window *window, struct dates *dates,
		       struct error *err)
{
	int ret = reader_next(reader, window, err);

	dates->known = ret > 0 && reader_date(reader, window, &dates->start_ns, &dates->end_ns);
	return ret;
}

static int survey(struct readers *readers, const struct dict *dict, struct reader *reader,
		  struct window *window, struct error *err)
{
	struct dates dates = {};
	int ret;

	while ((ret = next_window(reader, window, &dates, err)) > 0)
		selection_survey(&readers->selection, dict, window, &dates);
	selection_end_survey(&readers->selection, dict);
	reader_rewind(reader);
	return ret;
}

static int add_windows(struct readers *readers, struct intake *intake, struct error *err)
{
	struct reader_options options = {
		.only_marked = selection_names_marks(&readers->selection),
	};
	struct reader *reader = reader_open_with(&readers->paths, &options, intake->config.dict,
						 &readers->warnings, err);
	struct dates dates = {};
	struct window window;
	int ret = 0;

	if (!reader)
		return err->code;
	window_init(&window);
	if (selection_needs_survey(&readers->selection))
		ret = survey(readers, intake->config.dict, reader, &window, err);
	while (ret >= 0 && (ret = next_window(reader, &window, &dates, err)) > 0)
		intake_add(intake, &window, &dates);
	window_free(&window);
	reader_close(reader);
	return ret;
}

int readers_run(struct readers *readers, struct intake_config config, intake_viewer *view,
		void *context)
{
	struct warnings *warnings = &readers->warnings;
	struct intake intake;
	struct error err;
	struct dict dict;
	int ret;

	dict_init(&dict);
	config.dict = &dict;
	config.namer = namer_new(&dict, &readers->sysroots, warnings);
	config.selection = &readers->selection;
	config.warnings = warnings;
	intake_init(&intake, &config);

	ret = load_catalog(&readers->catalog, &readers->catalog_paths, warnings, &err);
	if (!ret && readers->kernel)
		ret = namer_set_kernel(config.namer, readers->kernel, &err);
	ret = ret ?: add_windows(readers, &intake, &err);
	say_warnings(warnings);
	ret = ret ?: intake_finish(&intake, &err) ?: view(context, &intake, &err);
	namer_finish(config.namer);
	say_warnings(warnings);

	intake_free(&intake);
	namer_free(config.namer);
	dict_free(&dict);
	return ret ? fail(&err) : EXIT_SUCCESS;
}
