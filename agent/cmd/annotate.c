// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <unistd.h>

#include "cmd/query_options.h"
#include "view/annotation_print.h"
#include "view/report_header.h"
#include "view/hottest_function.h"

enum {
	OPTION_FULL = QUERY_OPTIONS_END
};

struct annotate {
	struct query query;
	const char *symbol; /* or NULL for the hottest */
	bool in_full;
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct annotate *annotate = context;

	if (option != OPTION_FULL)
		return take_query_option(&annotate->query, option, argument, err);
	annotate->in_full = true;
	return 0;
}

/* A function may well have the name of a program or folder here, but not with a dot or a slash. */
static bool is_recording(const char *operand, bool has_others)
{
	if (!strcmp(operand, "-"))
		return true;
	return !access(operand, F_OK) &&
	       (strpbrk(operand, "./") || (!has_others && access(DEFAULT_RECORDING, F_OK)));
}

static int parse(struct annotate *annotate, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "full", no_argument, NULL, OPTION_FULL },
		QUERY_OPTIONS,
		{},
	};

	if (parse_options(&cmd_annotate, argc, argv, QUERY_LETTERS, options, take_option, annotate,
			  err))
		return err->code;
	if (optind < argc && !*argv[optind])
		return error_set(err, -EINVAL, "the name of the function is empty");
	if (optind < argc &&
	    !is_recording(argv[optind], optind + 1 < argc || annotate->query.paths.len))
		annotate->symbol = argv[optind++];
	return take_query_operands(&annotate->query, argc, argv, err);
}

static int view(void *context, const struct stack_sums *sums, struct error *err)
{
	struct annotate *annotate = context;
	annotation_vec annotations = {};
	struct source_files sources;
	const char *symbol = annotate->symbol ?: hottest_function(sums, err);
	int ret = symbol ? annotations_find(&annotations, sums, symbol, err) : err->code;

	source_files_init(&sources, &annotate->query.sysroots, sums->config.warnings);
	if (!ret)
		report_header_print_text(&sums->summary, stdout);
	vec_for_each(annotation, &annotations) {
		if (annotation != annotations.at)
			putchar('\n');
		annotation_print(annotation, sums, &sources, annotate->in_full, stdout);
	}
	source_files_free(&sources);
	annotations_free(&annotations);
	return ret;
}

static int run(int argc, char **argv)
{
	struct stack_sums_config config = { .keys = &(sort_key_vec){} };
	struct annotate annotate = {};
	struct error err;
	int status = parse(&annotate, argc, argv, &err) ?
			     fail_usage(&cmd_annotate, &err) :
			     run_query(&annotate.query, config, view, &annotate);

	query_free(&annotate.query);
	return status;
}

const struct cmd cmd_annotate = {
	.name = "annotate",
	.task = TASK_READ,
	.purpose = "show a function's samples by source line and instruction",
	.run = run,
};
