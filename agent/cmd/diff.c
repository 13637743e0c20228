// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <string.h>
#include <strings.h>

#include "cmd/query_options.h"
#include "exchange/export.h"
#include "view/comparison_print.h"

#define DEFAULT_KEYS "dso,symbol"
#define TEXT_PERCENT_LIMIT 0.1
#define EXIT_REGRESSION 3
#define NOT_GIVEN (-1)

enum {
	OPTION_OLD = QUERY_OPTIONS_END,
	OPTION_NEW,
	OPTION_PER,
	OPTION_OWN_WAITS,
	OPTION_FAIL_ABOVE,
	OPTION_PERCENT_LIMIT,
	OPTION_FORMAT,
};

struct diff {
	struct query query;
	struct selection selections[SIDES];
	bool selects[SIDES]; /* by --old or --new */
	sort_key_vec keys;
	const char *per_counter;
	bool own_waits;
	const char *output;
	enum format format;
	const struct export_format *page; /* or NULL for a table */
	double percent_limit;
	double fail_above;
	struct comparison comparison;
	bool regressed;
};

static int take_format(struct diff *diff, const char *text, struct error *err)
{
	diff->page = NULL;
	if (!strcasecmp(text, "html")) {
		diff->page = &feature_html;
		return diff->page ? 0 : refuse_missing_feature("html", err);
	}
	if (!parse_format(text, &diff->format, err))
		return 0;
	return error_set(err, -EINVAL, "--format takes text, csv, json or html, not '%s'", text);
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct diff *diff = context;

	switch (option) {
	case 's':
		return keys_parse(&diff->keys, argument, err);
	case 'o':
		diff->output = strcmp(argument, "-") != 0 ? argument : NULL;
		return 0;
	case OPTION_OLD:
	case OPTION_NEW:
		diff->selects[option - OPTION_OLD] = true;
		return selection_add(&diff->selections[option - OPTION_OLD], argument, err) ?
			       error_prefix(err, option == OPTION_OLD ? "--old" : "--new") :
			       0;
	case OPTION_PER:
		diff->per_counter = argument;
		return 0;
	case OPTION_OWN_WAITS:
		diff->own_waits = true;
		return 0;
	case OPTION_FAIL_ABOVE:
		if (parse_percent(argument, &diff->fail_above))
			return 0;
		return error_set(err, -EINVAL,
				 "--fail-above takes percentage points from 0 to 100, not '%s'",
				 argument);
	case OPTION_PERCENT_LIMIT:
		return parse_percent_limit(argument, &diff->percent_limit, err);
	case OPTION_FORMAT:
		return take_format(diff, argument, err);
	default:
		return take_query_option(&diff->query, option, argument, err);
	}
}

static int check_sides(struct diff *diff, struct error *err)
{
	const name_vec *paths = &diff->query.paths;
	size_t piped = 0;

	if (diff->selects[SIDE_OLD] != diff->selects[SIDE_NEW])
		return error_set(err, -EINVAL, "give both --old and --new");
	if (!diff->selects[SIDE_OLD] && paths->len != SIDES)
		return error_set(err, -EINVAL,
				 "name two recordings, or select the two sides with --old and "
				 "--new");
	vec_for_each(path, paths)
		piped += !strcmp(*path, "-");
	if (piped + diff->selects[SIDE_OLD] > 1) {
		error_describe(err, -EINVAL,
			       "standard input cannot be read twice, for the old side and the new");
		return error_advise(err, "Save it in a file first.");
	}
	array_for_each(selection, diff->selections) {
		selection->part = PART_MIDDLE;
		selection->subject = selection == diff->selections ? "the old side" :
								     "the new side";
		if (selection_narrow(selection, &diff->query.selection, err))
			return err->code;
	}
	return 0;
}

