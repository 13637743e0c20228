// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <sys/stat.h>

#include "cmd/cmd.h"
#include "report/flat.h"
#include "store/reader.h"

#define DEFAULT_KEYS "comm,dso,symbol"

enum {
	OPTION_CHILDREN = 256,
	OPTION_NO_CHILDREN,
	OPTION_PERCENT_LIMIT,
	OPTION_PER_PMU,
	OPTION_PER,
	OPTION_FORMAT,
	OPTION_STDIO,
	OPTION_WHERE,
	OPTION_SINCE,
	OPTION_UNTIL,
	OPTION_SYSROOT,
	OPTION_CATALOG,
};

struct report {
	name_vec paths;
	name_vec sysroots;
	name_vec metric_lists;
	name_vec catalog_paths;
	struct catalog catalog;
	key_vec keys;
	struct selection selection;
	struct tally_config tally;
	struct flat_options flat;
	struct warnings warnings;
};

static int parse_percent(const char *text, double *percent, struct error *err)
{
	char *end;

	*percent = strtod(text, &end);
	if (end != text && (!*end || !strcmp(end, "%")) && *percent >= 0 && *percent <= 100)
		return 0;
	return error_set(err, -EINVAL, "--percent-limit takes 0 to 100, not '%s'", text);
}

static int add_sysroot(struct report *report, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		return error_set(err, -EINVAL, "--sysroot takes a folder, and '%s' is none", path);
	vec_push(&report->sysroots, path);
	return 0;
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct report *report = context;

	switch (option) {
	case 'i':
		vec_push(&report->paths, argument);
		return 0;
	case 'M':
		vec_push(&report->metric_lists, argument);
		return 0;
	case OPTION_CATALOG:
		vec_push(&report->catalog_paths, argument);
		return 0;
	case 's':
		report->flat.keys_were_asked_for = true;
		return keys_parse(&report->keys, argument, err);
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		report->tally.children = option == OPTION_CHILDREN;
		return 0;
	case OPTION_PERCENT_LIMIT:
		return parse_percent(argument, &report->flat.percent_limit, err);
	case OPTION_PER_PMU:
		report->tally.per_pmu = true;
		return 0;
	case OPTION_PER:
		report->tally.per_counter = argument;
		return 0;
	case OPTION_FORMAT:
		return parse_format(argument, &report->flat.format, err);
	case OPTION_WHERE:
		return selection_add(&report->selection, argument, err);
	case OPTION_SINCE:
		return moment_parse(&report->selection.since, argument, err);
	case OPTION_UNTIL:
		return moment_parse(&report->selection.until, argument, err);
	case OPTION_SYSROOT:
		return add_sysroot(report, argument, err);
	default: /* --stdio, out of perf's habit */
		return 0;
	}
}

static int parse(struct report *report, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "input", required_argument, NULL, 'i' },
		{ "sort", required_argument, NULL, 's' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "catalog", required_argument, NULL, OPTION_CATALOG },
		{ "children", no_argument, NULL, OPTION_CHILDREN },
		{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
		{ "percent-limit", required_argument, NULL, OPTION_PERCENT_LIMIT },
		{ "per-pmu", no_argument, NULL, OPTION_PER_PMU },
		{ "per", required_argument, NULL, OPTION_PER },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "stdio", no_argument, NULL, OPTION_STDIO },
		{ "where", required_argument, NULL, OPTION_WHERE },
		{ "since", required_argument, NULL, OPTION_SINCE },
		{ "until", required_argument, NULL, OPTION_UNTIL },
		{ "sysroot", required_argument, NULL, OPTION_SYSROOT },
		{ "symfs", required_argument, NULL, OPTION_SYSROOT },
		{ "help", no_argument, NULL, 'h' },
		{},
	};

	if (parse_options(&cmd_report, argc, argv, ":hi:s:M:", options, take_option, report, err))
		return err->code;
	if (selection_check(&report->selection, err))
		return err->code;
	while (optind < argc)
		vec_push(&report->paths, argv[optind++]);
	if (!report->paths.len)
		vec_push(&report->paths, DEFAULT_RECORDING);
	return report->keys.len ? 0 : keys_parse(&report->keys, DEFAULT_KEYS, err);
}

static int next_window(struct reader *reader, struct window *window, struct dates *dates,
		       struct error *err)
{
	int ret = reader_next(reader, window, err);

	dates->known = ret > 0 && reader_date(reader, window, &dates->start_ns, &dates->end_ns);
	return ret;
}

