// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/readers.h"
#include "event/event.h"
#include "exchange/folded_writer.h"
#include "report/header.h"

enum {
	OPTION_FORMAT = READERS_OPTIONS_END,
	OPTION_INLINE,
	OPTION_NO_INLINE,
};

struct exporter {
	struct readers readers;
	const char *format;
	const char *event;
	const char *output;
	bool inlined;
};

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct exporter *exporter = context;

	switch (option) {
	case 'e':
		if (exporter->event)
			return error_set(err, -EINVAL,
					 "a folded file holds one event: give -e once");
		exporter->event = argument;
		return 0;
	case 'o':
		exporter->output = strcmp(argument, "-") != 0 ? argument : NULL;
		return 0;
	case OPTION_FORMAT:
		exporter->format = argument;
		return 0;
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		exporter->inlined = option == OPTION_INLINE;
		return 0;
	default:
		return readers_take_option(&exporter->readers, option, argument, err);
	}
}

static int check_output(const struct exporter *exporter, struct error *err)
{
	struct stat in, out;

	if (!exporter->output || stat(exporter->output, &out) || !S_ISREG(out.st_mode))
		return 0;
	vec_for_each(path, &exporter->readers.paths) {
		if (strcmp(*path, "-") != 0 ? stat(*path, &in) : fstat(STDIN_FILENO, &in))
			continue;
		if (in.st_dev == out.st_dev && in.st_ino == out.st_ino) {
			error_describe(err, -EINVAL, "-o %s is the recording itself",
				       exporter->output);
			return error_advise(err, "Give the export another name.");
		}
	}
	return 0;
}

static int parse(struct exporter *exporter, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "event", required_argument, NULL, 'e' },
		{ "output", required_argument, NULL, 'o' },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		READERS_OPTIONS,
		{},
	};

	if (parse_options(&cmd_export, argc, argv, READERS_LETTERS "e:o:", options, take_option,
			  exporter, err) ||
	    readers_take_operands(&exporter->readers, argc, argv, err))
		return err->code;
	if (!exporter->format)
		return error_set(err, -EINVAL, "export needs --format folded");
	if (!strcasecmp(exporter->format, "folded"))
		return check_output(exporter, err);
	error_describe(err, -EINVAL, "this version cannot export '%s'", exporter->format);
	return error_advise(err, "Use --format folded, which flamegraph.pl and speedscope read.");
}

static bool means_the_same(const struct exporter *exporter, const struct dict *dict,
			   const struct window_event *event)
{
	event_vec events = {};
	bool same;

	event_describe(&exporter->readers.catalog, exporter->event, dict_string(dict, event->pmu),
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
	} else if (!exporter->event && summary->events.len > 1) {
		warn(&exporter->readers.warnings, "exporting the first of %s; choose with -e",
		     titles);
	}
	free(titles);
	return chosen;
}

/* Samples of different periods are not worth the same, so their number would skew the shares. */
static bool counts_in_samples(const struct event_sum *sum, struct warnings *warnings)
{
	if (u128_is_zero(sum->samples) || (sum->min_period && sum->min_period == sum->max_period))
		return true;
	warn(warnings, "%s has no one period, so the counts are of events, not of samples",
	     sum->title);
	return false;
}

static void fold(struct folded_writer *writer, const struct intake *intake, u32 event)
{
	bool in_samples =
		event < intake->summary.events.len &&
		counts_in_samples(&intake->summary.events.at[event], intake->config.warnings);

	for (u32 i = 0; i < intake->sums.len; i++) {
		const struct stack_sum *sum = intake_sum(intake, i);

		if (sum->key.event == event)
			folded_writer_add(writer, *intake_values(intake, sum), sum->key.stack,
					  in_samples ? sum->samples : sum->count);
	}
}

static int write_file(const struct folded_writer *writer, const char *path, struct error *err)
{
	FILE *file = fopen(path, "we");
	bool failed = !file;

	if (file) {
		folded_writer_print(writer, file);
		failed = ferror(file);
		failed |= fclose(file) != 0;
	}
	if (!failed)
		return 0;
	error_describe_errno(err, "cannot write %s", path);
	return error_advise(err,
			    "Give -o a file in a folder that you may write to, and that has room.");
}

static int view(void *context, const struct intake *intake, struct error *err)
{
	struct exporter *exporter = context;
	int event = choose_event(exporter, &intake->summary, err), ret = 0;
	struct folded_writer *writer;

	if (event < 0)
		return event;
	header_warn(&intake->summary, intake->config.warnings);
	writer = folded_writer_new(intake->config.dict, intake->config.namer, exporter->inlined);
	fold(writer, intake, event);
	if (exporter->output)
		ret = write_file(writer, exporter->output, err);
	else
		folded_writer_print(writer, stdout);
	folded_writer_free(writer);
	return ret;
}

static int run(int argc, char **argv)
{
	struct exporter exporter = { .inlined = true };
	key_vec keys = {};
	struct intake_config config = { .keys = &keys, .callers = true };
	struct error err;
	int status;

	signal(SIGXFSZ, SIG_IGN);
	if (parse(&exporter, argc, argv, &err) || keys_parse(&keys, "comm", &err))
		status = fail_usage(&cmd_export, &err);
	else
		status = readers_run(&exporter.readers, config, view, &exporter);
	keys_free(&keys);
	readers_free(&exporter.readers);
	return status;
}

const struct cmd cmd_export = {
	.name = "export",
	.purpose = "write recordings in another tool's format",
	.help = "usage: fieldprof export --format folded [OPTION...] [RECORDING...]\n"
		"\n" READERS_HELP_OPERANDS
		"A line is 'comm;outer;inner COUNT'. COUNT is in samples if all have one period, and\n"
		"otherwise in events.\n"
		"\n"
		"      --format FORMAT     folded\n"
		"  -e, --event EVENT       which of the recorded events (default: the first)\n"
		"  -o, --output FILE       (default: standard output)\n"
		"      --no-inline         leave out inlined functions\n" READERS_HELP "\n"
		"  fieldprof export --format folded | flamegraph.pl >flame.svg\n",
	.run = run,
};
