// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/report_threads.h"
#include "cmd/report_waits.h"
#include "view/histogram_print.h"
#include "view/outliers.h"
#include "view/timeline.h"

#define DEFAULT_KEYS "comm,dso,symbol"
#define DEFAULT_BRANCH_LIMIT 0.5
#define MIN_STEP_NS 1000 /* times are shown no finer */

enum {
	OPTION_CHILDREN = QUERY_OPTIONS_END,
	OPTION_NO_CHILDREN,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_PERCENT_LIMIT,
	OPTION_PER_PMU,
	OPTION_PER,
	OPTION_FORMAT,
	OPTION_TIMELINE,
	OPTION_OUTLIERS,
	OPTION_RANK_BY,
	OPTION_WAITS,
	OPTION_THREADS,
};

struct report {
	struct query query;
	name_vec metric_lists;
	sort_key_vec keys;
	struct stack_sums_config sums;
	struct histogram_options hist;
	struct histogram_print_options flat;
	u64 step_ns; /* of a timeline, or 0 */
	struct timeline *timeline;
	const char *outliers; /* the key that tells them apart */
	const char *rank_by;
	bool waits;
	bool threads;
};

static bool take_graph_word(struct report *report, const char *word)
{
	if (!strcmp(word, "none"))
		report->hist.tree = TREE_NONE;
	else if (!strcmp(word, "caller"))
		report->hist.tree = TREE_CALLER;
	else if (!strcmp(word, "callee"))
		report->hist.tree = TREE_CALLEE;
	else
		return !strcmp(word, "graph") || parse_percent(word, &report->flat.branch_limit);
	return true;
}

/* Takes perf's longer form too: "graph,0.5,caller". */
static int parse_graph(struct report *report, const char *text, struct error *err)
{
	string_vec words = {};
	bool sound = true;

	report->hist.tree = TREE_CALLER;
	text_split(text, ",", &words);
	vec_for_each(word, &words)
		sound = sound && take_graph_word(report, *word);
	string_vec_free(&words);
	return sound ? 0 :
		       error_set(err, -EINVAL, "-g takes caller, callee or none, not '%s'", text);
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct report *report = context;

	switch (option) {
	case 'M':
		vec_push(&report->metric_lists, argument);
		return 0;
	case 's':
		report->flat.keys_were_asked_for = true;
		return keys_parse(&report->keys, argument, err);
	case 'g':
		return parse_graph(report, argument, err);
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		report->hist.children = option == OPTION_CHILDREN;
		return 0;
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		report->hist.inlined = option == OPTION_INLINE;
		return 0;
	case OPTION_PERCENT_LIMIT:
		if (parse_percent_limit(argument, &report->flat.percent_limit, err))
			return err->code;
		report->flat.branch_limit = report->flat.percent_limit;
		return 0;
	case OPTION_PER_PMU:
		report->sums.per_pmu = true;
		return 0;
	case OPTION_PER:
		report->sums.per_counter = argument;
		return 0;
	case OPTION_TIMELINE:
		if (parse_duration(argument, &report->step_ns) && report->step_ns >= MIN_STEP_NS)
			return 0;
		error_describe(
			err, -EINVAL,
			"--timeline takes a step of 1us or more, such as 1h or 100ms, not '%s'",
			argument);
		return error_advise(err, "%s", duration_advice(argument));
	case OPTION_OUTLIERS:
		report->outliers = argument;
		return 0;
	case OPTION_THREADS:
		report->threads = true;
		return 0;
	case OPTION_WAITS:
		report->waits = true;
		return 0;
	case OPTION_RANK_BY:
		report->rank_by = argument;
		return 0;
	case OPTION_FORMAT:
		return parse_format(argument, &report->flat.format, err);
	default:
		return take_query_option(&report->query, option, argument, err);
	}
}

static int start_timeline(struct report *report, struct error *err)
{
	struct timeline_options options = { report->step_ns, &report->query.selection,
					    &report->keys, report->flat.percent_limit };

	if (report->hist.children || report->hist.tree || report->sums.per_counter ||
	    report->sums.per_pmu || report->rank_by)
		return error_set(err, -EINVAL,
				 "--timeline cannot be combined with --children, -g, --per, "
				 "--per-pmu or --rank-by");
	if (report->keys.len && report->metric_lists.len)
		return error_set(err, -EINVAL, "a timeline has metrics only without --sort");
	vec_for_each(key, &report->keys)
		if (!strcmp(key->name, "board") || !strcmp(key->name, "boot"))
			return error_set(err, -EINVAL,
					 "a timeline keeps each %s apart without --sort %s",
					 key->name, key->name);
	report->timeline = timeline_new(&options);
	timeline_attach(report->timeline, &report->sums);
	return 0;
}

