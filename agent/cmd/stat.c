// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/units.h"
#include "cmd/measure_options.h"
#include "measure/stat_run.h"
#include "measure/stat_display.h"

#define MAX_INTERVAL_NS (24 * 3600 * NS_PER_S)

enum {
	OPTION_FORMAT = OPTION_FIRST_FREE
};

struct stat_command {
	struct measure measure;
	struct display display;
	u64 interval_ns;
	const char *path;
};

/* A bare number is milliseconds here, as in perf. */
static int parse_interval(const char *text, u64 *ns, struct error *err)
{
	bool sound;

	if (text[strspn(text, "0123456789.")])
		sound = parse_duration(text, ns);
	else
		sound = parse_u64(text, ns) && !__builtin_mul_overflow(*ns, NS_PER_MS, ns);
	if (sound && *ns >= NS_PER_MS && *ns <= MAX_INTERVAL_NS)
		return 0;
	error_describe(
		err, -EINVAL,
		"-I takes a whole number of milliseconds, or a time from 1ms to 1d, not '%s'",
		text);
	return error_advise(err, "%s", duration_advice(text));
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct stat_command *stat = context;

	switch (option) {
	case 'I':
		stat->display.intervals = true;
		return parse_interval(argument, &stat->interval_ns, err);
	case 'A':
		stat->display.per_cpu = stat->measure.keeps_cpus_apart = true;
		return 0;
	case 'o':
		stat->path = argument;
		return 0;
	case OPTION_FORMAT:
		return parse_format(argument, &stat->display.format, err);
	default:
		return measure_option(&stat->measure, option, argument, err);
	}
}

static int add_default_events(struct measure *measure, struct error *err)
{
	static const char *const names[] = { "task-clock",  "context-switches", "cpu-migrations",
					     "page-faults", "cycles",		"instructions" };
	const struct metric_scope *scope = measure->metrics.scopes.at;
	event_vec *events = &measure->plan.events;

	array_for_each(name, names) {
		/* Both happen in the kernel, so without it they would show as 0. */
		if (*scope->mode && (name == &names[1] || name == &names[2]))
			continue;
		if (!metric_scope_events(scope, *name, events) &&
		    !(measure->machine.part.name && metric_scope_events(scope + 1, *name, events)))
			warn(&measure->notes, "this machine cannot count %s", *name);
	}
	return metric_plan_add_default(&measure->metrics, &(event_vec){}, err);
}

static int parse(struct stat_command *stat, int argc, char **argv, struct error *err)
{
	static const struct option options[] = {
		MEASURE_OPTIONS,
		{ "interval-print", required_argument, NULL, 'I' },
		{ "per-cpu", no_argument, NULL, 'A' },
		{ "no-aggr", no_argument, NULL, 'A' },
		{ "output", required_argument, NULL, 'o' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct measure *measure = &stat->measure;

	if (parse_options(&cmd_stat, argc, argv, "+:hI:Ao:" MEASURE_LETTERS, options, take_option,
			  stat, err) ||
	    measure_resolve(measure, argv + optind, err))
		return err->code;
	if (stat->display.per_cpu && !measure_is_of_cpus(measure))
		return error_set(err, -EINVAL, "--per-cpu needs -a or -C");
	if (!measure->event_lists.len && !measure->metric_lists.len) {
		measure_prepare_metrics(measure);
		if (add_default_events(measure, err))
			return err->code;
	}
	/* A period, from a list that was written for record, means nothing here. */
	vec_for_each(event, &measure->plan.events) {
		event->period = 0;
		event->one_sample = false;
	}
	metric_plan_add_events(&measure->metrics, &measure->plan.events, true);
	/* A metric of times alone still needs a capture. */
	return measure->plan.events.len ? 0 :
					  event_parse(&measure->machine, "task-clock:u",
						      &measure->plan.events, NULL, err);
}

static int flush_output(const struct stat_command *stat, struct error *err)
{
	if (!fflush(stat->display.out) && !ferror(stat->display.out))
		return 0;
	error_describe_errno(err, "cannot write to %s", stat->path ?: "the output");
	return error_advise(err, "Name another file with -o.");
}

static int take_counts(void *context, const struct counts *counts, struct error *err)
{
	struct stat_command *stat = context;
	struct display *display = &stat->display;

	/* On standard error, a note would break the JSON, which has the notes itself. */
	if (display->format == FORMAT_JSON && display->out == stderr)
		stat->measure.notes.shown = stat->measure.notes.texts.len;
	say_warnings(&stat->measure.notes);
	display_counts(display, counts, stat->measure.plan.source->name);
	return flush_output(stat, err);
}

/* As in perf, a command keeps standard output to itself. */
static int open_output(struct stat_command *stat, struct error *err)
{
	if (!stat->path)
		stat->display.out = stat->measure.target.command ? stderr : stdout;
	else
		stat->display.out = strcmp(stat->path, "-") ? create_output(stat->path) : stdout;
	if (stat->display.out)
		return 0;
	error_describe_errno(err, "cannot create %s", stat->path);
	return error_advise(err, "Name another file with -o.");
}

static int count(struct stat_command *stat)
{
	struct measure *measure = &stat->measure;
	struct error err;
	struct counter_config config = {
		.machine = &measure->machine,
		.plan = &measure->plan,
		.run = run_prepare(&measure->target, stat->path && !strcmp(stat->path, "-"), &err),
		.interval_ns = stat->interval_ns,
		.notes = &measure->notes,
		.take_counts = take_counts,
		.context = stat,
	};
	int ret, status;

	if (!config.run)
		return fail(&err);
	if (!measure->target.command && !measure->target.duration_ns)
		say("counting; Ctrl-C ends it");
	ret = open_output(stat, &err) ?: counter_run(&config, &err);
	status = run_finish(config.run, &measure->notes);
	display_end(&stat->display, &measure->notes);
	ret = ret ?: flush_output(stat, &err);
	say_warnings(&measure->notes);
	return ret ? measure_fail(&err, status) : status;
}

static int run(int argc, char **argv)
{
	struct stat_command stat = { .display.machine = &stat.measure.machine,
				     .display.metrics = &stat.measure.metrics };
	struct error err;
	int status = parse(&stat, argc, argv, &err) ? measure_refuse(&cmd_stat, &err) :
						      count(&stat);

	if (stat.display.out && stat.display.out != stdout && stat.display.out != stderr)
		fclose(stat.display.out);
	measure_free(&stat.measure);
	return status;
}

const struct cmd cmd_stat = {
	.name = "stat",
	.task = TASK_MEASURE,
	.purpose = "count events, and work out metrics such as IPC",
	.run = run,
};
