// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "base/text.h"
#include "cmd/measure_options.h"
#include "collect/collector.h"

enum {
	OPTION_CONFIG = OPTION_FIRST_FREE,
	OPTION_CHECK,
	OPTION_DIR,
	OPTION_WINDOW,
	OPTION_FLUSH,
	OPTION_QUOTA,
	OPTION_MEMORY,
	OPTION_BOARD_ID,
	OPTION_ON_FILE,
	OPTION_TEXTFILE,
	OPTION_MARK_GROUP,
	OPTION_MARK_SOCKET,
	OPTION_LABEL,
	OPTION_COUNTER,
	OPTION_TRIGGER,
	OPTION_NO_STACKS,
	OPTION_ARGS
};

struct collect {
	struct measure measure; /* for its target alone */
	const char *path;
	config_vec flags;
	bool only_check;
};

/* A setting's long option has the name of its key. */
static const struct option options[] = {
	MEASURE_OPTIONS,
	{ "config", required_argument, NULL, OPTION_CONFIG },
	{ "check", no_argument, NULL, OPTION_CHECK },
	{ "dir", required_argument, NULL, OPTION_DIR },
	{ "window", required_argument, NULL, OPTION_WINDOW },
	{ "flush", required_argument, NULL, OPTION_FLUSH },
	{ "quota", required_argument, NULL, OPTION_QUOTA },
	{ "memory", required_argument, NULL, OPTION_MEMORY },
	{ "board-id", required_argument, NULL, OPTION_BOARD_ID },
	{ "on-file", required_argument, NULL, OPTION_ON_FILE },
	{ "textfile", required_argument, NULL, OPTION_TEXTFILE },
	{ "mark-group", required_argument, NULL, OPTION_MARK_GROUP },
	{ "mark-socket", required_argument, NULL, OPTION_MARK_SOCKET },
	{ "label", required_argument, NULL, OPTION_LABEL },
	{ "counter", required_argument, NULL, OPTION_COUNTER },
	{ "trigger", required_argument, NULL, OPTION_TRIGGER },
	SAMPLING_OPTIONS,
	{ "no-stacks", no_argument, NULL, OPTION_NO_STACKS },
	{ "args", no_argument, NULL, OPTION_ARGS },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static void add_setting(config_vec *flags, int option, const char *argument)
{
	const struct option *known = options;
	char *flag;

	while (known->val != option)
		known++;
	flag = mem_printf("--%s", known->name);
	if (option == 'g' || option == OPTION_NO_STACKS)
		config_add(flags, "stacks", option == 'g' ? "yes" : "no", flag);
	else
		config_add(flags, known->name, known->has_arg ? argument : "yes", flag);
	free(flag);
}

static int take_option(void *context, int option, const char *argument, struct error *err)
{
	struct collect *collect = context;

	switch (option) {
	case 'a':
	case 'C':
	case 'p':
	case 't':
	case OPTION_DURATION:
		return measure_option(&collect->measure, option, argument, err);
	case OPTION_CONFIG:
		collect->path = argument;
		return 0;
	case OPTION_CHECK:
		collect->only_check = true;
		return 0;
	default:
		add_setting(&collect->flags, option, argument);
		return 0;
	}
}

static int parse(struct collect *collect, int argc, char **argv, struct error *err)
{
	struct target *target = &collect->measure.target;

	if (parse_options(&cmd_collect, argc, argv, "+:h" SAMPLING_LETTERS MEASURE_LETTERS, options,
			  take_option, collect, err) ||
	    measure_take_command(&collect->measure, argv + optind, err))
		return err->code;
	if (target->command && strcmp(argv[optind - 1], "--") != 0)
		return error_set(err, -EINVAL,
				 "unexpected argument '%s': put --dir before a folder, or -- "
				 "before a command",
				 *target->command);
	target->whole_cpus = !target->pids.len && !target->tids.len;
	return 0;
}

static void log_line(const char *line)
{
	say("%s", line);
}

static int print_settings(const struct settings *settings)
{
	vec_for_each(entry, &settings->entries) {
		char *value = text_printable(entry->value);

		printf("%s = %s\n", entry->key, value);
		free(value);
	}
	return EXIT_SUCCESS;
}

static int collect_to_folder(struct collect *collect, struct collector *collector)
{
	struct error err;
	struct run *run = run_prepare(&collect->measure.target, false, &err);
	int ret, status;

	if (!run)
		return fail(&err);
	ret = collector_run(collector, run, &err);
	status = run_finish(run, &collect->measure.notes);
	say_warnings(&collect->measure.notes);
	return ret ? measure_fail(&err, status) : status;
}

static int run(int argc, char **argv)
{
	struct collector *collector = NULL;
	struct collect collect = {};
	struct error err;
	int status;

	if (!parse(&collect, argc, argv, &err))
		collector = collector_new(&(struct collector_config){ collect.path, &collect.flags,
								      &collect.measure.target,
								      log_line },
					  &err);
	if (collector) {
		status = collect.only_check ? print_settings(collector_settings(collector)) :
					      collect_to_folder(&collect, collector);
		collector_free(collector);
	} else {
		status = measure_refuse(&cmd_collect, &err);
	}
	config_free(&collect.flags);
	measure_free(&collect.measure);
	return status;
}

const struct cmd cmd_collect = {
	.name = "collect",
	.task = TASK_COLLECT,
	.purpose = "profile for months, into a folder of bounded size",
	.run = run,
};