static int parse(struct diff *diff, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "sort", required_argument, NULL, 's' },
		{ "output", required_argument, NULL, 'o' },
		{ "old", required_argument, NULL, OPTION_OLD },
		{ "new", required_argument, NULL, OPTION_NEW },
		{ "per", required_argument, NULL, OPTION_PER },
		{ "own-waits", no_argument, NULL, OPTION_OWN_WAITS },
		{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
		{ "percent-limit", required_argument, NULL, OPTION_PERCENT_LIMIT },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		QUERY_OPTIONS,
		{},
	};

	if (parse_options(&cmd_diff, argc, argv, QUERY_LETTERS "s:o:", options, take_option, diff,
			  err))
		return err->code;
	/* As in perf: the last recording, against the one that it pushed aside. */
	if (optind == argc && !diff->query.paths.len && !diff->selects[SIDE_OLD]) {
		vec_push(&diff->query.paths, DEFAULT_RECORDING ".old");
		vec_push(&diff->query.paths, DEFAULT_RECORDING);
	}
	if (diff->percent_limit == NOT_GIVEN)
		diff->percent_limit = diff->format == FORMAT_TEXT ? TEXT_PERCENT_LIMIT : 0;
	if (take_query_operands(&diff->query, argc, argv, err) || check_sides(diff, err) ||
	    check_query_output(&diff->query, diff->output, err))
		return err->code;
	return diff->keys.len ? 0 : keys_parse(&diff->keys, DEFAULT_KEYS, err);
}

static void check_line(struct diff *diff, const struct compared_event *event,
		       const struct compared_line *line)
{
	char *name;

	/* A program that gets faster, or has less to do, sleeps more for each unit. */
	if (diff->per_counter && !strcmp(event->sums[SIDE_OLD]->title, BLOCKED_NAME))
		return;
	if (!comparison_regressed(&diff->comparison, line, diff->fail_above))
		return;
	name = comparison_line_name(&diff->comparison, line);
	if (isnan(line->points))
		say("regression: %s has %s %s, and the old side has none at all", name,
		    event->sums[SIDE_OLD]->is_wait ? "time in" : "samples of",
		    event->sums[SIDE_OLD]->title);
	else
		say("regression: %s has risen by %.2f points of %s", name, line->points,
		    event->sums[SIDE_OLD]->title);
	free(name);
	diff->regressed = true;
}

static void print(void *context, FILE *out)
{
	struct diff *diff = context;

	if (diff->page)
		diff->page->print_comparison(&diff->comparison, diff->percent_limit, out);
	else
		comparison_print(&diff->comparison, diff->format, diff->percent_limit, out);
}

static int show(struct diff *diff, const struct stack_sums both_sums[SIDES], struct error *err)
{
	int ret = comparison_init(&diff->comparison, both_sums, err) ?:
			  write_output(diff->output, print, diff, err);

	fflush(stdout);
	for (size_t i = 0; !ret && diff->fail_above >= 0 && i < diff->comparison.events.len; i++) {
		const struct compared_event *event = &diff->comparison.events.at[i];

		check_line(diff, event, &event->total);
		vec_for_each(line, &event->lines)
			check_line(diff, event, line);
	}
	comparison_free(&diff->comparison);
	return ret;
}

static int compare(struct diff *diff)
{
	struct stack_sums_config config = { .keys = &diff->keys,
					    .per_counter = diff->per_counter,
					    .own_waits = diff->own_waits && !diff->page,
					    .callers = diff->page };
	struct query *query = &diff->query;
	struct stack_sums both_sums[SIDES];
	struct error err;
	int ret = begin_query(query, &err);

	for (int side = 0; side < SIDES; side++) {
		name_vec paths = query->paths;

		if (!diff->selects[side])
			paths = (name_vec){ .at = &query->paths.at[side], .len = 1 };
		query_init_sums(query, &both_sums[side], config, &diff->selections[side]);
		ret = ret   ?:
			      query_add_up(query, &both_sums[side], &paths, &diff->selections[side],
					   &err);
	}
	ret = ret ?: show(diff, both_sums, &err);
	array_for_each(sums, both_sums)
		stack_sums_free(sums);
	return end_query(query, ret, &err) ?: diff->regressed ? EXIT_REGRESSION : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	struct diff diff = { .query.across_builds = true,
			     .percent_limit = NOT_GIVEN,
			     .fail_above = NOT_GIVEN };
	struct error err;
	int status = parse(&diff, argc, argv, &err) ? fail_usage(&cmd_diff, &err) : compare(&diff);

	array_for_each(selection, diff.selections)
		selection_free(selection);
	keys_free(&diff.keys);
	query_free(&diff.query);
	return status;
}

const struct cmd cmd_diff = {
	.name = "diff",
	.task = TASK_READ,
	.purpose = "show what changed between two recordings, versions or times",
	.run = run,
};