static int start_outliers(struct report *report, struct error *err)
{
	sort_key_vec by = report->keys;
	int ret;

	if (report->step_ns || report->hist.children || report->hist.tree ||
	    report->sums.per_counter || report->metric_lists.len)
		return error_set(err, -EINVAL,
				 "--outliers cannot be combined with --timeline, --children, "
				 "-g, --per or -M");
	report->keys = (sort_key_vec){};
	report->sums.keys = &report->keys;
	report->query.across_builds = true;
	ret = keys_parse(&report->keys, report->outliers, err);
	if (!ret && report->keys.len > 1)
		ret = error_set(err, -EINVAL, "--outliers takes one key, such as board");
	vec_for_each(key, &by)
		ret = ret ?: keys_parse(&report->keys, key->name, err);
	keys_free(&by);
	return ret ?: report->keys.len > 1 ? 0 : keys_parse(&report->keys, "dso,symbol", err);
}

static int check_listing(const struct report *report, struct error *err)
{
	if (report->keys.len || report->hist.children || report->hist.tree || report->step_ns ||
	    report->outliers || report->rank_by || report->metric_lists.len ||
	    report->sums.per_counter || report->sums.per_pmu || report->flat.percent_limit > 0 ||
	    (report->waits && report->threads))
		return error_set(err, -EINVAL,
				 "%s takes only --format, --no-inline, and the options that "
				 "select samples or find names",
				 report->waits ? "--waits" : "--threads");
	return 0;
}

static int parse(struct report *report, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "sort", required_argument, NULL, 's' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "call-graph", required_argument, NULL, 'g' },
		{ "children", no_argument, NULL, OPTION_CHILDREN },
		{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "percent-limit", required_argument, NULL, OPTION_PERCENT_LIMIT },
		{ "per-pmu", no_argument, NULL, OPTION_PER_PMU },
		{ "per", required_argument, NULL, OPTION_PER },
		{ "timeline", required_argument, NULL, OPTION_TIMELINE },
		{ "outliers", required_argument, NULL, OPTION_OUTLIERS },
		{ "rank-by", required_argument, NULL, OPTION_RANK_BY },
		{ "waits", no_argument, NULL, OPTION_WAITS },
		{ "threads", no_argument, NULL, OPTION_THREADS },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		QUERY_OPTIONS,
		{},
	};

	if (parse_options(&cmd_report, argc, argv, QUERY_LETTERS "s:M:g:", options, take_option,
			  report, err) ||
	    take_query_operands(&report->query, argc, argv, err))
		return err->code;
	if (report->waits || report->threads)
		return check_listing(report, err);
	if (report->hist.tree && report->flat.format == FORMAT_CSV) {
		error_describe(err, -EINVAL, "CSV cannot hold the call trees of -g");
		return error_advise(err, "Use --format json, --children or 'fieldprof export'.");
	}
	if (report->outliers)
		return start_outliers(report, err);
	if (report->step_ns)
		return start_timeline(report, err);
	report->sums.keys = &report->keys;
	report->sums.callers = report->hist.children || report->hist.tree;
	if (!report->keys.len && keys_parse(&report->keys, DEFAULT_KEYS, err))
		return err->code;
	report->sums.by_function = !report->sums.callers && keys_have(&report->keys, KEY_SYMBOL) &&
				   !keys_have(&report->keys, KEY_SRCLINE);
	return 0;
}

static int print_table(struct report *report, const struct histogram *hist, struct error *err)
{
	report->flat.metrics =
		row_metrics_new(hist, &report->query.catalog, &report->metric_lists, err);
	if (!report->flat.metrics)
		return err->code;
	histogram_print(hist, &report->flat, stdout);
	row_metrics_free(report->flat.metrics);
	return 0;
}

static int view(void *context, const struct stack_sums *sums, struct error *err)
{
	struct report *report = context;
	struct histogram hist;
	int ret;

	if (report->timeline)
		return timeline_print(report->timeline, sums, &report->query.catalog,
				      &report->metric_lists, report->flat.format, stdout, err);
	ret = report->rank_by ? summary_find_event(&sums->summary, report->rank_by, err) : 0;
	if (ret < 0)
		return ret;
	report->hist.lead_event = ret;
	histogram_init(&hist, sums, &report->hist);
	ret = report->outliers ? outliers_print(&hist, report->flat.format, stdout, err) :
				 print_table(report, &hist, err);
	histogram_free(&hist);
	return ret;
}

static int run(int argc, char **argv)
{
	struct report report = { .hist.inlined = true, .flat.branch_limit = DEFAULT_BRANCH_LIMIT };
	struct error err;
	int status;

	if (parse(&report, argc, argv, &err))
		status = fail_usage(&cmd_report, &err);
	else if (report.threads)
		status = report_threads(&report.query, report.flat.format, report.hist.inlined);
	else if (report.waits)
		status = report_waits(&report.query, report.flat.format, report.hist.inlined);
	else
		status = run_query(&report.query, report.sums, view, &report);
	vec_free(&report.metric_lists);
	keys_free(&report.keys);
	timeline_free(report.timeline);
	query_free(&report.query);
	return status;
}

const struct cmd cmd_report = {
	.name = "report",
	.task = TASK_READ,
	.purpose = "show where the time went, by function or any other key",
	.run = run,
};
