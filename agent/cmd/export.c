// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/export_recording.h"
#include "cmd/query_options.h"
#include "exchange/export.h"
#include "event/event.h"
#include "view/report_header.h"

enum {
	OPTION_FORMAT = QUERY_OPTIONS_END,
	OPTION_MAX_SIZE,
	OPTION_INLINE,
	OPTION_NO_INLINE,
};

struct exporter {
	struct query query;
	const char *format_name;
	const struct export_format *format; /* NULL for RECORDING_FORMAT */
	u64 max_bytes;
	const char *event;
	const char *output;
	struct sort_key root; /* borrowed; its name is NULL without --sort */
	struct export export;
};

static int take_root(sort_key_vec *keys, const char *list, struct error *err)
{
	if (keys_parse(keys, list, err))
		return err->code;
	if (keys->len == 1 && !key_is_of_frame(keys->at))
		return 0;
	error_describe(err, -EINVAL, "--sort takes one key here, to begin each stack with");
	return error_advise(err, "Choose one that is not of a frame, such as ancestry or process.");
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct exporter *exporter = context;

	switch (option) {
	case 'e':
		if (exporter->event)
			return error_set(err, -EINVAL, "-e chooses one event: give -e once");
		exporter->event = argument;
		return 0;
	case 'M':
		vec_push(&exporter->export.metric_lists, argument);
		return 0;
	case 'o':
		exporter->output = strcmp(argument, "-") != 0 ? argument : NULL;
		return 0;
	case 's':
		return take_root(&exporter->export.keys, argument, err);
	case OPTION_FORMAT:
		exporter->format_name = argument;
		return 0;
	case OPTION_MAX_SIZE:
		return parse_max_size(argument, &exporter->max_bytes, err);
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		exporter->export.inlined = option == OPTION_INLINE;
		return 0;
	default:
		return take_query_option(&exporter->query, option, argument, err);
	}
}

static bool means_the_same(const struct exporter *exporter, const struct dict *dict,
			   const struct window_event *event)
{
	event_vec events = {};
	bool same;

	event_describe(&exporter->query.catalog, exporter->event, dict_string(dict, event->pmu),
		       dict_string(dict, event->core), &events);
	same = !strcmp(events.at->meaning, dict_string(dict, event->meaning));
	event_vec_free(&events);
	return same;
}

/* Returns an index into the summary's events, or an error. */
static int choose_event(struct exporter *exporter, const struct summary *summary, struct error *err)
{
	char *titles = NULL;
	int chosen = exporter->event ? -ENOENT : 0;

	vec_for_each(sum, &summary->events) {
		text_append(&titles, "%s%s", titles ? ", " : "", sum->title);
		if (chosen < 0 && !strcasecmp(sum->title, exporter->event))
			chosen = (int)(sum - summary->events.at);
	}
	vec_for_each(sum, &summary->events)
		if (chosen < 0 && means_the_same(exporter, summary->dict, &sum->event))
			chosen = (int)(sum - summary->events.at);

	if (chosen < 0) {
		error_describe(err, chosen, "the recording has no event '%s'", exporter->event);
		error_advise(err, "Its events are: %s.", titles ?: "none");
	} else if (!exporter->event && summary->events.len > 1 && exporter->format->has_one_event) {
		warn(&exporter->query.warnings,
		     "this format holds one event: exporting the first of %s; choose with -e",
		     titles);
	}
	free(titles);
	return chosen;
}

static int choose_format(struct exporter *exporter, struct error *err)
{
	const char *name = exporter->format_name;
	const struct export_entry *entry = name ? export_find(name) : NULL;
	char *names;

	if (name && !strcasecmp(name, RECORDING_FORMAT))
		return 0;
	if (entry) {
		exporter->format = entry->format;
		return entry->format ? 0 : refuse_missing_feature(entry->name, err);
	}
	names = export_names();
	if (name) {
		error_describe(err, -EINVAL, "unknown export format '%s'", name);
		error_advise(err, "Use --format " RECORDING_FORMAT ", %s.", names);
	} else {
		error_describe(err, -EINVAL, "export needs --format " RECORDING_FORMAT ", %s",
			       names);
	}
	free(names);
	return -EINVAL;
}

static int parse(struct exporter *exporter, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "max-size", required_argument, NULL, OPTION_MAX_SIZE },
		{ "event", required_argument, NULL, 'e' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "output", required_argument, NULL, 'o' },
		{ "sort", required_argument, NULL, 's' },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		QUERY_OPTIONS,
		{},
	};
	const struct export_format *format;

	if (parse_options(&cmd_export, argc, argv, QUERY_LETTERS "e:M:o:s:", options, take_option,
			  exporter, err) ||
	    take_query_operands(&exporter->query, argc, argv, err))
		return err->code;
	if (choose_format(exporter, err))
		return err->code;
	format = exporter->format;
	if (exporter->max_bytes && format)
		return error_set(err, -EINVAL, "--max-size works only with --format fieldprof");
	if (exporter->event && !format)
		return error_set(err, -EINVAL, "--format fieldprof keeps all events: leave out -e");
	if (exporter->export.metric_lists.len && !(format && format->has_metrics))
		return error_set(err, -EINVAL, "-M works only with --format html");
	if (exporter->export.keys.len && !(format && format->has_roots))
		return error_set(err, -EINVAL, "--sort works only with --format folded or html");
	exporter->root = exporter->export.keys.len ? *exporter->export.keys.at : exporter->root;
	return check_query_output(&exporter->query, exporter->output, err);
}