static int find_end(struct report *report, struct reader *reader, struct window *window,
		    struct error *err)
{
	struct dates dates = {};
	s64 end_ns = 0;
	int ret;

	while ((ret = next_window(reader, window, &dates, err)) > 0)
		if (dates.known)
			end_ns = MAX(end_ns, dates.end_ns);
	selection_set_end(&report->selection, end_ns);
	reader_rewind(reader);
	return ret;
}

static int add_windows(struct report *report, struct tally *tally, struct error *err)
{
	struct reader *reader =
		reader_open(&report->paths, tally->config.dict, &report->warnings, err);
	struct dates dates = {};
	struct window window;
	int ret = 0;

	if (!reader)
		return err->code;
	window_init(&window);
	if (selection_needs_end(&report->selection))
		ret = find_end(report, reader, &window, err);
	while (ret >= 0 && (ret = next_window(reader, &window, &dates, err)) > 0)
		tally_add(tally, &window, &dates);
	window_free(&window);
	reader_close(reader);
	return ret;
}

static int print_tally(struct report *report, const struct tally *tally, struct error *err)
{
	report->flat.metrics = row_metrics_new(tally, &report->catalog, &report->metric_lists, err);
	if (!report->flat.metrics)
		return err->code;
	flat_print(tally, &report->flat, stdout);
	row_metrics_free(report->flat.metrics);
	return 0;
}

static int print_report(struct report *report)
{
	struct tally tally;
	struct error err;
	struct dict dict;
	int ret;

	dict_init(&dict);
	report->tally.dict = &dict;
	report->tally.namer = namer_new(&dict, &report->sysroots, &report->warnings);
	report->tally.keys = &report->keys;
	report->tally.selection = &report->selection;
	report->tally.warnings = &report->warnings;
	tally_init(&tally, &report->tally);

	ret = load_catalog(&report->catalog, &report->catalog_paths, &report->warnings, &err) ?:
		      add_windows(report, &tally, &err);
	say_warnings(&report->warnings);
	ret = ret ?: tally_finish(&tally, &err) ?: print_tally(report, &tally, &err);
	say_warnings(&report->warnings);

	tally_free(&tally);
	namer_free(report->tally.namer);
	dict_free(&dict);
	return ret ? fail(&err) : EXIT_SUCCESS;
}

static int run(int argc, char **argv)
{
	struct report report = {};
	struct error err;
	int status = parse(&report, argc, argv, &err) ? fail_usage(&cmd_report, &err) :
							print_report(&report);

	vec_free(&report.paths);
	vec_free(&report.sysroots);
	vec_free(&report.metric_lists);
	vec_free(&report.catalog_paths);
	catalog_free(&report.catalog);
	keys_free(&report.keys);
	selection_free(&report.selection);
	warnings_free(&report.warnings);
	return status;
}

const struct cmd cmd_report = {
	.name = "report",
	.purpose = "show where the samples of recordings fell",
	.help = "usage: fieldprof report [OPTION...] [RECORDING...]\n"
		"\n"
		"A RECORDING is a file, a folder or - (default " DEFAULT_RECORDING ").\n"
		"\n"
		"  -i, --input RECORDING   the same as an operand\n"
		"  -s, --sort KEY,...      comm, process, pid, tid, dso, symbol, context, cpu, pmu,\n"
		"                          board, firmware, boot, mark, label:K (default " DEFAULT_KEYS
		")\n"
		"  -M, --metrics NAME,...  metrics or groups for each line (default: IPC, if it can be had)\n"
		"      --catalog PATH      more events and metrics, in perf's JSON; may repeat\n"
		"      --children          add each line's share with all that it calls\n"
		"      --percent-limit P   leave out lines that are below P in every event\n"
		"      --per-pmu           keep the counts of each kind of core apart\n"
		"      --per COUNTER       add events for each unit of a recorded --counter\n"
		"      --where KEY=VALUE   only such samples; repeat a key for any of its values\n"
		"      --since TIME        a UTC date such as '2026-03-01 12:30', or 2h before the end\n"
		"      --until TIME\n"
		"      --sysroot DIR       the board's files, for names; may repeat (also --symfs)\n"
		"      --format FORMAT     text, csv or json\n"
		"\n"
		"  fieldprof report --sort dso --where comm=nginx\n"
		"  fieldprof report --sysroot output/staging board.data\n",
	.run = run,
};
