// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cmd/progress.h"
#include "cmd/query_options.h"

int take_query_option(void *context, int option, const char *argument, struct error *err)
{
	struct query *query = context;

	switch (option) {
	case 'i':
		vec_push(&query->paths, argument);
		return 0;
	case 'k':
		if (query->kernel)
			return error_set(err, -EINVAL, "-k is given twice");
		query->kernel = argument;
		return 0;
	case OPTION_CATALOG:
		vec_push(&query->catalog_paths, argument);
		return 0;
	case OPTION_WHERE:
		return selection_add(&query->selection, argument, err);
	case OPTION_SINCE:
		return time_spec_parse(&query->selection.since, argument, err);
	case OPTION_UNTIL:
		return time_spec_parse(&query->selection.until, argument, err);
	case OPTION_SYSROOT:
		return add_sysroot(&query->sysroots, argument, err);
	default: /* --stdio, out of perf's habit */
		return 0;
	}
}

int take_query_operands(struct query *query, int argc, char **argv, struct error *err)
{
	while (optind < argc)
		vec_push(&query->paths, argv[optind++]);
	if (!query->paths.len)
		vec_push(&query->paths, DEFAULT_RECORDING);
	return selection_check(&query->selection, err);
}

int check_query_output(const struct query *query, const char *path, struct error *err)
{
	struct stat in, out;

	if (!path || stat(path, &out) || !S_ISREG(out.st_mode))
		return 0;
	vec_for_each(input, &query->paths) {
		if (strcmp(*input, "-") != 0 ? stat(*input, &in) : fstat(STDIN_FILENO, &in))
			continue;
		if (in.st_dev == out.st_dev && in.st_ino == out.st_ino) {
			error_describe(err, -EINVAL, "-o %s would overwrite the recording itself",
				       path);
			return error_advise(err, "Give the output another name.");
		}
	}
	return 0;
}

static void after_reading(struct query *query)
{
	progress_clear();
	say_warnings(&query->warnings);
}

int begin_query(struct query *query, struct error *err)
{
	query->show_progress = progress_show;
	query->after_reading = after_reading;
	query_begin(query);
	if (load_catalog(&query->catalog, &query->catalog_paths, &query->warnings, err))
		return err->code;
	return query->kernel ? symbolizer_set_kernel(query->symbolizer, query->kernel, err) : 0;
}

int end_query(struct query *query, int ret, const struct error *err)
{
	query_end(query);
	say_warnings(&query->warnings);
	return ret ? fail(err) : EXIT_SUCCESS;
}

int run_query(struct query *query, struct stack_sums_config config, sums_viewer *view,
	      void *context)
{
	struct error err;
	int ret = begin_query(query, &err) ?: query_view(query, config, view, context, &err);

	return end_query(query, ret, &err);
}