static void print(void *context, FILE *out)
{
	const struct exporter *exporter = context;

	exporter->format->print(&exporter->export, out);
}

/* It is the last of the keys. */
static void check_root(const struct sort_key *root, const struct stack_sums *sums)
{
	for (u32 i = 0; root->name && i < sums->by_stack.len; i++) {
		if (stack_sums_values(sums, stack_sums_at(sums, i))[sums->config.keys->len - 1])
			continue;
		warn(sums->config.warnings, "some stacks have no '%s' to begin with%s", root->name,
		     key_absence_reason(root));
		return;
	}
}

static int prepare(struct exporter *exporter, const struct stack_sums *sums, struct error *err)
{
	int event = choose_event(exporter, &sums->summary, err);

	if (event < 0)
		return event;
	report_header_warn(&sums->summary, sums->config.warnings);
	check_root(&exporter->root, sums);
	exporter->export.sums = sums;
	exporter->export.event = event;
	return exporter->format->prepare ? exporter->format->prepare(&exporter->export, err) : 0;
}

static int view(void *context, const struct stack_sums *sums, struct error *err)
{
	struct exporter *exporter = context;

	return prepare(exporter, sums, err) ?: write_output(exporter->output, print, exporter, err);
}

/* Both passes are of one reading, since standard input cannot be read twice. */
struct streamer {
	struct exporter *exporter;
	struct stack_sums sums;
	FILE *out; /* from the second pass on */
};

static int add_to_sums(void *context, const struct window *window, const struct dates *dates,
		       struct error *err)
{
	stack_sums_add(&((struct streamer *)context)->sums, window, dates);
	return 0;
}

static int stream_window(void *context, const struct window *window, const struct dates *dates,
			 struct error *err)
{
	struct streamer *streamer = context;
	struct exporter *exporter = streamer->exporter;

	if (!streamer->out &&
	    (stack_sums_finish(&streamer->sums, err) || prepare(exporter, &streamer->sums, err) ||
	     begin_output(exporter->output, &streamer->out, err)))
		return err->code;
	exporter->format->stream(&exporter->export, window, dates, streamer->out);
	return 0;
}

static int stream(struct exporter *exporter, struct stack_sums_config config, struct error *err)
{
	struct streamer streamer = { .exporter = exporter };
	struct query *query = &exporter->query;
	struct window_request request = { &query->paths, &query->selection, add_to_sums,
					  stream_window, &streamer,	    .only_traced = true };
	struct error closing;
	int ret;

	query_init_sums(query, &streamer.sums, config, &query->selection);
	ret = query_read(query, &request, err);
	if (streamer.out) {
		print(exporter, streamer.out);
		if (end_output(exporter->output, streamer.out, ret ? &closing : err))
			ret = ret ?: err->code;
	} else if (!ret) {
		error_describe(err, -ENODATA, "no part of the trace is selected");
		ret = error_advise(err, "Widen --where, --since or --until.");
	}
	stack_sums_free(&streamer.sums);
	return ret;
}

static int export_excerpt(struct exporter *exporter, struct error *err)
{
	struct query *query = &exporter->query;
	struct excerpt_request request = { &query->paths, &query->selection, exporter->max_bytes,
					   &query->dict,  query->symbolizer, &query->warnings,
					   NULL };

	return export_recording(&request, exporter->output, err);
}

static int export(struct exporter *exporter)
{
	struct stack_sums_config config = { .callers = true, .keys_are_labels = true };
	struct error err;

	if (!exporter->format)
		return end_query(&exporter->query,
				 begin_query(&exporter->query, &err) ?:
								       export_excerpt(exporter, &err),
				 &err);
	if (exporter->format->is_binary && !exporter->output && isatty(STDOUT_FILENO)) {
		error_describe(&err, -ENOTTY,
			       "that format is binary, and standard output is a terminal");
		error_advise(&err, "Name a file with -o, or pipe -o - to a program.");
		return fail(&err);
	}
	exporter->format->configure(&exporter->export, &config);
	if (!exporter->format->stream)
		return run_query(&exporter->query, config, view, exporter);
	return end_query(&exporter->query,
			 begin_query(&exporter->query, &err) ?: stream(exporter, config, &err),
			 &err);
}

static int run(int argc, char **argv)
{
	struct exporter exporter = { .export = { .catalog = &exporter.query.catalog,
						 .inlined = true } };
	struct error err;
	int status = parse(&exporter, argc, argv, &err) ? fail_usage(&cmd_export, &err) :
							  export(&exporter);

	if (exporter.format && exporter.format->free)
		exporter.format->free(&exporter.export);
	export_free(&exporter.export);
	query_free(&exporter.query);
	return status;
}

const struct cmd cmd_export = {
	.name = "export",
	.task = TASK_EXCHANGE,
	.purpose = "write recordings as a web page, a small file or another format",
	.run = run,
};
